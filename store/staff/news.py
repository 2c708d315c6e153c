"""The recurring job that emails staff what is new. One email holds it all, so none can flood."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pydantic import TypeAdapter
from sqlalchemy import Connection, select

from store.aftersale.repository import orders_with_returns
from store.aftersale.returns import MOST_LISTED
from store.approvals.model import Verdict
from store.approvals.tables import tickets
from store.db import bookmarks, mail
from store.db.database import Database
from store.db.jobs import Job
from store.db.mail import MAIL, Mail
from store.orders.returns import ReturnState
from store.orders.tables import orders
from store.payments import repository as attempts
from store.payments.tables import attempts as attempts_table
from store.staff import attention

STAFF_NEWS = "staff_news"  # The job, its bookmark and its kind of email.
LOOK_SECONDS = 30
QUIET_SECONDS = 300  # After each email.
OVERLAP_SECONDS = 120  # An order can be committed a while after its time was taken.

Item = tuple[str, str]  # A topic, and a name without spaces.


@dataclass(frozen=True, slots=True)
class _Told:
    at: float
    items: frozenset[Item]


_JSON = TypeAdapter(_Told)


@dataclass(frozen=True)
class StaffNews:
    db: Database
    clock: Callable[[], float]
    tells_of_tests: bool
    tells_of_orders: bool

    async def run_job(self, job: Job) -> float:
        before, after = await self.db.read(self._look)
        if before and before.items == after.items:
            return LOOK_SECONDS
        return QUIET_SECONDS if await self.db.write(self._tell) else LOOK_SECONDS

    def _look(self, connection: Connection, lock: bool = False) -> tuple[_Told | None, _Told]:
        stored, now = bookmarks.get(connection, STAFF_NEWS, lock=lock), self.clock()
        told = _JSON.validate_json(stored) if stored else None
        since = (told.at if told else now) - OVERLAP_SECONDS
        return told, _Told(now, frozenset(self._items(connection, since, now)))

    def _tell(self, connection: Connection) -> bool:
        before, after = self._look(connection, lock=True)
        bookmarks.put(connection, STAFF_NEWS, _JSON.dump_json(after).decode())
        new = sorted(after.items - (before.items if before else frozenset()))
        if new:
            facts = {topic: " ".join(name for of, name in new if of == topic) for topic, _ in new}
            mail.queue(connection, Mail(STAFF_NEWS, facts), after.at)
        return bool(new)

    def _items(self, connection: Connection, since: float, now: float) -> Iterator[Item]:
        """All that staff should know of. What is listed twice running is told once."""
        if self.tells_of_orders:
            placed = select(orders.c.reference, orders.c.is_test).where(orders.c.created_at > since)
            for row in connection.execute(placed):
                if self.tells_of_tests or not row.is_test:
                    yield "orders", row.reference
        waiting = select(tickets.c.attempt_id).where(tickets.c.status == Verdict.PENDING.value)
        held = select(attempts_table.c.document).where(attempts_table.c.id.in_(waiting))
        for attempt in map(attempts.parse, connection.scalars(held)):
            if self.tells_of_tests or not attempt.is_test:
                yield "approvals", attempt.reference
        for order in orders_with_returns(connection, MOST_LISTED):
            for asked in order.returns if self.tells_of_tests or not order.is_test else ():
                if asked.state is ReturnState.REQUESTED:
                    yield "returns", f"{order.reference}/{asked.id}"
        for attempt in attention.payments(connection, now):
            yield "payments", attempt.reference
        for trouble in attention.troubles(connection):
            # News of an email to staff that failed would fail too, and be news in its turn.
            if trouble.kind != MAIL or trouble.about:
                yield "troubles", trouble.news_id
