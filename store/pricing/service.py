"""Price a basket: discounts first, then shipping, then tax on each line. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from math import ceil

from store.addresses import Address
from store.basket import Basket
from store.catalog.model import STANDARD_TAX, Variant
from store.money import round_half_up, spread, to_minor
from store.pricing.choosing import choose
from store.pricing.discounts import Discounting
from store.pricing.model import (
    AppliedDiscount,
    Quote,
    QuotedLine,
    ShippingOption,
    TaxAtRate,
)
from store.settings.rates import Rates, ShippingRate


def price(
    basket: Basket,
    variants: Mapping[str, Variant],
    rates: Rates,
    uses: Mapping[str, int],
    now: float,
    categories: Mapping[str, Sequence[str]] | None = None,
) -> Quote:
    """`uses` counts the orders that each limited discount has gone to."""
    goods = [
        variants.get(line.variant_id) or Variant(line.variant_id, "", line.title, line.price)
        for line in basket.lines
    ]
    gross = [item.price * line.quantity for item, line in zip(goods, basket.lines, strict=True)]
    discounting = Discounting(basket, goods, gross, categories or {}, rates, uses, now)
    offers, warnings = discounting.offers()
    applied, net = discounting.off_lines(offers)

    parcel = [
        item.grams * line.quantity
        for item, line in zip(goods, basket.lines, strict=True)
        if item.ships
    ]
    zone = rates.shipping_to(basket.address) if parcel and basket.address.address_country else ()
    options = _shipping_options(zone, sum(parcel), sum(net), rates.currency)
    options += pickup_options(rates) if parcel else ()
    shipping, awaits_place = choose(options, basket, delivers=not rates.is_pickup_only)
    postage = shipping.price if shipping else 0
    waiver = next((offer for offer in offers if offer.free_shipping), None)
    if postage and waiver:
        applied.append(discounting.applied(waiver, postage))
        postage = 0

    sold_at = Address() if awaits_place else (shipping and shipping.address) or basket.address
    places, included = rates.tax.places(sold_at), rates.tax.included
    class_rates = {
        name: None if rates.lacks_tax_for(name) else rates.tax.rate(places, name)
        for name in {item.tax_class for item in goods}
    }
    percents = {name: rate.percent if rate else None for name, rate in class_rates.items()}
    lines = tuple(
        QuotedLine(
            id=line.id,
            variant_id=item.id,
            title=item.title,
            quantity=line.quantity,
            unit_price=item.price,
            discount=before - after,
            tax=_tax(after, percents[item.tax_class], included),
            tax_percent=percents[item.tax_class],
            ships=item.ships,
            image=item.image,
            sku=item.sku,
            tags=item.tags,
            min_age=item.min_age,
            downloads=item.downloads,
            list_price=item.list_price,
            notices=item.notices,
        )
        for line, item, before, after in zip(basket.lines, goods, gross, net, strict=True)
    )
    taxed = [(line.tax_percent, line.net) for line in lines]
    standard = rates.tax.rate(places, STANDARD_TAX)
    if standard and (
        rates.tax.on_shipping if standard.on_shipping is None else standard.on_shipping
    ):
        taxed.append((standard.percent, postage))
    taxes = _by_rate(taxed, included)
    quote = Quote(
        rates.currency, lines, options, shipping, tuple(applied), taxes, included, warnings
    )
    if awaits_place:
        quote = replace(quote, awaits_place=True)
    if waiver and not shipping:
        quote = replace(quote, will_ship_free=True)
    if parcel and quote.tax and rates.tax_awaits(sold_at):
        quote = replace(quote, is_tax_estimated=True)
    return _rounded_down(quote, rates.total_step)


def pickup_options(rates: Rates) -> tuple[ShippingOption, ...]:
    return tuple(
        ShippingOption(p.id, p.name, p.instructions, 0, is_pickup=True, address=p.address)
        for p in rates.pickup
    )


def _rounded_down(quote: Quote, step: int) -> Quote:
    """What the provider cannot charge comes off after tax, as a discount, so the sums add up."""
    if not (odd := quote.total % step):
        return quote
    net = [line.net for line in quote.lines]
    # Where the goods are free, it comes off the shipping.
    shares = spread(odd, net) if sum(net) >= odd else []
    lines = [replace(i, discount=i.discount + n) for i, n in zip(quote.lines, shares, strict=False)]
    rounding = AppliedDiscount("", "", None, odd, tuple(shares), is_rounding=True)
    return replace(quote, lines=tuple(lines) or quote.lines, discounts=(*quote.discounts, rounding))


def _shipping_options(
    zone: Sequence[ShippingRate], grams: int, goods_value: int, currency: str
) -> tuple[ShippingOption, ...]:
    """Cheapest first, but one that sounds like pickup never comes before a delivery."""

    def cost(rate: ShippingRate) -> int:
        if rate.free_over is not None and goods_value >= to_minor(rate.free_over, currency):
            return 0
        return to_minor(rate.price + rate.per_kg * ceil(grams / 1000), currency)

    return tuple(
        ShippingOption(rate.id, rate.title, rate.description, cost(rate))
        for rate in sorted(zone, key=lambda rate: (rate.sounds_like_pickup, cost(rate)))
        if rate.max_kg is None or grams <= rate.max_kg * 1000
    )


def _tax(amount: int, percent: Decimal | None, included: bool) -> int:
    if not percent:
        return 0
    return round_half_up(amount * percent / (100 + percent if included else 100))


def _by_rate(taxed: Sequence[tuple[Decimal | None, int]], included: bool) -> tuple[TaxAtRate, ...]:
    """Highest rate first. Each amount is rounded by itself, so the lines add up to these."""
    taxes = []
    for percent in sorted({p for p, amount in taxed if p is not None and amount}, reverse=True):
        amounts = [amount for its_percent, amount in taxed if its_percent == percent]
        tax = sum(_tax(amount, percent, included) for amount in amounts)
        taxes.append(TaxAtRate(tax, percent, sum(amounts) - (tax if included else 0)))
    return tuple(taxes)
