"""Writing orders into WooCommerce, which deduplicates nothing: every write looks first."""

import asyncio
from collections.abc import Sequence
from decimal import Decimal

from store.connections.errors import ShopFailed
from store.connections.model import Item, Profile
from store.connections.orders.model import Opening, OutsideOrder
from store.connections.woocommerce.cart import number_of
from store.connections.woocommerce.client import (
    JOB_SECONDS,
    REST,
    SHOPPER_SECONDS,
    Client,
    Json,
    Refused,
    minor,
    understood,
)
from store.connections.woocommerce.orders import LINE_ID, ORDER_MARK, REFUND_MARK, UNPAID, fetch
from store.connections.woocommerce.profile import postal
from store.db.jobs import GiveUp
from store.money import to_major
from store.payments.model import Attempt
from store.pricing.model import Quote

CREATE_SECONDS = 15
LOOK_AGAIN_SECONDS = (0, 1, 2)  # An order can be seen before all its lines are in.
_UNDER_HALF = Decimal("0.49")


class Writer:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def open_order(
        self, profile: Profile, attempt: Attempt, items: Sequence[Item]
    ) -> Opening:
        quote = attempt.purchase.quote
        with understood():
            # After a restore of our database, the same attempt can come round again.
            earlier = await self._find(attempt.reference)
            if any(order["status"] not in (*UNPAID, "cancelled") for order in earlier):
                return Opening(was_paid_before=True)
            await self._cancel_unpaid(earlier)
            try:
                order = await self._create(attempt, _draft(profile, attempt, items), items)
            except Refused as error:
                if error.status != 400:
                    raise
                if draft := error.data.get("new_draft_order_id"):
                    await self._put(draft, {"status": "cancelled"}, seconds=SHOPPER_SECONDS)
                return Opening(words=error.words)
            if change := _exact_shipping(order, quote) | _exact_discounts(order, quote):
                order = await self._put(order["id"], change, seconds=SHOPPER_SECONDS)
            return Opening(str(order["id"]) if _is_as_shown(order, quote, items) else None)

    async def awaits_payment(self, attempt: Attempt) -> bool:
        quote = attempt.purchase.quote
        with understood():
            order = await self._ours(attempt, seconds=SHOPPER_SECONDS)
            if order is None or order["status"] not in ("pending", "on-hold"):
                return False
            return minor(order["total"], quote.currency) == quote.total

    async def cancel_unpaid(self, reference: str) -> None:
        with understood():
            await self._cancel_unpaid(await self._find(reference))

    async def mark_paid(self, attempt: Attempt) -> None:
        with understood():
            if not (order := await self._ours(attempt)):
                raise GiveUp("It is paid, but no longer in WooCommerce. Restore or refund it.")
            paid: Json = {"transaction_id": attempt.provider_id or ""}
            if order["status"] in ("pending", "failed") and attempt.purchase.quote.total:
                await self._put(order["id"], paid | {"set_paid": True})
            elif order["status"] in (*UNPAID, "on-hold"):
                # `set_paid` does nothing to these.
                await self._put(order["id"], paid | {"status": "processing"})

    async def cancel(self, attempt: Attempt) -> None:
        with understood():
            order = await self._ours(attempt)
            # Canceling restocks, which would be wrong for goods that have left.
            if order and order["status"] not in ("cancelled", "refunded", "completed"):
                await self._put(order["id"], {"status": "cancelled"})

    async def record_refund(self, order: OutsideOrder, amount: int, reference: str) -> None:
        refund = {
            "amount": str(to_major(amount, order.quote.currency)),
            "reason": REFUND_MARK + reference,
            "api_refund": False,
            "api_restock": False,
        }
        await self._client.call("POST", f"{REST}orders/{order.id}/refunds", refund)

    async def _create(self, attempt: Attempt, draft: Json, items: Sequence[Item]) -> Json:
        """It is sent once. If no reply comes, we look for it, and never send it again."""
        try:
            reply = await self._client.call("POST", f"{REST}orders", draft, seconds=CREATE_SECONDS)
            return dict(reply.body)
        except Refused:
            raise
        except ShopFailed:
            for seconds in LOOK_AGAIN_SECONDS:
                await asyncio.sleep(seconds)
                for order in await self._find(attempt.reference):
                    if _is_as_shown(order, attempt.purchase.quote, items):
                        return order
            raise

    async def _find(self, reference: str) -> list[Json]:
        via = ORDER_MARK + reference
        found = await self._client.get(f"{REST}orders", created_via=via, seconds=SHOPPER_SECONDS)
        # A filter that WooCommerce ignores gives everyone's orders.
        return [order for order in found if order["created_via"] == via]

    async def _ours(self, attempt: Attempt, seconds: float = JOB_SECONDS) -> Json | None:
        order = await fetch(self._client, attempt.outside_id or "", seconds)
        return order if order and order["created_via"] == ORDER_MARK + attempt.reference else None

    async def _cancel_unpaid(self, orders: list[Json]) -> None:
        for order in orders:
            if order["status"] in UNPAID:
                await self._put(order["id"], {"status": "cancelled"}, seconds=SHOPPER_SECONDS)

    async def _put(self, order_id: int, change: Json, seconds: float = JOB_SECONDS) -> Json:
        reply = await self._client.call("PUT", f"{REST}orders/{order_id}", change, seconds=seconds)
        return dict(reply.body)


def _draft(profile: Profile, attempt: Attempt, items: Sequence[Item]) -> Json:
    """Ids, quantities and codes, with no prices: WooCommerce then works it out as its cart does."""
    purchase, quote = attempt.purchase, attempt.purchase.quote
    buyer, recipient = purchase.buyer, purchase.recipient
    payer, place = buyer if buyer.name else recipient, postal(profile, purchase.basket.address)
    draft: Json = {
        "status": "pending",
        "created_via": ORDER_MARK + attempt.reference,
        "payment_method": "shopkeeper",
        "payment_method_title": "Test payment, no money moved" if attempt.is_test else "Card",
        "billing": place
        | {"first_name": payer.first_name, "last_name": payer.last_name}
        | {"email": buyer.email, "phone": buyer.phone_number},
        "shipping": place
        | {"first_name": recipient.first_name, "last_name": recipient.last_name}
        | {"phone": recipient.phone_number},
        "customer_note": purchase.note,
        "line_items": [
            {
                # WooCommerce takes a variation's id here too, and finds its product.
                "product_id": number_of(item),
                "quantity": item.line.quantity,
                "meta_data": [
                    {"key": key, "value": value}
                    for key, value in {**item.choices, LINE_ID: [item.line.id]}.items()
                ],
            }
            for item in items
        ],
        "coupon_lines": [{"code": discount.key} for discount in quote.discounts],
    }
    if shipping := quote.shipping:
        method, _, instance = shipping.id.partition(":")
        draft["shipping_lines"] = [
            {
                "method_id": method,
                "instance_id": instance.partition(":")[0],
                "method_title": shipping.title,
                "total": str(to_major(_net_shipping(quote), quote.currency)),
            }
        ]
    return draft


def _shipping_tax(quote: Quote) -> int:
    return quote.tax - sum(line.tax for line in quote.lines)


def _net_shipping(quote: Quote) -> int:
    price = quote.shipping.price if quote.shipping else 0
    return price - _shipping_tax(quote) * quote.tax_included


def _exact_shipping(order: Json, quote: Quote) -> Json:
    """A cart taxes a cost such as 3.3445, but tells us only 3.34, whose tax can be a cent less."""
    for line in order["shipping_lines"]:
        short = _shipping_tax(quote) - minor(line["total_tax"], quote.currency)
        if abs(short) == 1 and _net_shipping(quote):
            cost = (_net_shipping(quote) + short * _UNDER_HALF) * to_major(1, quote.currency)
            return {"shipping_lines": [{"id": line["id"], "total": str(cost)}]}
    return {}


def _exact_discounts(order: Json, quote: Quote) -> Json:
    """Where prices include tax, an order can round a coupon a cent or two apart from the cart."""
    lines = order["line_items"]
    if not (quote.tax_included and quote.discounts and len(lines) == len(quote.lines)):
        return {}
    theirs = sum(minor(line[n], quote.currency) for line in lines for n in ("total", "total_tax"))
    is_off = minor(order["total"], quote.currency) != quote.total
    if not (is_off and 0 < abs(theirs - quote.net) <= len(lines)):
        return {}
    percents = {rate["rate_id"]: Decimal(str(rate["rate_percent"])) for rate in order["tax_lines"]}

    def untaxed(line: Json, gross: int) -> str:
        percent = sum(percents[tax["id"]] for tax in line["taxes"] if tax["total"])
        return f"{to_major(gross, quote.currency) * 100 / (100 + percent):.6f}"

    pairs = zip(lines, quote.lines, strict=True)
    return {"line_items": [{"id": a["id"], "total": untaxed(a, b.net)} for a, b in pairs]}


def _is_as_shown(order: Json, quote: Quote, items: Sequence[Item]) -> bool:
    def amount(record: Json, name: str) -> int:
        return minor(record[name], quote.currency)

    def is_same(theirs: Json, item: Item, net: int) -> bool:
        shown = amount(theirs, "total") + amount(theirs, "total_tax") * quote.tax_included
        goods = theirs["variation_id"] or theirs["product_id"], theirs["quantity"]
        # One of our lines carries the cents by which WooCommerce's total differs from its lines.
        is_near = abs(shown - net) <= len(items) + 2
        return is_near and goods == (number_of(item), item.line.quantity)

    totals = order["status"], order["currency"], amount(order, "total"), amount(order, "total_tax")
    return (
        totals == ("pending", quote.currency, quote.total, quote.tax)
        and len(order["coupon_lines"]) == len(quote.discounts)
        and len(order["line_items"]) == len(items)
        and all(map(is_same, order["line_items"], items, (line.net for line in quote.lines)))
    )
