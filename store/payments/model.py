"""An attempt: one try at paying for one frozen quote, recorded before any money can move."""

from dataclasses import dataclass, field
from enum import StrEnum

from store.checkout.model import NotCharged, Purchase
from store.ids import digest, reference
from store.inventory.model import Reserved

SETTLE = "settle"  # The job that an attempt has until it ends.
TAKING_PAYMENTS = "taking_payments"  # The job that shows staff a provider that starts none.
PAYMENT_TO_CHECK = "payment_to_check"  # Never run: it stays on the Attention page until dismissed.
OUTSIDE_REFUND, DISPUTE = "outside_refund", "dispute"
HOLD_LAPSED, NEWS_MISSED = "hold_lapsed", "news_missed"
# None of these is run. The key of one that is about an order begins with the order's id.
NOTICES = (PAYMENT_TO_CHECK, OUTSIDE_REFUND, DISPUTE, HOLD_LAPSED, NEWS_MISSED)

# How long a request may talk to the provider before a job takes over. Taking over early is safe.
TAKEOVER_SECONDS = 45
RECHECK_SECONDS = 5


class State(StrEnum):
    AUTHORIZING = "authorizing"  # A request is talking to the provider, or died doing so.
    UNKNOWN = "unknown"
    CHALLENGED = "challenged"
    IN_REVIEW = "in_review"
    VOIDING = "voiding"
    CLOSED = "closed"
    ORDERED = "ordered"  # The order exists and the capture is still to do.
    CAPTURED = "captured"
    CAPTURE_FAILED = "capture_failed"


UNDECIDED = (State.AUTHORIZING, State.UNKNOWN, State.CHALLENGED)
OPEN = (*UNDECIDED, State.IN_REVIEW, State.VOIDING)


@dataclass(frozen=True, slots=True)
class Attempt:
    id: str
    checkout_id: str
    purchase: Purchase
    provider: str
    is_test: bool
    created_at: float
    state: State = State.AUTHORIZING
    reserved: Reserved = field(default_factory=dict)
    provider_id: str | None = None  # None until prepared, and for a total of zero.
    client: str | None = None
    subscriber: str | None = None
    ending: NotCharged | None = None  # What to tell the shopper once the void is confirmed.
    cancels_checkout: bool = False
    holds_through_challenge: bool = True
    is_holding: bool = True  # Its stock and its discount uses.
    outside_id: str | None = None  # Its unpaid order in a connected shop.

    @property
    def reference(self) -> str:
        """Shared by its ticket and its order, so people and the provider see one name."""
        return reference(self.order_id)

    @property
    def order_id(self) -> str:
        """Fixed in advance, so that one attempt can never make two orders."""
        return f"order_{digest(self.id, self.checkout_id)}"

    def key(self, operation: str, earlier_failures: int = 0) -> str:
        """An idempotency key. A provider replays a stored error, so a later try needs a new one."""
        return f"{self.id}:{operation}" + (f":{earlier_failures}" if earlier_failures else "")
