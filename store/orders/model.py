"""An order: what was bought, and its events, from which everything else is worked out."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import TypeVar

from store.addresses import Buyer, Recipient
from store.checkout.model import GOOGLE, Delivery, DeliveryMethod, OrderKeys
from store.ids import digest, reference
from store.inventory.model import Reserved
from store.orders.events import (
    Canceled,
    Delivered,
    DisputeChanged,
    Fulfilled,
    ItemsSwapped,
    LinesDropped,
    Noted,
    OrderEvent,
    Paid,
    PaidAnotherWay,
    PaymentFailed,
    Quantities,
    ReadyForPickup,
    RefundEnded,
    RefundStarted,
    ReplacementSent,
    ReturnReceived,
    TrackingCorrected,
)
from store.orders.returns import Return, returns_in
from store.pricing.model import Quote

E = TypeVar("E")


class OrderStatus(StrEnum):
    PLACED = "placed"
    READY_FOR_PICKUP = "ready_for_pickup"
    PARTLY_SHIPPED = "partly_shipped"
    SHIPPED = "shipped"
    DELIVERED = "delivered"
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
    by_hand: bool
    owed: int  # Of one that failed, what no later refund has replaced.

    @property
    def awaits_staff(self) -> bool:
        return self.by_hand and self.state is RefundState.PENDING


@dataclass(frozen=True, slots=True)
class OrderSearch:
    text: str = ""  # A reference, or part of a name or an email address.
    status: str = ""
    is_test: bool | None = None  # None finds both.


@dataclass(frozen=True)
class Order:
    """What is read once for each line is cached, or a long order would take quadratic time."""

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
    outside_number: str = ""  # As that shop's emails name it.
    paid_there: bool = False  # At that shop's checkout, so there is no attempt and no address.
    subscriber: str | None = None  # The platform that hears of its events.
    is_erased: bool = False  # Its buyer is.
    language: str = ""  # Its buyer's, such as "de", if it is known.

    @property
    def reference(self) -> str:
        return reference(self.id)

    @property
    def keys(self) -> OrderKeys:
        return OrderKeys(self.id, self.token, self.is_test)

    @property
    def created_at(self) -> float:
        return self.events[0].at

    @cached_property
    def status(self) -> OrderStatus:
        if self.cancellation:
            return OrderStatus.CANCELED
        if self.is_unpaid:
            return OrderStatus.UNPAID
        if self.refunded and not self.refundable:
            return OrderStatus.REFUNDED
        if self.pickup_notice and self.unfulfilled:
            return OrderStatus.READY_FOR_PICKUP
        if not self.fulfilments:
            return OrderStatus.PLACED
        if self.unfulfilled:
            return OrderStatus.PARTLY_SHIPPED
        return OrderStatus.SHIPPED if self.on_their_way else OrderStatus.DELIVERED

    @property
    def fingerprint(self) -> str:
        """Differs once an action on the order could do other than it would have done."""
        money = len(self.refunds), self.refunded, self.charged_back
        people = self.buyer, self.recipient, self.delivery
        goods = self.kept, self._events(ItemsSwapped), self.fulfilments, self.returns
        return digest(self.id, self.status.value, money, people, goods)

    @property
    def is_paid(self) -> bool:
        return bool(self._events(Paid)) or self.is_paid_another_way

    @property
    def is_paid_another_way(self) -> bool:
        return bool(self._events(PaidAnotherWay))

    @property
    def is_unpaid(self) -> bool:
        """The capture failed. While it is being tried, an order is neither paid nor unpaid."""
        return bool(self._events(PaymentFailed)) and not self.is_paid

    @property
    def can_ship(self) -> bool:
        return self.status in (
            OrderStatus.PLACED,
            OrderStatus.READY_FOR_PICKUP,
            OrderStatus.PARTLY_SHIPPED,
        )

    @property
    def can_redirect(self) -> bool:
        """Something may still be sent, so its recipient and address can be corrected."""
        is_open = self.can_ship or self.status is OrderStatus.UNPAID
        return is_open and self.delivery.method is DeliveryMethod.SHIPPING

    @property
    def can_cancel(self) -> bool:
        return not (self.cancellation or self.fulfilments)

    @property
    def cancellation(self) -> Canceled | None:
        return next(iter(self._events(Canceled)), None)

    @property
    def fulfilments(self) -> list[Fulfilled]:
        """Each with its latest tracking."""
        latest = {event.parcel_id: event.tracking for event in self._events(TrackingCorrected)}
        return [
            replace(parcel, tracking=latest.get(parcel.id, parcel.tracking))
            for parcel in self._events(Fulfilled)
        ]

    @property
    def notes(self) -> list[Noted]:
        return self._events(Noted)

    @property
    def is_pickup(self) -> bool:
        """Its parcels are handed to the buyer, so each is delivered as soon as it is recorded."""
        return self.delivery.method is DeliveryMethod.PICKUP

    @property
    def needs_tracking(self) -> bool:
        """Google refuses every update to an order that has a parcel with no tracking number."""
        return self.owner == GOOGLE and self.delivery.method is DeliveryMethod.SHIPPING

    @property
    def pickup_notice(self) -> ReadyForPickup | None:
        return next(reversed(self._events(ReadyForPickup)), None)

    @property
    def on_their_way(self) -> list[Fulfilled]:
        delivered = {event.parcel_id for event in self._events(Delivered)}
        return [] if self.is_pickup else [p for p in self.fulfilments if p.id not in delivered]

    def holds_goods(self, parcel: Fulfilled) -> bool:
        """False if all of it went by link or email."""
        return any(line.ships for line in self.quote.lines if line.id in parcel.lines)

    @property
    def was_collected(self) -> bool:
        """The buyer has come for some of it."""
        return self.is_pickup and any(map(self.holds_goods, self.fulfilments))

    def received_at(self, parcel: Fulfilled) -> float:
        """When it was delivered, or sent if that is not known."""
        times = (event.at for event in self._events(Delivered) if event.parcel_id == parcel.id)
        return next(times, parcel.at)

    @property
    def disputes(self) -> list[DisputeChanged]:
        """Each as it stands."""
        return list({event.id: event for event in self._events(DisputeChanged)}.values())

    @property
    def charged_back(self) -> int:
        return sum(dispute.amount for dispute in self.disputes if dispute.kind == "dispute_lost")

    @cached_property
    def unfulfilled(self) -> Quantities:
        gone: list[Fulfilled | LinesDropped] = [*self.fulfilments, *self._events(LinesDropped)]
        return self._without(event.lines for event in gone)

    @cached_property
    def kept(self) -> Quantities:
        """What was bought, less what was dropped before it shipped."""
        return self._without(dropped.lines for dropped in self._events(LinesDropped))

    @property
    def returns(self) -> list[Return]:
        return returns_in(self.events)

    def stock_taken(self, reserved: Reserved) -> Reserved:
        """What its payment reserved, after any drops, swaps and returns."""
        taken = Counter(reserved)
        for event in self.events:
            if isinstance(event, LinesDropped | ItemsSwapped | ReturnReceived):
                taken -= Counter(event.released)
            if isinstance(event, ItemsSwapped | ReplacementSent):
                taken += Counter(event.taken)
        return dict(taken)

    @property
    def refunds(self) -> list[Refund]:
        ended = {
            e.id: RefundState(e.kind.removeprefix("refund_")) for e in self._events(RefundEnded)
        }
        owed, pending = _owed(self.events), RefundState.PENDING
        return [
            Refund(
                e.id,
                e.at,
                e.amount,
                e.lines,
                e.reason,
                ended.get(e.id, pending),
                e.by_hand,
                owed[e.id],
            )
            for e in self._events(RefundStarted)
        ]

    @property
    def refunded(self) -> int:
        """Pending refunds count, so that two of them cannot add up to more than was paid."""
        return sum(refund.amount for refund in self._standing_refunds)

    @property
    def owed(self) -> int:
        return sum(refund.owed for refund in self.refunds)

    @property
    def refundable(self) -> int:
        return max(self.quote.total - self.refunded - self.charged_back, 0)

    @cached_property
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


def _owed(events: Iterable[OrderEvent]) -> Counter[str]:
    """By failed refund. Any later refund counts against them, the reading that cannot pay twice."""
    owed: Counter[str] = Counter()
    for event in events:
        if isinstance(event, RefundEnded) and event.kind == "refund_failed":
            owed[event.id] = event.amount
        elif (isinstance(event, RefundStarted) and event.replaces_failed) or (
            isinstance(event, DisputeChanged) and event.kind == "dispute_lost"
        ):
            left = event.amount
            same_amount = [name for name, amount in owed.items() if amount == left]
            for name in (*same_amount, *owed):
                replaced = min(left, owed[name])
                owed[name], left = owed[name] - replaced, left - replaced
    return owed
