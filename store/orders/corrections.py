"""Correcting whom an order is for and where it goes, never what it costs. Pure."""

from dataclasses import asdict, replace

from store.addresses import (
    Address,
    Buyer,
    Recipient,
    address_faults,
    is_email,
    normalized,
    region_fault,
)
from store.checkout.errors import DetailInvalid, DetailMissing
from store.checkout.model import DeliveryMethod
from store.orders.errors import OrderClosed, PricedForElsewhere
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
    faults = dict(address_faults(new))
    if rates.differ_by_region(new.address_country, ships=True) and (fault := region_fault(new)):
        faults["address_region"] = fault
    for name, fault in faults.items():
        raise (
            DetailMissing(name) if fault == "required" else DetailInvalid(getattr(new, name), name)
        )
    if _terms(new, rates) != _terms(old, rates):
        raise PricedForElsewhere


def _terms(address: Address, rates: Rates) -> object:
    """All that a price takes from an address."""
    taxes = [rate for rate in rates.tax.rates if rate.place in rates.tax.places(address)]
    return address.address_country, rates.shipping_to(address), taxes
