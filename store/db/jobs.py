"""Work that must happen even if this process dies: rows in one leased table.

A job is added in the transaction that makes it necessary. It runs at least once, on any
worker, so every handler must be safe to repeat.
"""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import Connection, Executable, bindparam, delete, exists, func, select, text, update

from store.db.database import Database
from store.db.tables import jobs
from store.ids import new_id, reference

log = logging.getLogger(__name__)

LEASE_SECONDS = 30
MAX_BACKOFF_SECONDS = 3600
MAX_FAILURES = 80  # About three days of trying.
AT_ONCE = 16  # In each lane of each kind, so that a slow one cannot starve another.
AT_ONCE_IN_ALL_LANES = 160
STALLED_SECONDS = 60
MOST_TROUBLES = 50  # Of each kind, so that a flood of one cannot hide another.


@dataclass(frozen=True, slots=True)
class Job:
    kind: str
    key: str
    payload: str
    failures: int
    lease: str | None
    due_at: float | None
    last_error: str | None
    lane: str

    @property
    def is_dead(self) -> bool:
        return self.due_at is None


# Returns the seconds until it should run again, or None when the work is done.
Handler = Callable[[Job], Awaitable[float | None]]


class TryLater(Exception):
    """An outside service failed. The message is shown to staff, so it holds no secrets."""

    # Set by a job that keeps its own schedule and ends by itself, in place of backoff.
    seconds: float | None = None


class GiveUp(Exception):
    """Trying again cannot help. The message is shown to staff."""


_ONE = (jobs.c.kind == bindparam("of_kind")) & (jobs.c.key == bindparam("of_key"))
_MINE = _ONE & (jobs.c.lease == bindparam("of_lease"))
_ADD = text(
    "INSERT INTO jobs (kind, key, due_at, failures, payload, lane)"
    " VALUES (:kind, :key, :due_at, 0, :payload, :lane) ON CONFLICT DO NOTHING"
)
_REPORT = text(
    "INSERT INTO jobs (kind, key, failures, last_error, payload)"
    " VALUES (:kind, :key, 1, :cause, '') ON CONFLICT (kind, key)"
    " DO UPDATE SET failures = jobs.failures + 1, last_error = :cause, due_at = NULL, lease = NULL"
)
_CHANGE, _CHANGE_MINE = update(jobs).where(_ONE), update(jobs).where(_MINE)
_REMOVE, _REMOVE_MINE = delete(jobs).where(_ONE), delete(jobs).where(_MINE)
_DUE = (
    select(jobs)
    .where(jobs.c.kind == bindparam("of_kind"), jobs.c.due_at <= bindparam("now"))
    .where(jobs.c.lane.not_in(bindparam("full", expanding=True)))
    .order_by(jobs.c.due_at)
    .limit(bindparam("most"))
    .with_for_update(skip_locked=True)
)
# An index finds those that have ever failed, so the rest of the table is never read.
_FAILED = select(jobs).where(jobs.c.failures.between(1, 2**31 - 1)).subquery()
_TROUBLED = select(_FAILED).where(_FAILED.c.due_at.is_(None) | (_FAILED.c.failures >= 3)).subquery()


def add(
    connection: Connection, kind: str, key: str, due_at: float, payload: str = "", lane: str = ""
) -> None:
    """Does nothing if the job is already there."""
    values = {"kind": kind, "key": key, "due_at": due_at, "payload": payload, "lane": lane}
    connection.execute(_ADD, values)


def report(connection: Connection, kind: str, key: str, cause: str) -> None:
    """Show staff a failure that happened outside any job. It runs only if they retry it."""
    connection.execute(_REPORT, {"kind": kind, "key": key, "cause": cause})


def reschedule(connection: Connection, kind: str, key: str, due_at: float) -> None:
    """A run in progress loses its lease, so it cannot undo this."""
    connection.execute(_CHANGE, {"of_kind": kind, "of_key": key, "due_at": due_at, "lease": None})


def hurry(connection: Connection, kind: str, key: str, due_at: float) -> None:
    """Bring a job forward, unless it is running."""
    idle = _CHANGE.where(jobs.c.lease.is_(None), jobs.c.due_at > bindparam("sooner"))
    connection.execute(idle, {"of_kind": kind, "of_key": key, "due_at": due_at, "sooner": due_at})


def revive(connection: Connection, kind: str, key: str, now: float) -> bool:
    """Try a failing or dead job again now. Returns whether there was one."""
    idle = _CHANGE.where(jobs.c.failures > 0, jobs.c.lease.is_(None))
    return bool(connection.execute(idle, {"of_kind": kind, "of_key": key, "due_at": now}).rowcount)


def remove(connection: Connection, kind: str, key: str) -> None:
    connection.execute(_REMOVE, {"of_kind": kind, "of_key": key})


def remove_about(connection: Connection, *keys: str) -> None:
    connection.execute(delete(jobs).where(jobs.c.key.in_(keys)))


def first_waiting(connection: Connection, kind: str, keys: Collection[str]) -> Job | None:
    """Of these jobs, the one due soonest that has not been given up on."""
    waiting = select(jobs).where(
        jobs.c.kind == kind, jobs.c.key.in_(keys), jobs.c.due_at.is_not(None)
    )
    row = connection.execute(waiting.order_by(jobs.c.due_at).limit(1)).mappings().first()
    return Job(**row) if row else None


def troubled(connection: Connection) -> list[Job]:
    """Jobs that are dead or keep failing, for staff: of each kind, those that failed most."""
    job = _TROUBLED.c
    place = func.row_number().over(partition_by=job.kind, order_by=(job.failures.desc(), job.key))
    ranked = select(_TROUBLED, place.label("place")).subquery()
    first = select(*(ranked.c[c.name] for c in jobs.c)).where(ranked.c.place <= MOST_TROUBLES)
    rows = connection.execute(first.order_by(ranked.c.kind, ranked.c.place))
    return [Job(**row) for row in rows.mappings()]


def count_troubled(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(_TROUBLED)) or 0


class _Room(Counter[str]):
    """How many jobs of one kind are running, by lane."""

    @property
    def full_lanes(self) -> list[str]:
        return [lane for lane, running in self.items() if running >= AT_ONCE]

    @property
    def free(self) -> int:
        if self[""]:  # A kind without lanes.
            return AT_ONCE - self[""]
        return min(AT_ONCE, AT_ONCE_IN_ALL_LANES - self.total())


class Worker:
    def __init__(self, db: Database, clock: Callable[[], float]) -> None:
        self.handlers: dict[str, Handler] = {}
        self._db, self._clock = db, clock
        self._running: dict[asyncio.Task[None], Job] = {}
        self._polled_at: float | None = None

    @property
    def is_stalled(self) -> bool:
        """It was started, but has not managed to look for work lately."""
        return self._polled_at is not None and time.monotonic() - self._polled_at > STALLED_SECONDS

    async def start_recurring(self, *kinds: str) -> None:
        """Give each kind that has a handler its one job, and remove the others'."""

        def write(connection: Connection) -> None:
            for kind in kinds:
                if kind in self.handlers:
                    add(connection, kind, kind, self._clock())
                    revive(connection, kind, kind, self._clock())
                else:
                    remove(connection, kind, kind)

        await self._db.write(write)

    async def troubled(self) -> list[Job]:
        # In a write transaction, so that a check of the jobs also proves that one can be had.
        return await self._db.write(troubled)

    async def run_due(self) -> None:
        """Work until nothing is due."""
        while await self._start_due() or self._running:
            await asyncio.wait(self._running)

    async def run_until(self, stopping: asyncio.Event, poll_seconds: float) -> None:
        self._polled_at = time.monotonic()
        while not stopping.is_set():
            try:
                await self._start_due()
                self._polled_at = time.monotonic()
            except Exception:
                log.exception("Could not claim jobs")
            stop = asyncio.ensure_future(stopping.wait())
            # A lane with no slot left may have a backlog, so look again as soon as one frees.
            rooms = self._rooms()
            busy = [
                task
                for task, job in self._running.items()
                if job.kind not in rooms or rooms[job.kind].total() >= AT_ONCE
            ]
            await asyncio.wait({stop, *busy}, timeout=poll_seconds, return_when="FIRST_COMPLETED")
            stop.cancel()
        # What is cut short here runs again when its lease ends.
        if self._running:
            await asyncio.wait(self._running, timeout=5)
        for task in self._running:
            task.cancel()

    def _rooms(self) -> dict[str, _Room]:
        """Of the kinds that can start another job."""
        rooms = defaultdict[str, _Room](_Room)
        for job in self._running.values():
            rooms[job.kind][job.lane] += 1
        return {kind: rooms[kind] for kind in self.handlers if rooms[kind].free > 0}

    async def _start_due(self) -> int:
        if not (rooms := self._rooms()):
            return 0
        # Passing over a full lane reads its whole backlog, which is too much for the event loop.
        is_long = any(room.full_lanes for room in rooms.values())
        read = self._db.read if is_long else self._db.glance
        write = self._db.write if is_long else self._db.jot
        # A read comes first, so that an idle worker never takes the write lock.
        if not (due := await read(_kinds_due, rooms, self._clock())):
            return 0
        claimed = await write(self._claim, {kind: rooms[kind] for kind in due})
        for job in claimed:
            task = asyncio.create_task(self._run(job))
            self._running[task] = job
            task.add_done_callback(self._running.pop)
        return len(claimed)

    def _claim(self, connection: Connection, rooms: Mapping[str, _Room]) -> list[Job]:
        now, lease = self._clock(), new_id("lease")
        claimed: list[Job] = []
        for kind, room in rooms.items():
            asked = {"now": now, "of_kind": kind, "most": room.free, "full": room.full_lanes}
            taken = Counter(room)
            for row in connection.execute(_DUE, asked).mappings():
                taken[row["lane"]] += 1
                if taken[row["lane"]] <= AT_ONCE:
                    claimed.append(Job(**{**row, "lease": lease}))
        if claimed:
            leased = {"lease": lease, "due_at": now + LEASE_SECONDS}
            connection.execute(_CHANGE, [_identity(job) | leased for job in claimed])
        return claimed

    async def _run(self, job: Job) -> None:
        work = asyncio.ensure_future(self._outcome(job))
        try:
            while not (await asyncio.wait([work], timeout=LEASE_SECONDS / 3))[0]:
                await self._db.write(_update, job, {"due_at": self._clock() + LEASE_SECONDS})
            # If a power cut brings a finished job back, it only runs once more.
            save = self._db.write if work.result() else self._db.jot
            await save(_update, job, work.result())
        except Exception:
            log.exception("Could not record a %s job; it will run again", job.kind)
        finally:
            work.cancel()

    async def _outcome(self, job: Job) -> dict[str, object] | None:
        """The job's new column values, or None to remove it."""
        try:
            delay = await self.handlers[job.kind](job)
        except Exception as error:
            is_expected = isinstance(error, TryLater | GiveUp)
            cause = str(error) if is_expected else f"Unexpected {type(error).__name__}"
            name = f"{job.kind} {reference(job.key)}"
            log.warning("Job %s failed: %s", name, cause, exc_info=not is_expected)
            failures = job.failures + 1
            is_dead = isinstance(error, GiveUp) or failures >= MAX_FAILURES
            due_at = None if is_dead else self._clock() + min(2**failures, MAX_BACKOFF_SECONDS)
            if isinstance(error, TryLater) and error.seconds is not None:
                due_at = self._clock() + error.seconds
            return {"due_at": due_at, "lease": None, "failures": failures, "last_error": cause}
        if delay is None:
            return None
        return {"due_at": self._clock() + delay, "lease": None, "failures": 0, "last_error": None}


def _kinds_due(connection: Connection, rooms: Mapping[str, _Room], now: float) -> list[str]:
    probes = _probes(*((kind, *room.full_lanes) for kind, room in rooms.items()))
    answers = connection.execute(probes, {"now": now}).one()
    return [kind for kind, is_due in zip(rooms, answers, strict=True) if is_due]


@lru_cache
def _probes(*kinds: tuple[str, ...]) -> Executable:
    """Each kind is followed by the lanes to pass over."""
    is_due = jobs.c.due_at <= bindparam("now")
    return select(
        *(
            exists().where(jobs.c.kind == kind, is_due, *(jobs.c.lane != lane for lane in full))
            for kind, *full in kinds
        )
    )


def _identity(job: Job) -> dict[str, object]:
    return {"of_kind": job.kind, "of_key": job.key}


def _update(connection: Connection, job: Job, values: dict[str, object] | None) -> None:
    mine = _identity(job) | {"of_lease": job.lease}
    connection.execute(_CHANGE_MINE if values else _REMOVE_MINE, mine | (values or {}))
