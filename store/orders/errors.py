"""Why something cannot be done to an order."""

from dataclasses import dataclass

from store.errors import Conflict, InvalidInput, NotFound
from store.money import Money
from store.orders.model import OrderStatus


@dataclass
class NoOrder(NotFound):
    pass


@dataclass
class OrderClosed(Conflict):
    """It has gone too far to be shipped or canceled."""

    reference: str
    status: OrderStatus


@dataclass
class OrderChanged(Conflict):
    """It is no longer as the person who acted on it saw it."""

    reference: str


@dataclass
class ManagedThere(Conflict):
    """It lives in the connected shop, where staff do this."""

    reference: str


@dataclass
class NotPaid(Conflict):
    has_failed: bool  # Otherwise the capture is still being tried.


@dataclass
class RefundOutOfRange(InvalidInput):
    left: Money


@dataclass
class RefundTooFine(InvalidInput):
    step: Money


@dataclass
class LineOutOfRange(InvalidInput):
    line_id: str
    left: int


@dataclass
class EmptyParcel(InvalidInput):
    pass


@dataclass
class PricedForElsewhere(InvalidInput):
    """A corrected address has other shipping rates or tax."""


@dataclass
class BadTrackingLink(InvalidInput):
    pass


@dataclass
class Disputed(Conflict):
    """The bank holds the money, so a refund as well could pay the buyer twice."""


@dataclass
class IsForPickup(Conflict):
    """It has no address to change."""


@dataclass
class NotForPickup(Conflict):
    pass
