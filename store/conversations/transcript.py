"""A conversation as its own shopper reads it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, select

from store.checkout import repository as records
from store.checkout.model import Status
from store.checkout.tables import checkouts
from store.conversations import presses
from store.conversations.errors import NoConversation
from store.conversations.model import Press, ToolCall
from store.conversations.tables import conversations, turns
from store.orders import repository as book
from store.orders.model import Order

LATEST_TURNS = 40
LATEST_ORDERS = 10

_TOOL_CALLS = TypeAdapter(list[ToolCall])


@dataclass(frozen=True, slots=True)
class PastTurn:
    at: float
    heard: str
    tool_calls: list[ToolCall]
    reply: str  # As sent.


@dataclass(frozen=True, slots=True)
class Transcript:
    turns: tuple[PastTurn, ...] = ()  # Oldest first.
    orders: tuple[Order, ...] = ()
    is_answering: bool = False  # A turn is running, and is not among these yet.
    state: Mapping[str, Any] = field(default_factory=dict)  # What the agent remembers.
    presses: tuple[Press, ...] = ()


def read(connection: Connection, conversation_id: str, owner: str, now: float) -> Transcript:
    """Empty for a conversation that has not begun. Someone else's is refused."""
    query = select(*conversations.c["owner", "leased_until", "action_leased_until", "state"])
    found = connection.execute(query.where(conversations.c.id == conversation_id)).first()
    if found and found.owner != owner:
        raise NoConversation
    return Transcript(
        _turns(connection, conversation_id),
        _orders(connection, conversation_id, owner),
        bool(found and max(found.leased_until, found.action_leased_until) > now),
        json.loads(found.state) if found else {},
        presses=presses.since(connection, conversation_id, 0),
    )


def _turns(connection: Connection, conversation_id: str) -> tuple[PastTurn, ...]:
    query = select(*turns.c["at", "heard", "tool_calls", "reply"])
    query = query.where(turns.c.conversation_id == conversation_id, ~presses.IS_PRESS)
    rows = connection.execute(query.order_by(turns.c.at.desc()).limit(LATEST_TURNS)).all()
    return tuple(
        PastTurn(row.at, row.heard, _TOOL_CALLS.validate_json(row.tool_calls), row.reply)
        for row in reversed(rows)
    )


def _orders(connection: Connection, conversation_id: str, owner: str) -> tuple[Order, ...]:
    query = select(checkouts.c.id).where(
        checkouts.c.conversation == conversation_id, checkouts.c.status == Status.COMPLETED.value
    )
    ids = connection.scalars(query.order_by(checkouts.c.sequence.desc()).limit(LATEST_ORDERS)).all()
    paid = (records.by_id(connection, checkout_id) for checkout_id in reversed(ids))
    return tuple(
        book.get(connection, "id", r.order.id) for r in paid if r.order and r.owner == owner
    )
