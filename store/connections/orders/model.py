"""An order as a connected shop has it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from store.ids import digest
from store.orders.events import Quantities, Tracking
from store.orders.model import Order
from store.pricing.model import Quote


class Stage(Enum):
    PENDING = auto()  # Begun, but not yet an order that staff would act on.
    PLACED = auto()
    CANCELED = auto()


@dataclass(frozen=True, slots=True)
class Parcel:
    id: str
    lines: Quantities | None  # By the ids in the order's quote. None is all that is left.
    tracking: Tracking


@dataclass(frozen=True, slots=True)
class OutsideRefund:
    id: str
    amount: int
    reference: str | None = None  # Ours, if we recorded it.


@dataclass(frozen=True, slots=True)
class OutsideOrder:
    id: str
    number: str  # As its buyer knows it.
    reference: str | None  # Our order's or our hand-over's, if it carries one.
    stage: Stage
    is_paid: bool
    quote: Quote
    parcels: tuple[Parcel, ...] = ()
    refunds: tuple[OutsideRefund, ...] = ()
    notes: tuple[tuple[str, str], ...] = ()  # The id and text of each that is meant for the buyer.

    def is_same_as(self, ours: Order) -> bool:
        """An id alone proves nothing: a staging site or a restored one gives it out again."""
        expected = hand_over_reference(ours.checkout_id) if ours.paid_there else ours.reference
        return self.reference == expected


@dataclass(frozen=True, slots=True)
class OrderChanges:
    references: Mapping[str, str | None]  # By order id: its hand-over's, if it carries one.
    read_at: float  # By the shop's own clock.


@dataclass(frozen=True, slots=True)
class Opening:
    """What came of asking for an unpaid order. With no id, it differed or was refused."""

    id: str | None = None
    words: str = ""  # The shop's own, if it refused.
    was_paid_before: bool = False


def hand_over_reference(checkout_id: str) -> str:
    """It shows in the shop's links and statistics, so it opens nothing."""
    return digest("hand_over", checkout_id)
