"""Durable conversations: turns on any worker, each stored once with its reply.

Typed messages take turns, and so do actions, but an action never waits for a typed message.
Whichever ends second is handed what the other stored, and builds on it.
"""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from sqlalchemy import Connection

from store.checkout.model import Access
from store.conversations import presses, repository, search, transcript
from store.conversations.errors import Busy, MessageIdReused
from store.conversations.model import (
    Exchange,
    FinishedTurn,
    Lease,
    OpenTurn,
    Press,
    Shopper,
    Stored,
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
_SAVED_AS = "saved_as_version"  # Beside the state: the version that saving it made.


class Conversations:
    def __init__(self, db: Database, clock: Callable[[], float]) -> None:
        self._db, self._clock = db, clock
        self._queues: WeakValueDictionary[tuple[str, str, bool], asyncio.Lock] = (
            WeakValueDictionary()
        )

    @asynccontextmanager
    async def open(
        self, turn: TurnKey, *, is_action: bool, counts_calls: bool, guest: str | None = None
    ) -> AsyncIterator[OpenTurn]:
        """Hold the conversation for a turn, which `finish` commits."""
        lease = Lease(turn, f"{turn.key}:{new_id('lease')}", is_action, guest)
        queue = turn.owner, turn.conversation_id, is_action
        async with self._queues.setdefault(queue, asyncio.Lock()):
            opened = await self._wait_for_lease(lease, counts_calls)
            if opened.replay:
                yield opened
                return

            def renew(connection: Connection) -> None:
                repository.extend_lease(connection, lease, self._clock() + LEASE_SECONDS)

            renewal = _Every(LEASE_SECONDS / 3, lambda: self._try_to_write(renew))
            try:
                yield opened
            except Exception:
                await self._try_to_write(lambda db: repository.release(db, lease))
                raise
            finally:
                renewal.stop()

    async def finish(self, lease: Lease, version: int, finished: FinishedTurn) -> Stored | None:
        """Commit a turn that was built on `version`. If there is a later one, return it instead."""
        return await self._db.write(self._commit, lease, version, finished)

    async def changed_since(self, lease: Lease, version: int) -> Stored | None:
        def read(connection: Connection) -> Stored | None:
            latest, state = repository.latest(connection, lease)
            return None if latest == version else _stored(connection, lease, latest, state)

        return await self._db.glance(read)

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

    async def _wait_for_lease(self, lease: Lease, counts_calls: bool) -> OpenTurn:
        waited, pause = 0.0, 0.01
        while not (opened := await self._db.jot(self._claim, lease, counts_calls)):
            if waited > PATIENCE_SECONDS:
                raise Busy
            await asyncio.sleep(pause)
            waited, pause = waited + pause, min(pause * 2, 0.25)
        return opened

    def _claim(self, connection: Connection, lease: Lease, counts_calls: bool) -> OpenTurn | None:
        now, guest = self._clock(), lease.guest
        claimed = repository.claim(connection, lease, now, now + LEASE_SECONDS)
        if reply := repository.earlier_reply(connection, lease.turn):
            repository.release(connection, lease)
            return OpenTurn(lease, replay=reply)
        if claimed is None:
            return None
        version, state, other_lease = claimed
        if other_lease and other_lease.startswith(lease.turn.key):
            raise MessageIdReused  # One message cannot be both typed and an action.
        return OpenTurn(
            lease,
            stored=_stored(connection, lease, version, state, own_changes=lease.is_action),
            interrupts=lease.is_action and other_lease is not None,
            calls_today=repository.usage(connection, now).calls if counts_calls else 0,
            guests_calls_today=repository.guests_calls(connection, guest, now) if guest else None,
        )

    def _commit(
        self, connection: Connection, lease: Lease, version: int, finished: FinishedTurn
    ) -> Stored | None:
        now, turn, guest = self._clock(), lease.turn, lease.guest
        document = json.dumps({**finished.state, _SAVED_AS: version + 1})
        if not repository.store(connection, lease, version, document, now):
            return _stored(connection, lease, *repository.latest(connection, lease))
        repository.add_turn(connection, turn, finished, now)
        if guest and finished.usage.calls:
            repository.count_guests_calls(connection, guest, finished.usage.calls, now)
        subject = reference(turn.conversation_id)
        for call in finished.tool_calls:
            audit.record(
                connection, now, turn.owner, "tool_call", subject, tool=call.tool, error=call.error
            )
        return None


def _stored(
    connection: Connection, lease: Lease, version: int, document: str, own_changes: int = 0
) -> Stored:
    state = json.loads(document)
    if state.pop(_SAVED_AS, None) == version - own_changes:
        return Stored(version, state, ())  # Any press would have made another version.
    pressed = presses.since(connection, lease.turn.conversation_id, state.get(_LAST_PRESS, 0))
    return Stored(version, state | {_LAST_PRESS: pressed[-1].at} if pressed else state, pressed)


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
