"""What can happen to an order. Each `kind` is stored, and names the event in webhooks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from store.inventory.model import Restocked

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
    kind: Literal["refund_started"] = "refund_started"


@dataclass(frozen=True, slots=True)
class RefundEnded:
    at: float
    id: str
    amount: int
    kind: Literal["refund_completed", "refund_failed"]


OrderEvent = Annotated[
    Placed
    | Paid
    | PaymentFailed
    | PaidAnotherWay
    | DetailsCorrected
    | Fulfilled
    | TrackingCorrected
    | Canceled
    | RefundStarted
    | RefundEnded,
    Field(discriminator="kind"),
]
