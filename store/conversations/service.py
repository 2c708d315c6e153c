"""Durable conversations: one turn at a time on any worker, each stored once with its reply."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from sqlalchemy import Connection

from store.checkout.model import Access
from store.conversations import presses, repository, search, transcript
from store.conversations.errors import Busy
from store.conversations.model import (
    Exchange,
    FinishedTurn,
    OpenTurn,
    Press,
    Shopper,
    Summary,
    TurnKey,
    Usage,
)
from store.conversations.transcript import Transcript
from store.conversations.wants import Demand, most_frequent
from store.db import audit
from store.db.database import Database
from store.ids import new_id, reference
from store.text import one_line

log = logging.getLogger(__name__)

# A dead worker's turn blocks its conversation this long. A live one keeps renewing.
LEASE_SECONDS = 9
PATIENCE_SECONDS = 60

_LAST_PRESS = "last_press_at"  # In the state: the latest press that a turn has been given.


class Conversations:
    def __init__(self, db: Database, clock: Callable[[], float]) -> None:
        self._db, self._clock = db, clock
        self._queues: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def open(
        self, turn: TurnKey, *, counts_calls: bool, guest: str | None = None
    ) -> AsyncIterator[OpenTurn]:
        """Hold the conversation. The turn is committed only on a clean exit.

        A `guest` has its own count of the day's model calls.
        """
        lease = new_id("lease")
        async with self._queues.setdefault((turn.owner, turn.conversation_id), asyncio.Lock()):
            opened = await self._wait_for_lease(turn, lease, counts_calls, guest)
            if opened.replay:
                yield opened
                return

            def renew(connection: Connection) -> None:
                repository.extend_lease(connection, turn, lease, self._clock() + LEASE_SECONDS)

            renewal = _Every(LEASE_SECONDS / 3, lambda: self._try_to_write(renew))
            try:
                yield opened
                assert opened.finished is not None
                await self._db.write(self._commit, turn, lease, opened.finished, guest)
            except Exception:
                await self._try_to_write(lambda db: repository.release(db, turn, lease))
                raise
            finally:
                renewal.stop()

    async def note_press(self, access: Access, key: str, press: Press) -> None:
        await self._db.write(presses.add, access, key, press)

    async def usage_today(self) -> Usage:
        return await self._db.read(repository.usage, self._clock())

    async def recent(self, most: int, skipped: int = 0, text: str = "") -> list[Summary]:
        return await self._db.read(search.find, one_line("search", text), most, skipped)

    async def wanted(self) -> list[Demand]:
        """What shoppers asked for in vain, the most frequent first."""
        return await self._db.read(most_frequent)

    async def shopper(self, conversation_id: str) -> Shopper:
        return (await self._db.read(search.shoppers, [conversation_id]))[conversation_id]

    async def transcript(self, conversation_id: str, owner: str) -> Transcript:
        return await self._db.read(transcript.read, conversation_id, owner, self._clock())

    async def exchanges(self, conversation_id: str) -> list[Exchange]:
        return await self._db.read(repository.exchanges, conversation_id)

    async def _try_to_write(self, change_lease: Callable[[Connection], object]) -> None:
        """If this fails, the lease runs out by itself."""
        try:
            await self._db.write(change_lease)
        except Exception:
            log.exception("Could not update a conversation's lease")

    async def _wait_for_lease(
        self, turn: TurnKey, lease: str, counts_calls: bool, guest: str | None
    ) -> OpenTurn:
        waited, pause = 0.0, 0.01
        while not (opened := await self._db.write(self._claim, turn, lease, counts_calls, guest)):
            if waited > PATIENCE_SECONDS:
                raise Busy
            await asyncio.sleep(pause)
            waited, pause = waited + pause, min(pause * 2, 0.25)
        return opened

    def _claim(
        self,
        connection: Connection,
        turn: TurnKey,
        lease: str,
        counts_calls: bool,
        guest: str | None,
    ) -> OpenTurn | None:
        now = self._clock()
        state = repository.claim(connection, turn, lease, now, now + LEASE_SECONDS)
        if reply := repository.earlier_reply(connection, turn):
            repository.release(connection, turn, lease)
            return OpenTurn(replay=reply)
        if state is None:
            return None
        pressed = presses.since(connection, turn.conversation_id, state.get(_LAST_PRESS, 0))
        return OpenTurn(
            state=state | {_LAST_PRESS: pressed[-1].at} if pressed else state,
            presses=pressed,
            calls_today=repository.usage(connection, now).calls if counts_calls else 0,
            guests_calls_today=repository.guests_calls(connection, guest, now) if guest else None,
        )

    def _commit(
        self,
        connection: Connection,
        turn: TurnKey,
        lease: str,
        finished: FinishedTurn,
        guest: str | None,
    ) -> None:
        now, state = self._clock(), json.dumps(finished.state)
        if not repository.release(connection, turn, lease, state=state, updated_at=now):
            raise Busy
        repository.add_turn(connection, turn, finished, now)
        if guest and finished.usage.calls:
            repository.count_guests_calls(connection, guest, finished.usage.calls, now)
        subject = reference(turn.conversation_id)
        for call in finished.tool_calls:
            audit.record(
                connection, now, turn.owner, "tool_call", subject, tool=call.tool, error=call.error
            )


class _Every:
    """Repeats some work. A timer rather than a task, since most turns end before it fires."""

    def __init__(self, seconds: float, work: Callable[[], Awaitable[None]]) -> None:
        self._seconds, self._work = seconds, work
        self._schedule()

    def stop(self) -> None:
        self._timer.cancel()

    def _schedule(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(self._seconds, self._fire)

    def _fire(self) -> None:
        self._running = asyncio.ensure_future(self._work())
        self._schedule()
