"""What shipping will cost, before there is an address to quote for. Pure."""

from dataclasses import dataclass

from store.addresses import Address
from store.money import to_minor
from store.pricing.model import Quote
from store.settings.rates import Rates, ShippingRate


@dataclass(frozen=True, slots=True)
class Prospect:
    """One rate, as it stands for a basket. Amounts are in minor units."""

    id: str
    title: str
    description: str
    price: int
    per_kg: int
    free_over: int | None
    to_free: int | None  # What the goods must still rise by. Zero once it is free.


def shipping_outlook(
    rates: Rates, address: Address, quote: Quote | None
) -> dict[tuple[str, ...], list[Prospect]]:
    """By the places of each zone. With an address, only its own rates, under no place."""
    goods = quote.net if quote else 0

    def prospect(rate: ShippingRate) -> Prospect:
        price, per_kg = (to_minor(amount, rates.currency) for amount in (rate.price, rate.per_kg))
        free_over = None if rate.free_over is None else to_minor(rate.free_over, rates.currency)
        to_free = None if free_over is None else max(0, free_over - goods)
        return Prospect(rate.id, rate.title, rate.description, price, per_kg, free_over, to_free)

    country = address.address_country
    if country and (address.postal_code or not rates.differ_by_postcode(country, ships=True)):
        return {(): list(map(prospect, rates.shipping_to(address)))}
    return {zone.to: list(map(prospect, zone.rates)) for zone in rates.shipping}
