"""Where an order stands and what has happened to it, for every interface."""

from language.say import Language
from store.orders.events import (
    Canceled,
    Fulfilled,
    OrderEvent,
    Paid,
    PaymentFailed,
    Placed,
    RefundStarted,
)
from store.orders.model import Order, OrderStatus, RefundState


def status_label(status: OrderStatus, say: Language) -> str:
    return {
        OrderStatus.PLACED: say("Placed"),
        OrderStatus.PARTLY_SHIPPED: say("Partly shipped"),
        OrderStatus.SHIPPED: say("Shipped"),
        OrderStatus.UNPAID: say("Unpaid"),
        OrderStatus.REFUNDED: say("Refunded"),
        OrderStatus.CANCELED: say("Canceled"),
    }[status]


def headline(order: Order, say: Language) -> str:
    match order.status:
        case OrderStatus.PLACED if order.is_paid:
            return say("Thank you for your order")
        case OrderStatus.PLACED:
            return say("Your payment is being collected")
        case OrderStatus.PARTLY_SHIPPED:
            return say("Part of your order is on its way")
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
        case Fulfilled():
            return say("Shipped")
        case Canceled():
            return say("Canceled")
    amount = say.money(event.amount, order.quote.currency)
    if isinstance(event, RefundStarted):
        return say("Refund of {amount} started", amount=amount)
    if event.kind == "refund_completed":
        return say("{amount} refunded", amount=amount)
    return say("Refund of {amount} failed", amount=amount)
