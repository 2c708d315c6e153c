"""The merchant's windows and exclusions, applied to one order at one moment. Pure."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from operator import attrgetter

from store.aftersale import errors
from store.aftersale.model import Change, Options, Piece, Plan, Request
from store.aftersale.shares import refund_for
from store.catalog.model import Product, Variant
from store.errors import ShopError
from store.ids import digest
from store.inventory.errors import OutOfStock
from store.money import to_minor
from store.orders.corrections import corrected
from store.orders.errors import NotPaid, OrderClosed
from store.orders.events import (
    Canceled,
    DetailsCorrected,
    Fulfilled,
    Item,
    ItemsSwapped,
    LinesDropped,
    Quantities,
)
from store.orders.model import Order, OrderStatus
from store.orders.returns import ReturnState
from store.pricing.model import AppliedDiscount, QuotedLine
from store.settings.model import OrderSettings
from store.settings.rates import Rates, is_under
from store.text import one_line

DAY = 86400


@dataclass(frozen=True)
class Rules:
    order: Order
    products: Mapping[str, Product]  # By its lines' variant ids, as the catalog has them now.
    categories: Mapping[str, Sequence[str]]  # Likewise.
    settings: OrderSettings
    rates: Rates
    now: float
    via_staff: bool

    def options(self) -> Options:
        order, lines = self.order, self.order.quote.lines
        returnable = {line.id: n for line in lines if (n := self._returnable(line))}
        alternatives = {
            line.id: tuple(v for v in self._choices(line) if v.in_stock and self._is_even(line, v))
            for line in lines
            if line.id in order.kept
        }
        closed = self._closed()
        is_open = closed is None
        is_editable = is_open and order.is_paid
        offered = {
            Change.CANCEL: is_open,
            Change.DROP: is_editable and sum(order.kept.values()) > 1,
            Change.SWAP: is_editable and any(alternatives.values()),
            Change.ADDRESS: is_open and order.can_redirect and not order.paid_there,
            Change.RETURN: bool(returnable),
            Change.EXCHANGE: any(alternatives.get(line_id) for line_id in returnable),
        }
        changes = tuple(change for change, is_offered in offered.items() if is_offered)
        return Options(changes, self._change_until, returnable, alternatives, closed)

    def plan(self, request: Request) -> Plan:
        order, change = self.order, request.change
        if not change.is_after_shipping and (refusal := self._closed()):
            raise refusal
        if change is Change.DROP and request.lines == order.kept:
            change = Change.CANCEL
        if not (order.is_paid or change in (Change.CANCEL, Change.ADDRESS)):
            raise NotPaid(has_failed=order.is_unpaid)
        is_disputed = order.charged_back or any(d.holds_the_money for d in order.disputes)
        if is_disputed and change in (Change.CANCEL, Change.DROP, Change.RETURN):
            raise errors.NeedsStaff
        plan = Plan(
            change,
            order.reference,
            order.quote.currency,
            by_hand=order.is_paid_another_way,
            reason=one_line("reason", request.reason),
            via_staff=self.via_staff,
        )
        match change:
            case Change.CANCEL:
                refund = order.refundable if order.is_paid else 0
                plan = replace(plan, pieces=self._pieces(order.kept), refund=refund)
            case Change.DROP:
                plan = self._drop(plan, request.lines)
            case Change.SWAP:
                whole = {line_id: order.kept.get(line_id, 0) for line_id in request.variants}
                plan = self._replacing(replace(plan, pieces=self._pieces(whole)), request)
            case Change.ADDRESS:
                plan = self._redirect(plan, request)
            case Change.RETURN | Change.EXCHANGE:
                plan = self._take_back(plan, request)
        return replace(plan, fingerprint=digest(order.id, self._times_made(change), plan))

    def _times_made(self, change: Change) -> int:
        """In a plan's fingerprint, so that it works once, and outlives changes of other kinds."""
        if change.is_after_shipping:
            is_exchange = change is Change.EXCHANGE
            return sum(bool(asked.replacements) == is_exchange for asked in self.order.returns)
        kinds = {
            Change.CANCEL: Canceled,
            Change.DROP: LinesDropped,
            Change.SWAP: ItemsSwapped,
            Change.ADDRESS: DetailsCorrected,
        }
        return sum(isinstance(event, kinds[change]) for event in self.order.events)

    @property
    def _change_until(self) -> float:
        return self.order.created_at + self.settings.change_minutes * 60

    def _closed(self) -> ShopError | None:
        """Why nothing can be changed before shipping any more."""
        order = self.order
        if order.fulfilments:
            return errors.AlreadyShipped(order.reference, order.was_collected)
        waiting = OrderStatus.PLACED, OrderStatus.READY_FOR_PICKUP, OrderStatus.UNPAID
        if order.status not in waiting:
            return OrderClosed(order.reference, order.status)
        has_downloads = order.is_paid and any(line.downloads for line in order.quote.lines)
        if has_downloads or self.now >= self._change_until:
            return errors.TooLateToChange(order.reference)
        if not (order.is_paid or order.is_unpaid):
            return NotPaid(has_failed=False)
        return None

    def _pieces(self, lines: Quantities) -> tuple[Piece, ...]:
        if not lines:
            raise errors.NothingChosen
        kept = self.order.kept
        if not lines.keys() <= kept.keys():
            raise errors.NoSuchLine
        chosen = [line for line in self.order.quote.lines if line.id in lines]
        for line in chosen:
            if not 0 < lines[line.id] <= kept[line.id]:
                raise errors.AtMostLeft(line.title, kept[line.id])
        return tuple(Piece(line.id, line.title, lines[line.id]) for line in chosen)

    def _line(self, line_id: str) -> QuotedLine:
        return next(line for line in self.order.quote.lines if line.id == line_id)

    def _drop(self, plan: Plan, lines: Quantities) -> Plan:
        order, pieces = self.order, self._pieces(lines)
        if any(not refund.lines for refund in order.refunds) or order.unrefunded != order.kept:
            raise errors.NeedsStaff  # That refund may have been for these very goods.
        if self._earned(Counter(order.kept) - Counter(lines)) != self._earned(order.kept):
            raise errors.DropChangesPrice
        return replace(plan, pieces=pieces, refund=refund_for(order, lines, self.rates.total_step))

    def _earned(self, units: Quantities) -> list[bool]:
        """Whether these goods need shipping, and which of the order's thresholds they reach."""
        quote, rates = self.order.quote, self.rates
        lines = [line for line in quote.lines if line.id in units]
        net = sum(line.net * units[line.id] // line.quantity for line in lines)
        zone = rates.shipping_to(self.order.delivery.address) if quote.shipping else ()
        return [
            any(line.ships for line in lines),
            *(self._still_earns(discount, units) for discount in quote.discounts),
            *(
                net >= to_minor(rate.free_over, quote.currency)
                for rate in zone
                if quote.shipping and rate.id == quote.shipping.id and rate.free_over is not None
            ),
        ]

    def _still_earns(self, discount: AppliedDiscount, units: Quantities) -> bool:
        quote, kept = self.order.quote, self.order.kept
        lines = [i for i in quote.lines if i.id in (discount.earned_by or units)]
        if discount.is_for_sets:
            return all(units.get(line.id) == kept.get(line.id) for line in lines)
        gross = sum(line.unit_price * units.get(line.id, 0) for line in lines)
        if discount.earned_by and not (gross or discount.shares):
            return False  # The goods that shipped free are gone.
        minimums = (d.minimum for d in self.rates.discounts if d.key == discount.key)
        return gross >= to_minor(next(minimums, Decimal(0)), quote.currency)

    def _redirect(self, plan: Plan, request: Request) -> Plan:
        if self.order.paid_there or any(name.startswith("buyer.") for name in request.details):
            raise errors.NeedsStaff
        after = corrected(self.order, request.details, self.rates)
        if after == self.order:
            raise errors.SameAddress
        return replace(plan, recipient=after.recipient, address=after.delivery.address)

    def _choices(self, line: QuotedLine) -> tuple[Variant, ...]:
        """Once it has shipped, the same again is one, as for something that came broken."""
        if not (product := self.products.get(line.variant_id)):
            return ()
        bought, *others = product.variants
        return (*others, bought) if self.order.fulfilments else tuple(others)

    def _is_even(self, line: QuotedLine, other: Variant) -> bool:
        """It costs what was paid, or what the bought one costs now, as after a sale has ended."""
        bought = self.products[line.variant_id].variants[0]
        terms = attrgetter("tax_class", "ships", "most", "min_age", "downloads", "notices")
        applied = {discount.key for discount in self.order.quote.discounts}
        named = (goods for d in self.rates.discounts if d.key in applied for goods in d.named_goods)
        keeps_discounts = all(goods.covers(other) for goods in named if goods.covers(bought))
        is_alike = terms(other) == terms(bought) and keeps_discounts
        return is_alike and other.price in (line.unit_price, bought.price)

    def _replacing(self, plan: Plan, request: Request) -> Plan:
        wanted, pieces = Counter[str](), []
        for piece in plan.pieces:
            line, name = self._line(piece.line_id), request.variants.get(piece.line_id)
            if not (other := next((v for v in self._choices(line) if v.id == name), None)):
                is_same = name == line.variant_id and plan.change is Change.SWAP
                raise (errors.SameVariant if is_same else errors.NotAVariant)(line.title)
            if not self._is_even(line, other):
                raise errors.OtherPrice(other.title)
            wanted[other.id] += piece.quantity
            if other.available is not None and other.available < wanted[other.id]:
                raise OutOfStock(other.title, other.available)
            item = Item(other.id, other.title, other.sku, other.image)
            pieces.append(replace(piece, replacement=item))
        return replace(plan, pieces=tuple(pieces))

    def _take_back(self, plan: Plan, request: Request) -> Plan:
        order = self.order
        if order.status in (OrderStatus.CANCELED, OrderStatus.REFUNDED):
            raise OrderClosed(order.reference, order.status)
        plan = replace(plan, pieces=self._pieces(request.lines))
        for piece in plan.pieces:
            if piece.quantity > self._returnable(line := self._line(piece.line_id)):
                raise self._why_not(line)
        if not plan.reason:
            raise errors.ReasonMissing
        if plan.change is Change.EXCHANGE:
            return self._replacing(plan, request)
        return replace(plan, refund=refund_for(order, plan.lines, self.rates.total_step))

    def _why_not(self, line: QuotedLine) -> ShopError:
        if self._is_excluded(line):
            return errors.NotReturnable(line.title)
        parcels = [parcel for parcel in self.order.fulfilments if line.id in parcel.lines]
        if not parcels:
            return errors.NotShippedYet(line.title, self.order.is_pickup)
        if not any(map(self._is_recent, parcels)):
            return errors.TooLateToReturn(line.title, self.settings.return_days)
        return errors.AtMostLeft(line.title, self._returnable(line))

    def _returnable(self, line: QuotedLine) -> int:
        order = self.order
        if self._is_excluded(line) or order.status is OrderStatus.REFUNDED:
            return 0
        recent = sum(p.lines.get(line.id, 0) for p in order.fulfilments if self._is_recent(p))
        shipped = sum(parcel.lines.get(line.id, 0) for parcel in order.fulfilments)
        standing = (r for r in order.returns if r.state is not ReturnState.DECLINED)
        return min(recent, shipped - sum(asked.lines.get(line.id, 0) for asked in standing))

    def _is_recent(self, parcel: Fulfilled) -> bool:
        return self.now < self.order.received_at(parcel) + self.settings.return_days * DAY

    def _is_excluded(self, line: QuotedLine) -> bool:
        tags, paths = set(map(str.casefold, line.tags)), self.categories.get(line.variant_id, ())
        is_listed = any(name in tags or is_under(name, paths) for name in self.settings.no_returns)
        return is_listed or not (line.ships and self.settings.return_days)
