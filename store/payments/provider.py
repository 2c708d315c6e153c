"""What the shop needs from a payment provider."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Protocol

from store.basket import Instrument
from store.checkout.model import Cause, Purchase
from store.db.jobs import TryLater
from store.money import decimals

GOOGLE_PAY = "com.google.pay"  # The name of its handler.


class Funds(Enum):
    UNPAID = auto()
    CHALLENGED = auto()
    PROCESSING = auto()
    AUTHORIZED = auto()
    CAPTURED = auto()
    CANCELED = auto()


@dataclass(frozen=True, slots=True)
class Outcome:
    funds: Funds
    cause: Cause = Cause.FAILED  # Why it is unpaid.
    challenge_secret: str | None = field(default=None, repr=False)  # For the provider's script.


@dataclass(frozen=True, slots=True)
class Taken:
    """A payment that the provider has captured."""

    id: str
    label: str
    amount: int


class OutcomeUnknown(TryLater):
    """The call may or may not have taken effect."""


class StoredError(OutcomeUnknown):
    """The provider will answer every repeat of this request alike, yet may still carry it out."""


@dataclass(frozen=True, slots=True)
class Handler:
    """One way for a caller to obtain a credential that this provider accepts."""

    id: str
    name: str
    version: str
    description: str
    config: Mapping[str, Any] = field(default_factory=dict)
    # Where its maker publishes it, and the schema of its config. Otherwise the shop describes it.
    spec: str = ""
    schema: str = ""


@dataclass(frozen=True, slots=True)
class Payment:
    """A caller's instruction to pay. It lives in memory only."""

    handler_id: str
    token: str = field(repr=False)
    request_key: str | None = None  # A repeat of the same request carries the same key.
    total: int | None = None  # What the caller displayed, if it says.
    fingerprint: str | None = None  # Of the checkout that it displayed, if it says.
    instrument: Instrument | None = None


def smallest_step(provider: str | None, currency: str) -> int:
    """Stripe takes three-decimal currencies, such as KWD, only in tens of their minor unit."""
    return 10 if provider == "stripe" and decimals(currency) == 3 else 1


class Provider(Protocol):
    """Each `key` is an idempotency key. Any call may raise OutcomeUnknown."""

    name: str
    is_test: bool
    handlers: tuple[Handler, ...]

    def credential(self, payment: Payment) -> str:
        """Read the token without calling the provider, or raise PaymentRefused."""

    async def prepare(self, amount: int, currency: str, label: str, checkout: str, key: str) -> str:
        """Register a payment that cannot move money yet, and return its id or raise NotCharged."""

    async def taken_for(self, checkout: str) -> list[Taken]:
        """Of the payments that were prepared for this checkout. The very latest may be missing."""

    async def authorize(
        self, payment_id: str, credential: str, purchase: Purchase, key: str
    ) -> Outcome:
        """Says how the payment stands now, even if the key has been used before."""

    async def look_up(self, payment_id: str) -> Outcome: ...

    async def capture(self, payment_id: str, key: str) -> Outcome: ...

    async def void(self, payment_id: str, key: str) -> Outcome: ...

    async def refund(self, payment_id: str, amount: int, key: str, request: int = 0) -> None:
        """Refund once for this key. A new `request` number gets past a StoredError.

        Raise PaymentRefused if the provider will never make this refund.
        """

    async def check(self) -> None:
        """Prove that the keys work, changing nothing."""

    async def aclose(self) -> None: ...
