"""What tax and shipping are likely to add, for holding a basket against a budget. Pure."""

from collections.abc import Sequence
from decimal import Decimal

from store.addresses import Address
from store.catalog.model import STANDARD_TAX, Variant
from store.money import round_half_up, to_minor
from store.pricing.model import Quote
from store.settings.rates import Rates


def added_percent(rates: Rates, address: Address, tax_class: str = STANDARD_TAX) -> Decimal:
    """The tax that goes on top of a price. With no address, at the shop's home."""
    rate = rates.tax.rate(rates.tax.places(address), tax_class)
    return rate.percent if rate and not rates.tax.included else Decimal(0)


def _likely_shipping(rates: Rates, address: Address, goods: int) -> int:
    """The cheapest rate to the address. With none, to the shop's home or else its first zone."""
    if not address.address_country and rates.tax.home:
        country, _, region = rates.tax.home.partition("-")
        address = Address(address_region=region, address_country=country)
    first = next((zone.rates for zone in rates.shipping if zone.rates), ())
    zone = rates.shipping_to(address) if address.address_country else first
    costs = (
        0
        if rate.free_over is not None and goods >= to_minor(rate.free_over, rates.currency)
        else to_minor(rate.price + rate.per_kg, rates.currency)
        for rate in zone
        if not rate.sounds_like_pickup
    )
    return min(costs, default=0)


def likely_extras(rates: Rates, items: Sequence[tuple[Variant, int]]) -> int:
    """Tax and shipping on these quantities, with no address."""
    nowhere, goods = Address(), sum(item.price * count for item, count in items)
    tax = sum(
        round_half_up(item.price * count * added_percent(rates, nowhere, item.tax_class) / 100)
        for item, count in items
    )
    ships = any(item.ships for item, _ in items)
    return tax + (_likely_shipping(rates, nowhere, goods) if ships else 0)


def likely_total(rates: Rates, address: Address, quote: Quote) -> int:
    """With the likely shipping, if that is still to be added."""
    if not quote.ships or _has_its_shipping(quote):
        return quote.total
    return quote.total + _likely_shipping(rates, address, quote.net)


def room_for_goods(rates: Rates, address: Address, quote: Quote | None, budget: int) -> int:
    """What more can go in the basket, at shelf prices, and leave enough for tax and shipping."""
    goods = quote.net if quote else 0
    postage = quote.shipping.price - quote.shipping_discount if quote and quote.shipping else 0
    left = budget - (quote.total - postage if quote else 0)
    place = quote.shipping.address if quote and quote.shipping else None
    factor = 1 + added_percent(rates, place or address) / 100
    if not (quote and _has_its_shipping(quote)):
        postage = _likely_shipping(rates, address, goods + int(left / factor))
    return max(0, int((left - postage) / factor))


def _has_its_shipping(quote: Quote) -> bool:
    return bool(quote.shipping) or quote.is_pickup or quote.will_ship_free
