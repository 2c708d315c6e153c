"""Why a payment was not started."""

from dataclasses import dataclass

from store.errors import LimitExceeded, Missing, PaymentRefused


@dataclass
class UnknownHandler(PaymentRefused):
    offered: tuple[str, ...]


@dataclass
class WrongCredential(PaymentRefused):
    handler_id: str
    provider: str
    kind: str  # The provider's own name for what the handler takes.


@dataclass
class NotATestToken(PaymentRefused):
    tokens: tuple[str, ...]


@dataclass
class TooMuchHeld(LimitExceeded):
    most: int


@dataclass
class NothingToWithdraw(Missing):
    pass


@dataclass
class TooManyTries(LimitExceeded):
    pass
