"""An approval ticket belongs to one attempt, and so to one exact quote."""

from dataclasses import dataclass
from enum import StrEnum

from store.payments.model import Attempt


class Verdict(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    CHANGES_REQUESTED = "changes_requested"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True, slots=True)
class Decision:
    verdict: Verdict
    reviewer: str
    reason: str = ""
    next_action: str = ""


@dataclass(frozen=True, slots=True)
class Ticket:
    attempt: Attempt
    status: Verdict
    why: str
    external_id: str | None
    created_at: float
    expires_at: float
    reason: str = ""  # From the decision.
    next_action: str = ""

    @property
    def reference(self) -> str:
        return self.attempt.reference
