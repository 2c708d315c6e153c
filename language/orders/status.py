"""Where an order stands and what has happened to it, for every interface."""

from dataclasses import dataclass

from language.orders.returns import goods as goods
from language.orders.returns import return_note, return_title, swaps
from language.say import Language
from store.orders.events import (
    Canceled,
    Delivered,
    DetailsCorrected,
    DisputeChanged,
    Fulfilled,
    ItemsSwapped,
    LinesDropped,
    Noted,
    OrderEvent,
    Paid,
    PaidAnotherWay,
    PaymentFailed,
    Placed,
    ReadyForPickup,
    RefundEnded,
    RefundStarted,
    ReplacementSent,
    ReturnEvent,
    Tracking,
    TrackingCorrected,
)
from store.orders.model import Order, OrderStatus, RefundState


@dataclass(frozen=True, slots=True)
class Step:
    """One entry in the progress that a shopper sees."""

    title: str
    at: float | None = None  # None while it is still to come.
    note: str = ""
    tracking: Tracking | None = None


def status_label(status: OrderStatus, say: Language) -> str:
    return {
        OrderStatus.PLACED: say("Placed"),
        OrderStatus.PARTLY_SHIPPED: say("Partly shipped"),
        OrderStatus.SHIPPED: say("Shipped"),
        OrderStatus.READY_FOR_PICKUP: say("Ready for pickup"),
        OrderStatus.DELIVERED: say("Delivered"),
        OrderStatus.UNPAID: say("Unpaid"),
        OrderStatus.REFUNDED: say("Refunded"),
        OrderStatus.CANCELED: say("Canceled"),
    }[status]


def headline(order: Order, say: Language) -> str:
    match order.status:
        case OrderStatus.PLACED if order.is_paid:
            return say("Thank you for your order")
        case OrderStatus.PLACED if order.paid_there:
            return say("The shop has your order and awaits payment")
        case OrderStatus.PLACED:
            return say("Your payment is being collected")
        case OrderStatus.READY_FOR_PICKUP:
            return say("Your order is ready for pickup")
        case OrderStatus.DELIVERED if order.was_collected:
            return say("Your order was picked up")
        case OrderStatus.DELIVERED:
            return say("Your order was delivered")
        case OrderStatus.PARTLY_SHIPPED if order.was_collected:
            return say("Part of your order was picked up")
        case OrderStatus.PARTLY_SHIPPED if not order.on_their_way:
            return say("Part of your order was delivered")
        case OrderStatus.PARTLY_SHIPPED:
            return say("Part of your order is on its way")
        case OrderStatus.SHIPPED if not order.quote.ships:
            return say("Your order was sent")
        case OrderStatus.SHIPPED:
            return say("Your order is on its way")
        case OrderStatus.UNPAID:
            return say("Your payment could not be collected")
        case OrderStatus.REFUNDED if any(r.state is RefundState.PENDING for r in order.refunds):
            return say("This order is being refunded")
        case OrderStatus.REFUNDED:
            return say("This order was refunded")
        case OrderStatus.CANCELED:
            return say("This order was canceled")


def unpaid_notice(say: Language) -> str:
    return say("The payment could not be collected. Nothing was charged, and nothing will be sent.")


def not_ready_notice(say: Language) -> str:
    return say("The shop will tell you when it is ready.")


def paid_another_way_notice(say: Language) -> str:
    return say("The shop was paid another way. The card was not charged.")


def trial_notice(say: Language) -> str:
    return say("This is a test order. No money moved, and nothing will be sent.")


def event_title(event: OrderEvent, order: Order, say: Language) -> str:
    match event:
        case Placed():
            return say("Order placed")
        case Paid():
            return say("Paid")
        case PaymentFailed():
            return say("Not paid")
        case PaidAnotherWay():
            return say("Paid another way")
        case DetailsCorrected():
            return say("Details corrected")
        case Fulfilled() if not order.holds_goods(event):
            return say("Sent")
        case Fulfilled():
            return say("Picked up") if order.is_pickup else say("Shipped")
        case Delivered():
            return say("Delivered")
        case ReadyForPickup():
            return say("Ready for pickup")
        case DisputeChanged():
            return {
                "dispute_opened": say("Payment disputed"),
                "dispute_won": say("Dispute closed: the payment stands"),
                "dispute_lost": say("Dispute closed: the bank returned the money"),
                "dispute_prevented": say("Dispute closed"),
            }[event.kind]
        case TrackingCorrected():
            return say("Tracking corrected")
        case Noted():
            return say("Message from the shop")
        case Canceled():
            return say("Canceled")
        case LinesDropped():
            return say("Items taken off")
        case ItemsSwapped():
            return say("Items swapped")
    if isinstance(event, ReturnEvent):
        return return_title(event, order, say)
    amount = say.money(event.amount, order.quote.currency)
    if isinstance(event, RefundStarted):
        return say("Refund of {amount} started", amount=amount)
    if event.kind == "refund_completed":
        return say("{amount} refunded", amount=amount)
    return say("Refund of {amount} failed", amount=amount)


def progress(order: Order, say: Language) -> list[Step]:
    parcels = {parcel.id: parcel.tracking for parcel in order.fulfilments}
    steps = [
        Step(
            event_title(event, order, say),
            event.at,
            _note(event, order, say),
            parcels[event.id] if isinstance(event, Fulfilled) else _replacement_tracking(event),
        )
        for event in order.events
    ]
    if order.can_ship and (option := order.quote.shipping):
        how = ", ".join(filter(None, (option.title, option.description)))
        note = goods(order.unfulfilled, order) if parcels else how
        title = say("Not picked up yet") if order.is_pickup else say("Not shipped yet")
        steps.append(Step(title, note=note))
    return steps


def _replacement_tracking(event: OrderEvent) -> Tracking | None:
    return event.tracking if isinstance(event, ReplacementSent) else None


def refund_sums(order: Order, say: Language) -> list[tuple[str, int]]:
    """The lines under a receipt's total. Money counts as refunded only once it has gone."""
    pending = sum(r.amount for r in order.refunds if r.state is RefundState.PENDING)
    rows = (
        (say("Refunded"), pending - order.refunded),
        (say("Refund under way"), -pending),
        (say("Returned by the bank"), -order.charged_back),
    )
    return [(label, amount) for label, amount in rows if amount]


def _note(event: OrderEvent, order: Order, say: Language) -> str:
    """Never a reason, which is a note among staff."""
    if isinstance(event, ReturnEvent):
        return return_note(event, order, say)
    match event:
        case LinesDropped(lines=lines):
            return goods(lines, order, event)
        case ItemsSwapped():
            return swaps(event, say)
        case PaymentFailed() if order.is_unpaid:
            return unpaid_notice(say)
        case PaidAnotherWay():
            return paid_another_way_notice(say)
        case Fulfilled() if order.unfulfilled or len(order.fulfilments) > 1:
            return goods(event.lines, order)
        case Noted():
            return event.text
        case Delivered() if order.unfulfilled or len(order.fulfilments) > 1:
            return goods(next(p.lines for p in order.fulfilments if p.id == event.parcel_id), order)
        case ReadyForPickup(message=message):
            return message
        case RefundStarted(by_hand=True):
            return say("The shop pays this back directly.")
        case RefundEnded(kind="refund_failed"):
            if owed := next(refund.owed for refund in order.refunds if refund.id == event.id):
                amount = say.money(owed, order.quote.currency)
                return say("{amount} has not reached you. Please contact the shop.", amount=amount)
            return say("A later refund replaces it.")
    return ""
