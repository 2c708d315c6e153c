"""Named staff accounts. Passwords are kept as salted scrypt hashes."""

import hashlib
import hmac
import re
import secrets

from sqlalchemy import Connection, delete, insert, select, update

from store.db import audit
from store.errors import Conflict, InvalidInput, NotFound
from store.staff.tables import accounts, sessions

MIN_PASSWORD, MAX_PASSWORD = 12, 256
NAME = re.compile(r"[a-z0-9][a-z0-9._@-]{0,63}")

_COST = (2**15, 8, 3)  # scrypt's n, r and p: 32 MiB for each hash.
# Checked when there is no such account, so that the time taken does not say so.
NO_PASSWORD = ":".join(map(str, (*_COST, "00", "")))


def actor(name: str) -> str:
    """The name in the audit trail, where it cannot pass for the shop or a platform."""
    return f"staff:{name}"


def hash_password(password: str) -> str:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise InvalidInput(f"A password needs {MIN_PASSWORD} to {MAX_PASSWORD} characters.")
    salt = secrets.token_hex(16)
    return ":".join(map(str, (*_COST, salt, _scrypt(password, salt, *_COST))))


def is_password(password: str, stored: str) -> bool:
    *cost, salt, expected = stored.split(":")
    return hmac.compare_digest(_scrypt(password, salt, *map(int, cost)), expected)


def names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(accounts.c.name).order_by(accounts.c.name)))


def password_hash(connection: Connection, name: str) -> str | None:
    query = select(accounts.c.password_hash).where(accounts.c.name == name)
    stored: str | None = connection.scalar(query.with_for_update())
    return stored


def add(connection: Connection, name: str, hashed: str, by: str, now: float) -> None:
    if not NAME.fullmatch(name):
        raise InvalidInput("A name is up to 64 letters, digits, dots, dashes, _ or @.")
    if password_hash(connection, name):
        raise Conflict(f"There is already an account called {name}.")
    connection.execute(insert(accounts), {"name": name, "password_hash": hashed})
    audit.record(connection, now, by, "staff_added", actor(name))


def set_password(connection: Connection, name: str, hashed: str, by: str, now: float) -> None:
    _require(connection, name)
    connection.execute(update(accounts).where(accounts.c.name == name), {"password_hash": hashed})
    connection.execute(delete(sessions).where(sessions.c.name == name))
    audit.record(connection, now, by, "staff_password_changed", actor(name))


def remove(connection: Connection, name: str, by: str, now: float) -> None:
    _require(connection, name)
    connection.execute(delete(accounts).where(accounts.c.name == name))
    connection.execute(delete(sessions).where(sessions.c.name == name))
    audit.record(connection, now, by, "staff_removed", actor(name))


def _require(connection: Connection, name: str) -> None:
    if not password_hash(connection, name):
        raise NotFound(f"There is no account called {name}.")


def _scrypt(password: str, salt: str, n: int, r: int, p: int) -> str:
    typed = password.encode(errors="replace")
    return hashlib.scrypt(typed, salt=bytes.fromhex(salt), n=n, r=r, p=p, maxmem=2**27).hex()
