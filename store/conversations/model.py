"""What is kept of a conversation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from store.addresses import Buyer
from store.ids import digest, is_strong


def conversation_key(context_id: str, owner: str) -> str:
    """Strong ids are one space for all callers, so that a stranger's is refused, not begun anew."""
    return digest(context_id) if is_strong(context_id) else digest(owner, context_id)


@dataclass(frozen=True, slots=True)
class TurnKey:
    """Which turn a message is. All but the owner are hashes, which open nothing."""

    conversation_id: str
    owner: str
    key: str  # The same for a repeat of the message.
    digest: str  # Of what the message says.


@dataclass(frozen=True, slots=True)
class Offer:
    """A product as it was when the shopper was shown it."""

    title: str
    price: int
    in_stock: bool


@dataclass(frozen=True, slots=True)
class ToolCall:
    tool: str
    arguments: Mapping[str, Any]
    error: str | None
    offered: Sequence[Offer] = ()


@dataclass(frozen=True, slots=True)
class Press:
    """A button on one of the pages, which acts without a message."""

    at: float
    heard: str
    said: str
    tool_calls: Sequence[ToolCall] = ()  # An Add, as the action that does the same.


WantKind = Literal["product", "sold_out", "question"]


@dataclass(frozen=True, slots=True)
class Want:
    """What a shopper asked for and did not get."""

    kind: WantKind
    text: str


@dataclass(frozen=True, slots=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True, slots=True)
class FinishedTurn:
    heard: str
    said: str  # Without links, since staff read it.
    tool_calls: Sequence[ToolCall]
    usage: Usage
    reply: str  # As sent, for a repeat of the message.
    state: Mapping[str, Any]  # What the agent remembers for the next turn.
    wants: Sequence[Want] = ()


@dataclass(frozen=True, slots=True)
class Lease:
    """A conversation has one for typed messages and one for actions."""

    turn: TurnKey
    id: str
    is_action: bool
    guest: str | None = None  # Who has their own count of the day's model calls.


@dataclass(frozen=True, slots=True)
class Stored:
    """A conversation at one moment."""

    version: int = 0
    state: Mapping[str, Any] = field(default_factory=dict)
    presses: Sequence[Press] = ()  # Those that the state does not know of yet.


@dataclass(frozen=True, slots=True)
class OpenTurn:
    """Unless there is a `replay`, the caller runs the turn and finishes it."""

    lease: Lease
    replay: str | None = None
    stored: Stored = field(default_factory=Stored)
    interrupts: bool = False  # It is an action, and a typed message is still unanswered.
    guests_calls_today: int | None = None
    calls_today: int = 0


@dataclass(frozen=True, slots=True)
class Shopper:
    buyer: Buyer = field(default_factory=Buyer)
    orders: tuple[str, ...] = ()  # References, oldest first.


@dataclass(frozen=True, slots=True)
class Summary:
    id: str
    owner: str
    updated_at: float
    turns: int
    opening: str
    shopper: Shopper


@dataclass(frozen=True, slots=True)
class Exchange:
    """One turn as staff read it."""

    at: float
    heard: str
    said: str
    model_calls: int
    tool_calls: list[ToolCall]
