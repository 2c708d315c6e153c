"""An order as it stands, in sentences for a reply, a document or an email."""

from collections.abc import Iterator

from language.orders.returns import goods, return_standing, swaps
from language.orders.status import headline, not_ready_notice, unpaid_notice
from language.pickup import where_to_collect
from language.say import Language, sentences
from store.orders.events import (
    DetailsCorrected,
    Fulfilled,
    ItemsSwapped,
    LinesDropped,
    OrderEvent,
    RefundEnded,
    ReplacementSent,
    ReturnEvent,
    Tracking,
    TrackingCorrected,
)
from store.orders.model import Order, OrderStatus, RefundState
from store.orders.returns import Return


def progress(order: Order, say: Language) -> str:
    """The order as it stands, with its parcels and refunds. It has no key or private address."""
    parcels = (_tracking(parcel.tracking, say) for parcel in order.fulfilments)
    notes = (say("The shop wrote: {text}", text=note.text) for note in order.notes[-1:])
    facts = *_pickup(order, say), *_changes(order, say), *_refunds(order, say)
    return sentences(_opening(order, say), *facts, *parcels, *notes)


def progress_of(event: OrderEvent, order: Order, say: Language) -> str:
    """Only the part of `progress` that this event concerns."""
    if isinstance(event, ReturnEvent):
        return _return(next(asked for asked in order.returns if asked.id == event.id), order, say)
    match event:
        case Fulfilled(id=name) | TrackingCorrected(parcel_id=name):
            facts = [_tracking(p.tracking, say) for p in order.fulfilments if p.id == name]
        case LinesDropped() | RefundEnded():
            facts = list(_refunds(order, say))
        case ItemsSwapped() | DetailsCorrected():
            facts = []
        case _:
            return progress(order, say)
    return sentences(_opening(order, say), *facts)


def _opening(order: Order, say: Language) -> str:
    facts = {"reference": order.reference, "total": _money(order.quote.total, order, say)}
    if _is_confirmed(order):
        return say("Your order {reference} for {total} is confirmed.", **facts)
    is_unpaid = order.status is OrderStatus.UNPAID
    state = unpaid_notice(say) if is_unpaid else f"{headline(order, say)}."
    return say("Order {reference}, for {total}: {state}", state=state, **facts)


def _is_confirmed(order: Order) -> bool:
    """Paid for, and waiting to be sent."""
    return order.status is OrderStatus.PLACED and order.is_paid


def has_news(order: Order) -> bool:
    """Whether a plain confirmation would mislead."""
    return not _is_confirmed(order) or bool(order.refunds or order.notes)


def _pickup(order: Order, say: Language) -> Iterator[str]:
    if order.is_pickup and order.can_ship and (place := order.quote.shipping):
        yield order.pickup_notice.message if order.pickup_notice else not_ready_notice(say)
        yield where_to_collect(place, say)


def _changes(order: Order, say: Language) -> Iterator[str]:
    for event in () if order.cancellation else order.events:
        if isinstance(event, LinesDropped):
            yield say("Taken off the order: {items}.", items=goods(event.lines, order, event))
        elif isinstance(event, ItemsSwapped):
            yield say("It now has {swaps}.", swaps=swaps(event, say))
    for asked in order.returns:
        yield _return(asked, order, say)


def _return(asked: Return, order: Order, say: Language) -> str:
    sent = (e for e in order.events if isinstance(e, ReplacementSent) and e.id == asked.id)
    return sentences(
        return_standing(asked, order, say), *(_tracking(e.tracking, say) for e in sent)
    )


def _refunds(order: Order, say: Language) -> Iterator[str]:
    for state in dict.fromkeys(refund.state for refund in order.refunds):
        total = sum(refund.amount for refund in order.refunds if refund.state is state)
        amount = _money(total, order, say)
        yield {
            RefundState.PENDING: say("A refund of {amount} has been started.", amount=amount),
            RefundState.COMPLETED: say("{amount} has been refunded.", amount=amount),
            RefundState.FAILED: say("A refund of {amount} failed.", amount=amount),
        }[state]


def _tracking(tracking: Tracking, say: Language) -> str:
    details = " ".join(filter(None, (tracking.carrier, tracking.number, tracking.url)))
    stop = "" if tracking.url else "."  # It would be read as part of a link.
    return details and say("Tracking: {details}", details=details) + stop


def _money(amount: int, order: Order, say: Language) -> str:
    return say.money(amount, order.quote.currency)
