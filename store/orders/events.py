"""What can happen to an order. Each `kind` is stored, and names the event in webhooks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from store.inventory.model import Reserved, Restocked
from store.payments.reports import DisputeState

Quantities = Mapping[str, int]  # By line id.
Details = Mapping[str, str]  # By part and field, as in "buyer.email" or "address.postal_code".


@dataclass(frozen=True, slots=True)
class Tracking:
    carrier: str = ""
    number: str = ""
    url: str = ""


@dataclass(frozen=True, slots=True)
class Placed:
    at: float
    kind: Literal["order_placed"] = "order_placed"


@dataclass(frozen=True, slots=True)
class Paid:
    at: float
    kind: Literal["payment_captured"] = "payment_captured"


@dataclass(frozen=True, slots=True)
class PaymentFailed:
    """The capture failed for good."""

    at: float
    kind: Literal["payment_failed"] = "payment_failed"


@dataclass(frozen=True, slots=True)
class PaidAnotherWay:
    """After a failed capture, the merchant got the money without the provider."""

    at: float
    how: str  # A note among staff.
    kind: Literal["paid_another_way"] = "paid_another_way"


@dataclass(frozen=True, slots=True)
class DetailsCorrected:
    """The order itself holds the new details."""

    at: float
    was: Details  # Only those that changed.
    kind: Literal["details_corrected"] = "details_corrected"


@dataclass(frozen=True, slots=True)
class Fulfilled:
    at: float
    id: str
    lines: Quantities
    tracking: Tracking
    kind: Literal["order_shipped"] = "order_shipped"


@dataclass(frozen=True, slots=True)
class TrackingCorrected:
    at: float
    parcel_id: str
    tracking: Tracking
    kind: Literal["tracking_corrected"] = "tracking_corrected"


@dataclass(frozen=True, slots=True)
class Noted:
    """Staff of a connected shop wrote to the buyer."""

    at: float
    id: str
    text: str
    kind: Literal["note_added"] = "note_added"


@dataclass(frozen=True, slots=True)
class Delivered:
    at: float
    parcel_id: str
    kind: Literal["order_delivered"] = "order_delivered"


@dataclass(frozen=True, slots=True)
class ReadyForPickup:
    at: float
    message: str = ""  # For the shopper: where and when.
    kind: Literal["ready_for_pickup"] = "ready_for_pickup"


@dataclass(frozen=True, slots=True)
class Canceled:
    at: float
    reason: str = ""  # A note among staff.
    stock: Restocked | None = None  # Format 0001 did not record it.
    kind: Literal["order_canceled"] = "order_canceled"


@dataclass(frozen=True, slots=True)
class RefundStarted:
    at: float
    id: str
    amount: int
    lines: Quantities  # Empty for money that is not tied to any goods.
    reason: str = ""  # A note among staff.
    by_hand: bool = False  # Staff pay it back themselves, and the provider never hears of it.
    replaces_failed: bool = True  # Not when it is for other goods.
    kind: Literal["refund_started"] = "refund_started"


@dataclass(frozen=True, slots=True)
class RefundEnded:
    at: float
    id: str
    amount: int
    kind: Literal["refund_completed", "refund_failed"]


@dataclass(frozen=True, slots=True)
class DisputeChanged:
    """The cardholder has asked their bank for the money back. Won and lost are for the shop."""

    at: float
    id: str
    amount: int
    reason: str  # The provider's code.
    due_at: float | None  # For the shop's evidence.
    is_inquiry: bool  # The bank only asks, and has taken no money.
    kind: DisputeState

    @property
    def holds_the_money(self) -> bool:
        return self.kind == "dispute_opened" and not self.is_inquiry


@dataclass(frozen=True, slots=True)
class Item:
    """A variant, as it was named at the time."""

    variant_id: str
    title: str
    sku: str | None = None
    image: str | None = None


@dataclass(frozen=True, slots=True)
class LinesDropped:
    """Taken off the order before it shipped. The quote still lists them, as they were paid for."""

    at: float
    lines: Quantities
    released: Reserved
    kind: Literal["lines_dropped"] = "lines_dropped"


@dataclass(frozen=True, slots=True)
class ItemsSwapped:
    """The order's quote holds the new variants."""

    at: float
    was: Mapping[str, Item]  # By line id.
    now: Mapping[str, Item]
    released: Reserved
    taken: Reserved
    kind: Literal["items_swapped"] = "items_swapped"


@dataclass(frozen=True, slots=True)
class ReturnRequested:
    at: float
    id: str
    lines: Quantities
    reason: str  # The shopper's words.
    replacements: Mapping[str, Item]  # By line id. Empty unless it is an exchange.
    kind: Literal["return_requested"] = "return_requested"


@dataclass(frozen=True, slots=True)
class ReturnDecided:
    at: float
    id: str
    message: str  # For the shopper: where to send it, or why not.
    kind: Literal["return_accepted", "return_declined"]


@dataclass(frozen=True, slots=True)
class ReturnReceived:
    at: float
    id: str
    lines: Quantities
    restocked: Quantities
    released: Reserved  # The same goods, by stock id.
    kind: Literal["return_received"] = "return_received"


@dataclass(frozen=True, slots=True)
class ReturnRefunded:
    """It follows the RefundStarted that carries the money, unless nothing was due."""

    at: float
    id: str
    kind: Literal["return_refunded"] = "return_refunded"


@dataclass(frozen=True, slots=True)
class ReplacementSent:
    at: float
    id: str  # The return's.
    tracking: Tracking
    taken: Reserved
    kind: Literal["return_exchanged"] = "return_exchanged"


ReturnEvent = ReturnRequested | ReturnDecided | ReturnReceived | ReturnRefunded | ReplacementSent

OrderEvent = Annotated[
    Placed
    | Paid
    | PaymentFailed
    | PaidAnotherWay
    | DetailsCorrected
    | Fulfilled
    | TrackingCorrected
    | Noted
    | Delivered
    | ReadyForPickup
    | DisputeChanged
    | Canceled
    | LinesDropped
    | ItemsSwapped
    | ReturnEvent
    | RefundStarted
    | RefundEnded,
    Field(discriminator="kind"),
]
