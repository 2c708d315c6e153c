"""What a shopper asks of an order, what would then happen, and what they write to staff."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from store.addresses import Address, Recipient
from store.catalog.model import Variant
from store.errors import ShopError
from store.orders.events import Details, Item, Quantities
from store.orders.model import Order


class Change(StrEnum):
    CANCEL = "cancel"
    DROP = "drop"
    SWAP = "swap"
    ADDRESS = "address"
    RETURN = "return"
    EXCHANGE = "exchange"

    @property
    def is_after_shipping(self) -> bool:
        return self in (Change.RETURN, Change.EXCHANGE)


@dataclass(frozen=True, slots=True)
class Request:
    change: Change
    lines: Quantities = field(default_factory=dict)  # A swap takes whole lines, and needs none.
    variants: Mapping[str, str] = field(default_factory=dict)  # The one wanted, by line id.
    details: Details = field(default_factory=dict)
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Piece:
    line_id: str
    title: str
    quantity: int
    replacement: Item | None = None


@dataclass(frozen=True, slots=True)
class Plan:
    """Exactly what a request would do. Nothing has happened yet."""

    change: Change
    reference: str
    currency: str
    pieces: tuple[Piece, ...] = ()
    refund: int = 0
    by_hand: bool = False  # The order was paid another way, so staff pay the refund.
    recipient: Recipient | None = None
    address: Address | None = None
    reason: str = ""
    via_staff: bool = False  # A connected shop owns the order, so staff are only asked.
    fingerprint: str = ""

    @property
    def lines(self) -> Quantities:
        return {piece.line_id: piece.quantity for piece in self.pieces}

    @property
    def replacements(self) -> dict[str, Item]:
        return {piece.line_id: piece.replacement for piece in self.pieces if piece.replacement}


@dataclass(frozen=True, slots=True)
class Options:
    """What the shopper can ask of an order just now."""

    changes: tuple[Change, ...]
    change_until: float
    returnable: Quantities
    alternatives: Mapping[str, tuple[Variant, ...]]  # In stock at the same price, by line id.
    closed: ShopError | None  # Why nothing can be changed before shipping.


@dataclass(frozen=True, slots=True)
class InHand:
    """An order that a conversation has found."""

    order: Order
    is_own: bool  # It was placed here. Otherwise only its progress may be shown.


@dataclass(frozen=True, slots=True)
class Message:
    at: float
    text: str = ""
    staff: str = ""  # Who answered. Empty for the shopper.
    plan: Plan | None = None  # A change that staff are asked to make.


@dataclass(frozen=True, slots=True)
class Thread:
    """A shopper's talk with staff, begun in a conversation or on an order's page."""

    id: str
    conversation_id: str | None
    reference: str = ""  # Of the order that it is about.
    email: str = ""
    messages: tuple[Message, ...] = ()
    delivered: int = 0  # How many of them the shopper has been shown or sent.
    is_waiting: bool = True  # For staff.
    language: str = ""  # That of the conversation in which it began, if it is known.

    @property
    def unread(self) -> list[Message]:
        return [message for message in self.messages[self.delivered :] if message.staff]
