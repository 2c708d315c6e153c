"""Waiting for decisions. One task polls the database for all who wait."""

import asyncio
import logging
from collections.abc import Collection

from sqlalchemy import Connection, select

from store.checkout.model import Status
from store.db.database import Database
from store.payments.model import State
from store.payments.tables import attempts

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5

# A refusal is final only once the void is confirmed, and until then the checkout is paying.
UNSETTLED = (Status.IN_REVIEW, Status.PAYING)
_UNSETTLED_IDS = select(attempts.c.id).where(
    attempts.c.state.in_([State.IN_REVIEW.value, State.VOIDING.value])
)


class Watcher:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._waiters: dict[asyncio.Future[None], str] = {}
        self._polling: asyncio.Task[None] | None = None
        self._is_stopped = False

    async def wait(self, attempt_id: str, seconds: float) -> None:
        """Return when the payment has settled, the time is up or the shop is stopping."""
        if self._is_stopped:
            return
        settled = asyncio.get_running_loop().create_future()
        self._waiters[settled] = attempt_id
        if self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        try:
            await asyncio.wait([settled], timeout=seconds)
        finally:
            del self._waiters[settled]

    def stop(self) -> None:
        self._is_stopped = True
        for settled in self._waiters:
            settled.cancel()
        if self._polling:
            self._polling.cancel()

    async def _poll(self) -> None:
        while waiters := dict(self._waiters):
            try:
                unsettled = await self._db.read(_unsettled)
            except Exception:
                log.exception("Could not look for approval decisions")
            else:
                for settled, attempt_id in waiters.items():
                    if attempt_id not in unsettled and not settled.done():
                        settled.set_result(None)
            await asyncio.sleep(POLL_SECONDS)


def _unsettled(connection: Connection) -> Collection[str]:
    return set(connection.scalars(_UNSETTLED_IDS).all())
