"""Which discounts a basket gets, and what each takes off each line. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from store.basket import Basket
from store.catalog.model import Variant
from store.money import Money, round_half_up, spread, to_minor
from store.pricing.errors import CodeFault, CodeRefused
from store.pricing.model import AppliedDiscount, customer_key
from store.settings.rates import Discount, Goods, Rates


@dataclass(frozen=True, slots=True)
class Discounting:
    basket: Basket
    goods: Sequence[Variant]  # One for each line, as is `gross`.
    gross: list[int]
    categories: Mapping[str, Sequence[str]]  # By variant id.
    rates: Rates
    uses: Mapping[str, int]
    now: float

    def offers(self) -> tuple[list[Discount], tuple[CodeRefused, ...]]:
        """The discounts that apply, in the merchant's order, and why any given code does not."""
        listed, currency = self.rates.discounts, self.rates.currency
        by_code = {discount.key: discount for discount in listed if discount.code}
        warnings: list[CodeRefused] = []
        accepted: list[Discount] = []
        for index, code in enumerate(self.basket.codes):
            found = self._fault(discount := by_code.get(code.casefold()))
            if discount and not found and (discount.combines or all(d.combines for d in accepted)):
                accepted.append(discount)
                continue
            minimum = None
            if discount and found in (CodeFault.BELOW_MINIMUM, CodeFault.TOO_LITTLE_COVERED):
                minimum = Money(to_minor(discount.minimum, currency), currency)
            warnings.append(
                CodeRefused(code, found or CodeFault.NOT_COMBINED, f"codes[{index}]", minimum)
            )
        offers = [d for d in listed if d in accepted or not (d.code or self._fault(d))]
        return offers, tuple(warnings)

    def off_lines(self, offers: Sequence[Discount]) -> tuple[list[AppliedDiscount], list[int]]:
        """Each discount comes off what the earlier ones left, so no line goes below zero."""
        applied, net = [], self.gross
        for offer in offers:
            base = self._base(offer, net)
            fixed = to_minor(offer.amount or Decimal(0), self.rates.currency)
            share = round_half_up(sum(base) * (offer.percent or Decimal(0)) / 100)
            if amount := min(fixed + share, sum(base)):
                shares = spread(amount, base)
                net = [before - off for before, off in zip(net, shares, strict=True)]
                applied.append(self.applied(offer, amount, tuple(shares)))
        return applied, net

    def applied(
        self, offer: Discount, amount: int, shares: tuple[int, ...] = ()
    ) -> AppliedDiscount:
        earned_by = None
        if offer.is_narrowed or offer.get:
            involved = {*self._covered(offer), *self._covered(offer.buy_from or offer)}
            earned_by = tuple(self.basket.lines[index].id for index in sorted(involved))
        return AppliedDiscount(
            key=offer.key,
            title=offer.title,
            code=offer.code,
            amount=amount,
            shares=shares,
            max_uses=offer.max_uses,
            once_per_customer=offer.once_per_customer,
            earned_by=earned_by,
            is_for_sets=bool(offer.get),
        )

    def _fault(self, discount: Discount | None) -> CodeFault | None:
        if discount is None or not discount.has_started(self.now):
            return CodeFault.UNKNOWN
        if discount.has_ended(self.now):
            return CodeFault.EXPIRED
        if discount.max_uses is not None and self.uses.get(discount.key, 0) >= discount.max_uses:
            return CodeFault.USED_UP
        email = self.basket.buyer.email
        if discount.once_per_customer and self.uses.get(customer_key(email) + discount.key):
            return CodeFault.USED_BEFORE
        covered = self.gross
        if discount.is_narrowed:
            covered = [self.gross[index] for index in self._covered(discount)]
            if not covered:
                return CodeFault.NOTHING_COVERED
        if discount.get and not self._rewarded(discount):
            return CodeFault.TOO_FEW
        if sum(covered) < to_minor(discount.minimum, self.rates.currency):
            return CodeFault.TOO_LITTLE_COVERED if discount.is_narrowed else CodeFault.BELOW_MINIMUM
        return None

    def _covered(self, named: Goods) -> list[int]:
        """Line numbers. What costs nothing neither earns a discount nor uses one up."""
        return [
            index
            for index, item in enumerate(self.goods)
            if item.price and named.covers(item, self.categories.get(item.id, ()))
        ]

    def _base(self, offer: Discount, net: list[int]) -> list[int]:
        """How much of each line the discount is taken from."""
        if not (offer.is_narrowed or offer.get):
            return net
        lines = self.basket.lines
        if offer.get:
            units = self._rewarded(offer)
        else:
            units = {index: lines[index].quantity for index in self._covered(offer)}
        return [left * units.get(i, 0) // lines[i].quantity for i, left in enumerate(net)]

    def _rewarded(self, offer: Discount) -> dict[int, int]:
        """The units that buying others has earned, by line number: the cheapest, in whole sets."""
        lines = self.basket.lines
        to_get, to_buy = set(self._covered(offer)), set(self._covered(offer.buy_from or offer))
        gettable, bought, either = (
            sum(lines[index].quantity for index in some)
            for some in (to_get, to_buy, to_get | to_buy)
        )
        sets = min(gettable // offer.get, bought // offer.buy, either // (offer.buy + offer.get))
        # A unit that earns the reward cannot also be it.
        owed, spare = sets * offer.get, bought - sets * offer.buy
        units = {}
        for index in sorted(to_get, key=lambda i: (self.goods[i].price, i)):
            if count := min(lines[index].quantity, owed, spare if index in to_buy else owed):
                units[index] = count
                owed -= count
                spare -= count if index in to_buy else 0
        return units
