"""Correcting whom an order is for and where it goes, never what it costs. Pure."""

from dataclasses import asdict, replace

from store.addresses import Address, Buyer, Recipient, address_faults, is_email, normalized
from store.checkout.errors import DetailInvalid, DetailMissing
from store.checkout.model import DeliveryMethod
from store.checkout.readiness import field_problem, place_problems
from store.orders.errors import IsForPickup, OrderClosed, PricedForElsewhere
from store.orders.events import Details
from store.orders.model import Order
from store.settings.rates import Rates
from store.text import one_line


def details_of(order: Order) -> dict[str, str]:
    parts = {"buyer": order.buyer, "recipient": order.recipient, "address": order.delivery.address}
    return {
        f"{part}.{name}": text
        for part, value in parts.items()
        for name, text in asdict(value).items()  # type: ignore[call-overload]
    }


def corrected(order: Order, given: Details, rates: Rates) -> Order:
    """Fields that are not given stay as they are."""
    details = {**details_of(order), **given}

    def part(prefix: str) -> dict[str, str]:
        names = (key.removeprefix(prefix) for key in details_of(order) if key.startswith(prefix))
        return {name: one_line(name, details[prefix + name]) for name in names}

    buyer, recipient = Buyer(**part("buyer.")), Recipient(**part("recipient."))
    address = Address(**part("address."))
    if buyer.email != order.buyer.email and not is_email(buyer.email):
        raise DetailInvalid(buyer.email, "email") if buyer.email else DetailMissing("email")
    if (recipient, address) != (order.recipient, order.delivery.address):
        if order.is_pickup:
            raise IsForPickup
        if not order.can_redirect:
            raise OrderClosed(order.reference, order.status)
        if order.delivery.method is DeliveryMethod.SHIPPING and not recipient.name:
            raise DetailMissing(about="first_name")
    if address != order.delivery.address:
        address = normalized(address)
        _check_address(order.delivery.address, address, rates)
    delivery = replace(order.delivery, address=address)
    return replace(order, buyer=buyer, recipient=recipient, delivery=delivery)


def _check_address(old: Address, new: Address, rates: Rates) -> None:
    for name, fault in address_faults(new).items():
        raise field_problem(new, name, fault)
    for problem in place_problems(new, rates, ships=True):
        raise problem
    if _terms(new, rates) != _terms(old, rates):
        raise PricedForElsewhere


def _terms(address: Address, rates: Rates) -> object:
    """All that a price takes from an address."""
    places = rates.tax.places(address)
    # Neighbouring postcodes often have a rate each, of the same size.
    taxes = [
        {(r.product_class, r.percent, r.on_shipping) for r in rates.tax.rates if r.place == place}
        for place in places
    ]
    return address.address_country, rates.shipping_to(address), list(filter(None, taxes))
