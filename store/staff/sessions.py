"""Signing in and out. Only hashes of tokens are stored, so a backup opens no session."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, insert, select, text

from store.db import audit
from store.db.database import Database
from store.errors import InvalidInput, LimitExceeded
from store.ids import digest, new_token
from store.staff import accounts
from store.staff.tables import sessions, sign_in_tries

LIFETIME_SECONDS = 12 * 3600
WINDOW_MINUTES = 15
# The tightest limit is for a name from one address, so one stranger cannot lock its owner out.
TRIES_FOR_PAIR, TRIES_FOR_ADDRESS, TRIES_FOR_NAME = 5, 20, 50
LOCAL = "(local)"  # Whoever followed the start-up link. No account can have this name.

_LIVE = (sessions.c.id == bindparam("key")) & (sessions.c.expires_at > bindparam("now"))
_NAME = select(sessions.c.name).where(_LIVE)
_COUNT_TRY = text(
    "INSERT INTO staff_sign_in_tries VALUES (:key, 1, :until) ON CONFLICT (key)"
    " DO UPDATE SET tries = staff_sign_in_tries.tries + 1 RETURNING tries"
)


@dataclass(frozen=True)
class Sessions:
    db: Database
    clock: Callable[[], float]
    is_local: bool

    async def name_of(self, token: str) -> str | None:
        live = {"key": digest("session", token), "now": self.clock()}
        name: str | None = await self.db.read(lambda db: db.scalar(_NAME, live))
        return None if name == LOCAL and not self.is_local else name

    async def sign_in(self, name: str, password: str, client: str | None) -> str:
        """Returns the new session's token."""
        name = name.strip().lower()
        name = name if accounts.NAME.fullmatch(name) else ""
        stored = await self.db.write(self._count_try, name, client)
        is_right = await asyncio.to_thread(
            accounts.is_password, password, stored or accounts.NO_PASSWORD
        )

        def finish(connection: Connection) -> str | None:
            # The password may have been changed while this one was being checked.
            if not (is_right and accounts.password_hash(connection, name) == stored):
                self._audit(connection, name if stored else "(unknown)", "sign_in_failed")
                return None
            for key in _limits(name, stored, client):
                uncount = sign_in_tries.update().values(tries=sign_in_tries.c.tries - 1)
                connection.execute(uncount.where(sign_in_tries.c.key == key))
            return self._begin(connection, name)

        if token := await self.db.write(finish):
            return token
        raise InvalidInput("That name and password do not match.")

    def new_link(self) -> str:
        """A token that signs in once, in local mode only."""
        with self.db.transaction() as connection:
            return self._add(connection, "link", LOCAL)

    async def follow_link(self, token: str) -> str:
        def use(connection: Connection) -> str:
            live = {"key": digest("link", token), "now": self.clock()}
            if self.is_local and connection.execute(delete(sessions).where(_LIVE), live).rowcount:
                return self._begin(connection, LOCAL)
            raise InvalidInput("That link was used or has expired. Restart the shop for a new one.")

        return await self.db.write(use)

    async def sign_out(self, token: str, name: str) -> None:
        def end(connection: Connection) -> None:
            connection.execute(delete(sessions).where(sessions.c.id == digest("session", token)))
            self._audit(connection, name, "signed_out")

        await self.db.write(end)

    def _count_try(self, connection: Connection, name: str, client: str | None) -> str | None:
        """Counted before the check, so that guesses sent together cannot pass the limit."""
        now = self.clock()
        connection.execute(delete(sign_in_tries).where(sign_in_tries.c.expires_at <= now))
        stored = accounts.password_hash(connection, name)
        for key, most in _limits(name, stored, client).items():
            row = {"key": key, "until": now + WINDOW_MINUTES * 60}
            if connection.execute(_COUNT_TRY, row).scalar_one() > most:
                raise LimitExceeded(f"Too many tries. Wait {WINDOW_MINUTES} minutes.")
        return stored

    def _begin(self, connection: Connection, name: str) -> str:
        self._audit(connection, name, "signed_in")
        return self._add(connection, "session", name)

    def _add(self, connection: Connection, kind: str, name: str) -> str:
        now, token = self.clock(), new_token()
        connection.execute(delete(sessions).where(sessions.c.expires_at <= now))
        row = {"id": digest(kind, token), "name": name, "expires_at": now + LIFETIME_SECONDS}
        connection.execute(insert(sessions), row)
        return token

    def _audit(self, connection: Connection, name: str, action: str) -> None:
        actor = accounts.actor(name)
        audit.record(connection, self.clock(), actor, action, actor)


def _limits(name: str, password_hash: str | None, client: str | None) -> dict[str, int]:
    """A name's tries are counted against its password, so a new password lifts the lock."""
    return {
        digest("address", client): TRIES_FOR_ADDRESS,
        digest("name", name, password_hash): TRIES_FOR_NAME,
        digest("pair", name, password_hash, client): TRIES_FOR_PAIR,
    }
