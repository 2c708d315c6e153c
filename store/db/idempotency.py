"""Replies kept by idempotency key, so that a repeated request has one effect."""

from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, select, text, update

from store.db.tables import idempotency_keys as keys
from store.errors import Conflict

KEPT_SECONDS = 48 * 3600

_CLAIM = text(
    "INSERT INTO idempotency_keys (id, fingerprint, created_at)"
    " VALUES (:key, :fingerprint, :now) ON CONFLICT DO NOTHING"
)
_FIND = select(keys.c.fingerprint, keys.c.reply).where(keys.c.id == bindparam("key"))
_REMEMBER = update(keys).where(keys.c.id == bindparam("key"), keys.c.reply.is_(None))


@dataclass(frozen=True, slots=True)
class Key:
    id: str
    fingerprint: str  # Of the request that the key came with.
    wider: "Key | None" = None  # Claimed with it, so that other senders of the key are refused.


@dataclass
class KeyReused(Conflict):
    pass


def claim(connection: Connection, key: Key, now: float) -> str | None:
    """Returns the stored reply, if any. A second claim waits for the first one's transaction."""
    values = {"key": key.id, "fingerprint": key.fingerprint, "now": now}
    if connection.execute(_CLAIM, values).rowcount:
        if key.wider:
            claim(connection, key.wider, now)
        return None
    stored = connection.execute(_FIND, {"key": key.id}).one()
    if stored.fingerprint != key.fingerprint:
        raise KeyReused
    reply: str | None = stored.reply
    return reply


def remember(connection: Connection, key: Key, reply: str) -> None:
    """The first reply stands."""
    connection.execute(_REMEMBER, {"key": key.id, "reply": reply})
