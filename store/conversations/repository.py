"""Reading and writing conversations and their turns."""

import json
import random
from dataclasses import asdict

from pydantic import TypeAdapter
from sqlalchemy import Connection, TextClause, bindparam, func, insert, select, text

from store.conversations import wants
from store.conversations.errors import Busy, MessageIdReused, NoConversation
from store.conversations.model import Exchange, FinishedTurn, Lease, ToolCall, TurnKey, Usage
from store.conversations.tables import conversations, day_of, guest_usage, model_usage, turns
from store.db.database import is_postgres
from store.errors import NotFound

MOST_TURNS = 200
USAGE_SLOTS = 32


_CLAIM_TYPED = text(
    "INSERT INTO conversations (id, owner, lease, leased_until, created_at, updated_at, state)"
    " VALUES (:id, :owner, :lease, :until, :now, :now, '{}') ON CONFLICT (id) DO UPDATE"
    " SET lease = :lease, leased_until = :until WHERE conversations.owner = :owner"
    " AND conversations.leased_until <= :now AND conversations.action_leased_until <= :now"
    " RETURNING version, state, action_lease"
).columns(*conversations.c["version", "state", "action_lease"])
# It counts as a change at once, since a payment can take effect long before it is answered.
_CLAIM_ACTION = text(
    "INSERT INTO conversations"
    " (id, owner, action_lease, action_leased_until, leased_until, created_at, updated_at, state)"
    " VALUES (:id, :owner, :lease, :until, 0, :now, :now, '{}') ON CONFLICT (id) DO UPDATE"
    " SET action_lease = :lease, action_leased_until = :until, version = conversations.version + 1"
    " WHERE conversations.owner = :owner AND conversations.action_leased_until <= :now"
    " RETURNING version, state, lease"
).columns(*conversations.c["version", "state", "lease"])


def _while_leased(changes: str, condition: str = "") -> dict[bool, TextClause]:
    """By whether the lease is an action's."""
    statement = f"UPDATE conversations SET {changes} WHERE id = :id AND @lease = :lease {condition}"
    return {False: text(statement.replace("@", "")), True: text(statement.replace("@", "action_"))}


_EXTEND = _while_leased("@leased_until = :until")
_RELEASE = _while_leased("@lease = NULL, @leased_until = 0")
_STORE = _while_leased(
    "@lease = NULL, @leased_until = 0, state = :state, updated_at = :now, version = version + 1",
    "AND version = :version",
)
_OWNER = select(conversations.c.owner).where(conversations.c.id == bindparam("id"))
_LATEST = select(*conversations.c["version", "state", "lease", "action_lease"]).where(
    conversations.c.id == bindparam("id")
)
_ANSWERED = select(turns.c.request_digest, turns.c.reply).where(turns.c.key == bindparam("key"))
_ADD_TURN = insert(turns)
_USAGE = select(*map(func.sum, model_usage.c["calls", "input_tokens", "output_tokens"])).where(
    model_usage.c.day == bindparam("day")
)
_COUNT_USAGE = text(
    "INSERT INTO model_usage VALUES (:day, :calls, :input_tokens, :output_tokens, :slot)"
    " ON CONFLICT (day, slot) DO UPDATE SET calls = model_usage.calls + :calls,"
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
    connection: Connection, lease: Lease, now: float, until: float
) -> tuple[int, str, str | None] | None:
    """The conversation's version, its state and its other lease, or None if the turn must wait.

    An action waits only for another action. A typed message waits for either kind.
    """
    row = _held(lease) | {"owner": lease.turn.owner, "now": now, "until": until}
    if claimed := connection.execute(
        _CLAIM_ACTION if lease.is_action else _CLAIM_TYPED, row
    ).first():
        version, state, other_lease = claimed
        return version, state, other_lease
    if connection.scalar(_OWNER, row) not in (lease.turn.owner, None):
        raise NoConversation
    return None


def extend_lease(connection: Connection, lease: Lease, until: float) -> None:
    connection.execute(_EXTEND[lease.is_action], _held(lease) | {"until": until})


def release(connection: Connection, lease: Lease) -> None:
    connection.execute(_RELEASE[lease.is_action], _held(lease))


def store(connection: Connection, lease: Lease, version: int, state: str, now: float) -> bool:
    """Save the state and free the lease, unless the conversation has moved on from `version`."""
    row = _held(lease) | {"version": version, "state": state, "now": now}
    return bool(connection.execute(_STORE[lease.is_action], row).rowcount)


def latest(connection: Connection, lease: Lease) -> tuple[int, str]:
    """The conversation's version and state, for a turn that still has its lease."""
    found = connection.execute(_LATEST, _held(lease)).first()
    if not found or lease.id not in (found.lease, found.action_lease):
        raise Busy
    return found.version, found.state


def _held(lease: Lease) -> dict[str, object]:
    return {"id": lease.turn.conversation_id, "lease": lease.id}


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
        "tool_calls": json.dumps(_TOOL_CALLS.dump_python(list(finished.tool_calls))),
        "reply": finished.reply,
        "wants": wants.dump(finished.wants),
    }
    connection.execute(_ADD_TURN, row)
    if finished.usage.calls:
        slot = random.randrange(USAGE_SLOTS) if is_postgres(connection) else 0
        connection.execute(
            _COUNT_USAGE, {"day": day_of(now), "slot": slot, **asdict(finished.usage)}
        )


def usage(connection: Connection, now: float) -> Usage:
    """So far on this UTC day."""
    sums = connection.execute(_USAGE, {"day": day_of(now)}).one()
    return Usage(*(int(total or 0) for total in sums))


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
