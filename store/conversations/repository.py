"""Reading and writing conversations and their turns."""

import json
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, insert, select, text, update

from store.conversations import wants
from store.conversations.errors import MessageIdReused, NoConversation
from store.conversations.model import Exchange, FinishedTurn, ToolCall, TurnKey, Usage
from store.conversations.tables import conversations, day_of, guest_usage, model_usage, turns
from store.errors import NotFound

MOST_TURNS = 200


_CLAIM = text(
    "INSERT INTO conversations (id, owner, lease, leased_until, created_at, updated_at, state)"
    " VALUES (:id, :owner, :lease, :until, :now, :now, '{}') ON CONFLICT (id) DO UPDATE"
    " SET lease = :lease, leased_until = :until"
    " WHERE conversations.leased_until <= :now AND conversations.owner = :owner RETURNING state"
)
_OWNER = select(conversations.c.owner).where(conversations.c.id == bindparam("id"))
_UPDATE_LEASED = update(conversations).where(
    conversations.c.id == bindparam("of_id"), conversations.c.lease == bindparam("of_lease")
)
_ANSWERED = select(turns.c.request_digest, turns.c.reply).where(turns.c.key == bindparam("key"))
_ADD_TURN = insert(turns)
_USAGE = select(*model_usage.c["calls", "input_tokens", "output_tokens"]).where(
    model_usage.c.day == bindparam("day")
)
_COUNT_USAGE = text(
    "INSERT INTO model_usage VALUES (:day, :calls, :input_tokens, :output_tokens)"
    " ON CONFLICT (day) DO UPDATE SET calls = model_usage.calls + :calls,"
    " input_tokens = model_usage.input_tokens + :input_tokens,"
    " output_tokens = model_usage.output_tokens + :output_tokens"
)
_GUESTS_CALLS = select(guest_usage.c.calls).where(
    guest_usage.c.day == bindparam("day"), guest_usage.c.guest == bindparam("guest")
)
_COUNT_GUESTS_CALLS = text(
    "INSERT INTO guest_usage VALUES (:day, :guest, :calls)"
    " ON CONFLICT (day, guest) DO UPDATE SET calls = guest_usage.calls + :calls"
)
_TOOL_CALLS = TypeAdapter(list[ToolCall])


def claim(
    connection: Connection, turn: TurnKey, lease: str, now: float, until: float
) -> dict[str, Any] | None:
    """Lease the conversation and return its state, or None while another turn has it."""
    row = {"id": turn.conversation_id, "owner": turn.owner, "lease": lease, "now": now}
    stored = connection.scalar(_CLAIM, row | {"until": until})
    if stored is None and connection.scalar(_OWNER, row) not in (turn.owner, None):
        raise NoConversation
    state: dict[str, Any] | None = stored and json.loads(stored)
    return state


def extend_lease(connection: Connection, turn: TurnKey, lease: str, until: float) -> None:
    connection.execute(
        _UPDATE_LEASED, {"of_id": turn.conversation_id, "of_lease": lease, "leased_until": until}
    )


def release(connection: Connection, turn: TurnKey, lease: str, **changes: object) -> bool:
    """Returns whether the lease was still held."""
    row = {"of_id": turn.conversation_id, "of_lease": lease, "lease": None, "leased_until": 0}
    return bool(connection.execute(_UPDATE_LEASED, row | changes).rowcount)


def earlier_reply(connection: Connection, turn: TurnKey) -> str | None:
    answered = connection.execute(_ANSWERED, {"key": turn.key}).first()
    if answered and answered.request_digest != turn.digest:
        raise MessageIdReused
    reply: str | None = answered.reply if answered else None
    return reply


def add_turn(connection: Connection, turn: TurnKey, finished: FinishedTurn, now: float) -> None:
    row = {
        "key": turn.key,
        "conversation_id": turn.conversation_id,
        "at": now,
        "request_digest": turn.digest,
        "model_calls": finished.usage.calls,
        "heard": finished.heard.replace("\0", ""),
        "said": finished.said.replace("\0", ""),
        "tool_calls": json.dumps([asdict(call) for call in finished.tool_calls]),
        "reply": finished.reply,
        "wants": wants.dump(finished.wants),
    }
    connection.execute(_ADD_TURN, row)
    if finished.usage.calls:
        connection.execute(_COUNT_USAGE, {"day": day_of(now), **asdict(finished.usage)})


def usage(connection: Connection, now: float) -> Usage:
    """So far on this UTC day."""
    return Usage(*connection.execute(_USAGE, {"day": day_of(now)}).first() or ())


def guests_calls(connection: Connection, guest: str, now: float) -> int:
    return connection.scalar(_GUESTS_CALLS, {"day": day_of(now), "guest": guest}) or 0


def count_guests_calls(connection: Connection, guest: str, calls: int, now: float) -> None:
    connection.execute(_COUNT_GUESTS_CALLS, {"day": day_of(now), "guest": guest, "calls": calls})


def exchanges(connection: Connection, conversation_id: str) -> list[Exchange]:
    """The latest ones, oldest first. Stored replies hold shoppers' links, so they stay out."""
    query = select(*turns.c["at", "heard", "said", "model_calls", "tool_calls"])
    query = query.where(turns.c.conversation_id == conversation_id.replace("\0", ""))
    rows = connection.execute(query.order_by(turns.c.at.desc()).limit(MOST_TURNS)).all()
    if not rows:
        raise NotFound("There is no such conversation. Old ones are forgotten.")
    return [
        Exchange(
            row.at,
            row.heard,
            row.said,
            row.model_calls,
            _TOOL_CALLS.validate_python(json.loads(row.tool_calls)),
        )
        for row in reversed(rows)
    ]
