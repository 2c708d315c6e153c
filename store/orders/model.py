"""An order: what was bought, and its events, from which everything else is worked out."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from store.addresses import Buyer, Recipient
from store.checkout.model import Delivery, OrderKeys
from store.ids import reference
from store.orders.events import (
    Canceled,
    Fulfilled,
    OrderEvent,
    Paid,
    PaymentFailed,
    Quantities,
    RefundEnded,
    RefundStarted,
)
from store.pricing.model import Quote

E = TypeVar("E")


class OrderStatus(StrEnum):
    PLACED = "placed"
    PARTLY_SHIPPED = "partly_shipped"
    SHIPPED = "shipped"
    UNPAID = "unpaid"
    REFUNDED = "refunded"
    CANCELED = "canceled"


class RefundState(StrEnum):
    PENDING = "pending"
    COMPLETED = "completed"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Refund:
    id: str
    at: float
    amount: int
    lines: Quantities
    reason: str
    state: RefundState


@dataclass(frozen=True, slots=True)
class OrderSearch:
    text: str = ""  # A reference, or part of a name or an email address.
    status: str = ""


@dataclass(frozen=True, slots=True)
class Order:
    id: str
    token: str
    is_test: bool
    checkout_id: str
    attempt_id: str
    owner: str
    quote: Quote
    buyer: Buyer
    consent: Mapping[str, bool]
    recipient: Recipient
    delivery: Delivery
    events: tuple[OrderEvent, ...]  # In time order, beginning with Placed.
    note: str = ""  # From the buyer.
    outside_id: str | None = None  # Its id in the merchant's own shop.
    subscriber: str | None = None  # The platform that hears of its events.

    @property
    def reference(self) -> str:
        return reference(self.id)

    @property
    def keys(self) -> OrderKeys:
        return OrderKeys(self.id, self.token, self.is_test)

    @property
    def created_at(self) -> float:
        return self.events[0].at

    @property
    def status(self) -> OrderStatus:
        if self.cancellation:
            return OrderStatus.CANCELED
        if self.is_unpaid:
            return OrderStatus.UNPAID
        if self.refunded and not self.refundable:
            return OrderStatus.REFUNDED
        if not self.fulfilments:
            return OrderStatus.PLACED
        return OrderStatus.PARTLY_SHIPPED if self.unfulfilled else OrderStatus.SHIPPED

    @property
    def is_paid(self) -> bool:
        return bool(self._events(Paid))

    @property
    def is_unpaid(self) -> bool:
        """The capture failed. While it is being tried, an order is neither paid nor unpaid."""
        return bool(self._events(PaymentFailed)) and not self.is_paid

    @property
    def can_ship(self) -> bool:
        return self.status in (OrderStatus.PLACED, OrderStatus.PARTLY_SHIPPED)

    @property
    def can_cancel(self) -> bool:
        return not (self.cancellation or self.fulfilments)

    @property
    def cancellation(self) -> Canceled | None:
        return next(iter(self._events(Canceled)), None)

    @property
    def fulfilments(self) -> list[Fulfilled]:
        return self._events(Fulfilled)

    @property
    def unfulfilled(self) -> Quantities:
        return self._without(fulfilment.lines for fulfilment in self.fulfilments)

    @property
    def refunds(self) -> list[Refund]:
        ended = {
            e.id: RefundState(e.kind.removeprefix("refund_")) for e in self._events(RefundEnded)
        }
        return [
            Refund(e.id, e.at, e.amount, e.lines, e.reason, ended.get(e.id, RefundState.PENDING))
            for e in self._events(RefundStarted)
        ]

    @property
    def refunded(self) -> int:
        """Pending refunds count, so that two of them cannot add up to more than was paid."""
        return sum(refund.amount for refund in self._standing_refunds)

    @property
    def refundable(self) -> int:
        return self.quote.total - self.refunded

    @property
    def unrefunded(self) -> Quantities:
        return self._without(refund.lines for refund in self._standing_refunds)

    @property
    def _standing_refunds(self) -> list[Refund]:
        return [refund for refund in self.refunds if refund.state is not RefundState.FAILED]

    def _events(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    def _without(self, taken: Iterable[Quantities]) -> Quantities:
        left = Counter({line.id: line.quantity for line in self.quote.lines})
        for quantities in taken:
            left -= Counter(quantities)
        return dict(left)
