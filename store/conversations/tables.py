"""Conversations with their turns and A2A tasks, and each day's use of models."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, Table, Text, text

from store.db.database import metadata

DAY = 86400

_HAS_WANTS = text("wants IS NOT NULL")

conversations = Table(
    "conversations",
    metadata,
    Column("id", Text, primary_key=True),  # A hash of the contextId, which is a guest's key.
    Column("owner", Text, nullable=False),
    Column("lease", Text),  # Of the typed message that is being answered.
    Column("leased_until", Double, nullable=False),
    Column("created_at", Double, nullable=False, index=True),
    Column("updated_at", Double, nullable=False, index=True),
    Column("state", Text, nullable=False),
    Column("action_lease", Text),
    Column("action_leased_until", Double, nullable=False, server_default="0"),
    # Counts changes, so that a turn can tell whether anything happened beside it.
    Column("version", BigInteger, nullable=False, server_default="0"),
)

turns = Table(
    "turns",
    metadata,
    Column("key", Text, primary_key=True),  # A hash of the messageId.
    Column("conversation_id", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("request_digest", Text, nullable=False),
    Column("model_calls", Integer, nullable=False),
    Column("heard", Text, nullable=False),
    Column("said", Text, nullable=False),
    Column("tool_calls", Text, nullable=False),  # JSON: [{tool, arguments, error}].
    Column("reply", Text, nullable=False),  # As sent, for replay. It holds the shopper's links.
    Column("wants", Text),  # JSON: [[kind, text]], for what was asked for in vain.
    Index(None, "conversation_id", "at"),
    Index("turns_with_wants", "at", sqlite_where=_HAS_WANTS, postgresql_where=_HAS_WANTS),
)

model_usage = Table(
    "model_usage",
    metadata,
    Column("day", Integer, primary_key=True, autoincrement=False),
    Column("calls", BigInteger, nullable=False),
    Column("input_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
    # A day is the sum of its slots, so that turns do not queue for one row's lock.
    Column("slot", Integer, primary_key=True, autoincrement=False),
)

guest_usage = Table(
    "guest_usage",
    metadata,
    Column("day", Integer, primary_key=True, autoincrement=False),
    Column("guest", Text, primary_key=True),  # A hash of its address, forgotten after the day.
    Column("calls", Integer, nullable=False),
)

a2a_tasks = Table(
    "a2a_tasks",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("context_id", Text, nullable=False),
    Column("state", Integer, nullable=False),
    Column("updated_at", Double, nullable=False, index=True),
    Column("awaiting", Text),  # JSON: the checkout whose approval it waits for.
    Column("document", Text, nullable=False),
    Index(None, "owner", "updated_at"),
)


def day_of(now: float) -> int:
    """UTC days since 1970, the key of `model_usage`."""
    return int(now // DAY)
