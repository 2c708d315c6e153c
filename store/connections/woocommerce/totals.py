"""A cart's amounts as a quote whose parts add up to WooCommerce's own total."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from store.basket import Basket
from store.connections.model import Item, Profile
from store.connections.woocommerce.client import Json, scaled
from store.importing.values import plain
from store.money import spread
from store.pricing.choosing import choose
from store.pricing.model import AppliedDiscount, Fee, Quote, QuotedLine, ShippingOption, TaxAtRate


@dataclass(frozen=True, slots=True)
class _Amounts:
    """WooCommerce gives each amount without tax, and its tax beside it."""

    profile: Profile

    def plain(self, amounts: Json, name: str) -> int:
        return scaled(amounts, name, self.profile.currency)

    def shown(self, amounts: Json, name: str, tax_name: str = "") -> int:
        tax = self.plain(amounts, tax_name or f"{name}_tax") if self.profile.tax_included else 0
        return self.plain(amounts, name) + tax


def quote_of(
    cart: Json,
    lines: Sequence[Json],
    items: Sequence[Item],
    profile: Profile,
    basket: Basket,
    is_placed: bool,
) -> Quote:
    """Until it `is_placed`, the cart's rates and tax are for the shop's own address.

    Those are right for a pickup.
    """
    read = _Amounts(profile)
    options, shipping, awaits_place = _shipping(read, cart["shipping_rates"], basket, is_placed)
    is_placed = is_placed or shipping is not None
    quoted = [
        _line(read, item, line["totals"], cart["needs_shipping"], is_placed)
        for item, line in zip(items, lines, strict=True)
    ]
    tax = read.plain(cart["totals"], "total_tax") if is_placed else 0
    fees = [Fee(plain(fee["name"]), read.shown(fee["totals"], "total")) for fee in cart["fees"]]

    def build() -> Quote:
        # Its tax lines merge rates that share a name, so the tax is not split by rate.
        taxes = (TaxAtRate(tax),) if tax else ()
        discounts = _discounts(read, cart["coupons"], quoted, basket.codes)
        parts = (tuple(quoted), options, shipping, discounts, taxes, profile.tax_included)
        return Quote(profile.currency, *parts, fees=tuple(fees), awaits_place=awaits_place)

    if is_placed and (shipping or not cart["needs_shipping"]):
        rest = read.plain(cart["totals"], "total_price") - build().total
        if abs(rest) > _step(read, cart["totals"]) * (len(quoted) + 1):
            fees.append(Fee("", rest))  # A plugin's doing, such as a gift card.
        elif rest:
            _absorb(quoted, rest)
    return build()


def _step(read: _Amounts, amounts: Json) -> int:
    """The smallest amount that the shop counts in."""
    return max(read.plain(amounts | {"one": "1"}, "one"), 1)


def _line(read: _Amounts, item: Item, totals: Json, ships: bool, is_placed: bool) -> QuotedLine:
    variant, quantity = item.variant, item.line.quantity
    subtotal, net = read.shown(totals, "line_subtotal"), read.shown(totals, "line_total")
    is_discounted = net != subtotal
    # An amount and its tax are rounded apart, so together they can miss the price by a cent.
    if read.profile.tax_included and abs(subtotal - variant.price * quantity) <= 1:
        subtotal = variant.price * quantity
    unit_price = round(subtotal / quantity)
    return QuotedLine(
        id=item.line.id,
        variant_id=variant.id,
        title=variant.title,
        quantity=quantity,
        unit_price=unit_price,
        rounding=subtotal - unit_price * quantity,
        discount=max(subtotal - net, 0) if is_discounted else 0,
        tax=read.plain(totals, "line_total_tax") if is_placed else 0,
        ships=variant.ships and ships,
        image=variant.image,
        sku=variant.sku,
        tags=variant.tags,
    )


def _absorb(lines: list[QuotedLine], cents: int) -> None:
    """WooCommerce rounds its total apart from its lines. A discount takes the difference first."""
    index, line = max(enumerate(lines), key=lambda pair: (pair[1].discount, pair[1].subtotal))
    if line.discount > abs(cents) <= line.net:
        lines[index] = replace(line, discount=line.discount - cents)
    else:
        lines[index] = replace(line, rounding=line.rounding + cents)


def _discounts(
    read: _Amounts, coupons: list[Json], lines: Sequence[QuotedLine], typed: Sequence[str]
) -> tuple[AppliedDiscount, ...]:
    """The cart says what each coupon takes and what each line loses, but not which from which."""
    left = [line.discount for line in lines]
    weights = [read.shown(coupon["totals"], "total_discount") for coupon in coupons]
    as_typed, applied = {code.casefold(): code for code in typed}, []
    for coupon, amount in zip(coupons, spread(sum(left), weights), strict=True):
        key = plain(coupon["code"]).casefold()
        shares = spread(amount, left)
        left = [before - share for before, share in zip(left, shares, strict=True)]
        title = as_typed.get(key, key)
        applied.append(AppliedDiscount(key, title, as_typed.get(key), amount, tuple(shares)))
    return tuple(applied)


def _shipping(
    read: _Amounts, packages: list[Json], basket: Basket, is_placed: bool
) -> tuple[tuple[ShippingOption, ...], ShippingOption | None, bool]:
    """The options, the chosen one, and whether a place for pickup is still to be chosen."""

    def option(rate: Json) -> ShippingOption:
        about = plain(f"{rate['description']} {rate['delivery_time']}")
        price = read.shown(rate, "price", "taxes")
        return ShippingOption(rate["rate_id"], plain(rate["name"]), about, price, is_pickup(rate))

    rates = [rate for package in packages for rate in package["shipping_rates"]]
    if not is_placed:
        is_offered = len(packages) == 1 and not basket.address.address_country
        rates = list(filter(is_pickup, rates)) if is_offered else []
    selected = [option(rate) for rate in rates if rate["selected"]]
    if len(packages) > 1 and selected:
        titles = ", ".join(dict.fromkeys(one.title for one in selected))
        together = ShippingOption("parcels", titles, "", sum(one.price for one in selected))
        return (together,), together, False
    options = tuple(sorted(map(option, rates), key=lambda one: one.price))
    delivers = not (is_placed and all(map(is_pickup, rates)))
    # Its own selection comes first, so that it is the default among the deliveries.
    chosen, awaits_place = choose(list(dict.fromkeys((*selected, *options))), basket, delivers)
    # The cart's totals are those of its selection, and it ignores a choice that it does not offer.
    return options, chosen if chosen in selected else None, awaits_place


def is_pickup(method: Json) -> bool:
    """Of a cart's rate or an order's shipping line. The block checkout has the second name."""
    return method.get("method_id") in ("local_pickup", "pickup_location")
