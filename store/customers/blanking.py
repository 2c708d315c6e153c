"""Records without the person in them, and with every amount. Pure."""

from dataclasses import fields, replace
from typing import Any

from store.addresses import Address, Buyer, Recipient
from store.basket import Basket
from store.checkout.model import NotCharged, Record
from store.customers.mentions import Mentions
from store.orders.events import DetailsCorrected, DisputeChanged, OrderEvent, Tracking
from store.orders.model import Order
from store.payments.model import Attempt

# The fields of events that someone types.
_TYPED = {"reason", "how", "message", "text"}


def blank_order(order: Order) -> Order:
    return replace(
        order,
        buyer=Buyer(),
        consent={},
        recipient=Recipient(),
        delivery=replace(order.delivery, address=_taxed_in(order.delivery.address)),
        note="",
        is_erased=True,
        events=tuple(map(_blank_event, order.events)),
    )


def blank_checkout(record: Record) -> Record:
    basket, outcome = _blank_basket(record.basket), _without_note(record.outcome)
    return replace(record, basket=basket, shown={}, outcome=outcome)


def blank_attempt(attempt: Attempt) -> Attempt:
    purchase = replace(attempt.purchase, basket=_blank_basket(attempt.purchase.basket))
    return replace(attempt, purchase=purchase, client=None, ending=_without_note(attempt.ending))


def order_without(person: Mentions, order: Order) -> Order:
    """Someone else's order, which loses only the address."""

    def cleaned(event: OrderEvent) -> OrderEvent:
        if isinstance(event, DetailsCorrected):
            was = {name: text for name, text in event.was.items() if not person.is_in(text)}
            return replace(event, was=was)
        changes: Any = {name: person.removed_from(getattr(event, name)) for name in _typed(event)}
        return replace(event, **changes)

    buyer = _buyer_without(person, order.buyer)
    events = tuple(map(cleaned, order.events))
    return replace(order, buyer=buyer, note=person.removed_from(order.note), events=events)


def basket_without(person: Mentions, basket: Basket) -> Basket:
    codes = tuple(code for code in basket.codes if not person.is_in(code))
    buyer, note = _buyer_without(person, basket.buyer), person.removed_from(basket.note)
    return replace(basket, buyer=buyer, codes=codes, note=note)


def _buyer_without(person: Mentions, buyer: Buyer) -> Buyer:
    return replace(buyer, email=person.removed_from(buyer.email))


def _blank_basket(basket: Basket) -> Basket:
    address = _taxed_in(basket.address)
    nobody = replace(basket, buyer=Buyer(), named_recipient=Recipient(), instrument=None)
    codes = tuple(code for code in basket.codes if "@" not in code)  # Typed in the wrong box.
    return replace(nobody, address=address, consent={}, note="", codes=codes)


def _taxed_in(address: Address) -> Address:
    return Address(address_country=address.address_country, address_region=address.address_region)


def _without_note(ending: NotCharged | None) -> NotCharged | None:
    return ending and NotCharged(ending.cause)


def _blank_event(event: OrderEvent) -> OrderEvent:
    blanks: dict[str, Any] = dict.fromkeys(_typed(event), "")
    if isinstance(event, DetailsCorrected):
        blanks["was"] = {}
    # A carrier shows anyone with the number where a parcel went, and who signed for it.
    if tracking := getattr(event, "tracking", None):
        blanks["tracking"] = Tracking(tracking.carrier)
    return replace(event, **blanks)


def _typed(event: OrderEvent) -> set[str]:
    if isinstance(event, DisputeChanged):
        return set()
    return _TYPED & {field.name for field in fields(event)}
