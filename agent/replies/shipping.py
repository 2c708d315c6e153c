"""The shop's own sums about shipping, which the model may not do."""

from collections.abc import Iterator

from agent.replies.result import Audience, present
from language.pickup import place_in_a_line
from protocol import Json
from store.addresses import Address
from store.checkout.model import Checkout
from store.pricing.estimates import added_percent
from store.pricing.outlook import Prospect, shipping_outlook
from store.pricing.service import pickup_options
from store.settings.rates import EVERYWHERE

SHOWN_ZONES = 6
SHOWN_PLACES = 30
SHOWN_PICKUPS = 12


def shipping_rates(checkout: Checkout | None, to: Audience) -> Json:
    """For the model: what delivery costs, and where an order can be picked up."""
    checkout = checkout if checkout and checkout.status.is_open else None
    return _delivery(checkout, to) | present({"pickup": _pickup(checkout, to)})


def _pickup(checkout: Checkout | None, to: Audience) -> Json:
    """By id. Past the first few, only the chosen one says more than its name."""
    quote = checkout.quote if checkout else None
    places = (quote and quote.places) or pickup_options(to.shop.checkouts.rates)
    described = {}
    for number, place in enumerate(places):
        cost = to.money(place.price) if place.price else "free"
        terms = filter(None, (place_in_a_line(place, to.say), cost, place.description))
        is_shown = number < SHOWN_PICKUPS or (quote and place == quote.shipping)
        described[place.id] = ", ".join(terms) if is_shown else place.title
    return described


def _delivery(checkout: Checkout | None, to: Audience) -> Json:
    """Each zone's rates and days, until the checkout has options of its own."""
    if to.shop.connected:
        return {}  # Its rates are known only by asking it about an address.
    if to.shop.checkouts.rates.is_pickup_only:
        return {"shipping_rates": "none: pickup only"}
    if checkout and checkout.quote.deliveries:
        return present({"to_free_shipping": dict(_still_to_spend(checkout, to))})
    zones = list(_outlook(checkout, to).items())
    rates: Json = {
        _named(places): {rate.id: _terms(rate, to) for rate in own} or "not served"
        for places, own in zones[:SHOWN_ZONES]
    }
    if len(zones) > SHOWN_ZONES:
        rates["other places"] = "save the country to see"
    elif zones and all(places and EVERYWHERE not in places for places, _ in zones):
        rates["elsewhere"] = "not served"
    return present({"shipping_rates": rates})


def added_tax(checkout: Checkout | None, to: Audience) -> str:
    """For the model, so that it leaves room in a budget."""
    address = checkout.basket.address if checkout else Address()
    if to.shop.connected or address.address_country or (checkout and checkout.quote.is_pickup):
        return ""
    rates = to.shop.checkouts.rates
    percent = added_percent(rates, address).normalize()
    return f"{percent:f}% is added to taxable items in {rates.tax.home}" if percent else ""


def to_free_shipping(checkout: Checkout, to: Audience) -> str:
    """For the shopper, once their address says which rates are theirs."""
    for title, amount in _still_to_spend(checkout, to):
        return to.say(
            "Add {amount} more and {option} shipping is free.", amount=amount, option=title
        )
    return ""


def _outlook(checkout: Checkout | None, to: Audience) -> dict[tuple[str, ...], list[Prospect]]:
    address = checkout.basket.address if checkout else Address()
    return shipping_outlook(to.shop.checkouts.rates, address, checkout.quote if checkout else None)


def _still_to_spend(checkout: Checkout, to: Audience) -> Iterator[tuple[str, str]]:
    quote = checkout.quote
    if to.shop.connected or quote.shipping_discount or quote.is_pickup:
        return
    offered = {option.id for option in quote.shipping_options if option.price}
    for rate in _outlook(checkout, to).get((), ()):
        if rate.to_free and rate.id in offered:
            yield rate.title, to.money(rate.to_free)


def _named(places: tuple[str, ...]) -> str:
    names = ["elsewhere" if place == EVERYWHERE else place for place in places]
    more = " and more" if len(names) > SHOWN_PLACES else ""
    return " ".join(names[:SHOWN_PLACES]) + more or "their address"


def _terms(rate: Prospect, to: Audience) -> str:
    cost = to.money(rate.price) + (f" plus {to.money(rate.per_kg)} a kg" if rate.per_kg else "")
    terms = [cost, rate.description]
    if rate.free_over is not None:
        terms.append(f"free from {to.money(rate.free_over)}")
        if rate.to_free != rate.free_over:
            terms.append(f"{to.money(rate.to_free)} to go" if rate.to_free else "so free now")
    return ", ".join(filter(None, terms))
