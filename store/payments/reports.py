"""What a provider can say of things that were done there, and not by the shop."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from store.payments.provider import Funds

REMEMBERED_SECONDS = 30 * 86400

DisputeState = Literal["dispute_opened", "dispute_won", "dispute_lost", "dispute_prevented"]


@dataclass(frozen=True, slots=True)
class Change:
    """Only a hint to look at the payment, since changes come late and in any order."""

    id: str
    at: float  # By the provider's clock.
    payment_id: str
    label: str = ""  # The order's reference, if it is the funds that changed.
    funds: Funds | None = None  # None if it is a refund or a dispute that changed.
    released: int = 0  # The part of the hold that a capture left. It can never be taken.


@dataclass(frozen=True, slots=True)
class ReportedRefund:
    id: str
    at: float
    amount: int
    state: Literal["pending", "completed", "failed"]
    key: str | None  # What the shop sent with it, if the shop asked for it.
    is_release: bool = False  # The money was only held, and never taken.


@dataclass(frozen=True, slots=True)
class ReportedDispute:
    id: str
    amount: int
    state: DisputeState
    reason: str
    due_at: float | None  # For evidence.
    is_inquiry: bool  # The bank only asks, and has taken no money.


@runtime_checkable
class Reporting(Protocol):
    """A provider with a dashboard of its own. Any call may raise OutcomeUnknown."""

    async def changes(self, since: float) -> Sequence[Change]: ...

    async def refunds_of(self, payment_id: str) -> Sequence[ReportedRefund]:
        """Oldest first."""

    async def disputes_of(self, payment_id: str) -> Sequence[ReportedDispute]: ...
