"""Who hears of an order's events."""

from collections.abc import Callable, Mapping

from store.orders import events
from store.orders.events import (
    Canceled,
    DetailsCorrected,
    OrderEvent,
    Paid,
    PaidAnotherWay,
    PaymentFailed,
)
from store.orders.model import Order, OrderStatus
from store.settings.model import StoreSettings

EMAIL = "confirmation_email"  # Every email about an event. The name is stored.
PLATFORM_WEBHOOK = "platform_webhook"
MERCHANT_WEBHOOK = "merchant_webhook"
OUTSIDE_ORDER = "outside_order"

# What the buyer is emailed of, after the confirmation. The words are in `server/mail/orders.py`.
_BUYERS_NEWS = (
    events.PaymentFailed,
    events.Fulfilled,
    events.TrackingCorrected,
    events.ReadyForPickup,
    events.Canceled,
    events.RefundEnded,
    events.LinesDropped,
    events.ItemsSwapped,
    events.ReturnRequested,
    events.ReturnDecided,
    events.ReturnReceived,
    events.ReplacementSent,
)

# Each subscriber is a kind of job, with its test of whether it wants an event.
Subscribers = Mapping[str, Callable[[Order, OrderEvent], bool]]


def subscribers(settings: StoreSettings, is_local: bool) -> Subscribers:
    def email(order: Order, event: OrderEvent) -> bool:
        is_news = isinstance(event, _BUYERS_NEWS) or _needs_telling(order, event)
        if order.outside_id and not isinstance(event, events.ReadyForPickup):
            return False  # The connected shop sends its own, of all that it knows.
        # Anyone can place a test order in any name, so a public shop mails none of them.
        return is_news and (is_local or not order.is_test)

    def platform(order: Order, event: OrderEvent) -> bool:
        # A capture changes nothing in the document that a webhook carries.
        return order.subscriber is not None and not isinstance(event, Paid)

    def merchant(order: Order, event: OrderEvent) -> bool:
        return bool(settings.order_webhook) and not (order.is_test or isinstance(event, Paid))

    def outside(order: Order, event: OrderEvent) -> bool:
        is_news = (
            isinstance(event, Paid | PaymentFailed | Canceled) or event.kind == "refund_completed"
        )
        return is_news and order.outside_id is not None and not order.paid_there

    return {
        EMAIL: email,
        PLATFORM_WEBHOOK: platform,
        MERCHANT_WEBHOOK: merchant,
        OUTSIDE_ORDER: outside,
    }


def confirms(event: OrderEvent) -> bool:
    """Whether the email for this event is the confirmation. Format 0001 queued it on Placed."""
    if isinstance(event, DetailsCorrected):
        return "buyer.email" in event.was
    return isinstance(event, Paid | PaidAnotherWay | events.Placed)


def _needs_telling(order: Order, event: OrderEvent) -> bool:
    if isinstance(event, DetailsCorrected):
        # A new email address has no link yet. And anyone with the link can redirect the parcel.
        stands = order.is_paid and order.status not in (OrderStatus.CANCELED, OrderStatus.REFUNDED)
        return stands and any(name.startswith(("buyer.email", "address.")) for name in event.was)
    return isinstance(event, Paid | PaidAnotherWay)
