"""Two jobs: one asks the provider what has changed, and one looks into each change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter
from sqlalchemy import Connection, func, select

from store.approvals.service import Approvals
from store.db import audit, bookmarks, jobs
from store.db.database import Database
from store.db.jobs import Job, TryLater
from store.following.books import Books, tell_staff
from store.orders import repository as orders
from store.payments import repository as attempts
from store.payments.model import (
    HOLD_LAPSED,
    NEWS_MISSED,
    OPEN,
    PAYMENT_TO_CHECK,
    Attempt,
    State,
)
from store.payments.provider import Funds
from store.payments.reports import REMEMBERED_SECONDS, Change, ReportedRefund, Reporting
from store.payments.settlement import Settlement
from store.payments.tables import attempts as attempts_table

ASK_PROVIDER, LOOK_INTO = "ask_provider", "provider_change"
EVERY_SECONDS = 60
OVERLAP_SECONDS = 600  # A change can be listed after a later one.
AT_ONCE_SECONDS = 10

_MISSED = "The shop did not ask for over 30 days. Check older refunds and disputes at the provider."
_LAPSED = "The order was waiting for approval. It is closed, and the shopper is told."
_EXPECTED = {
    State.CAPTURED: (Funds.AUTHORIZED, Funds.CAPTURED),
    State.IN_REVIEW: (Funds.AUTHORIZED,),
    State.CLOSED: (Funds.CANCELED,),
    State.CAPTURE_FAILED: (Funds.CANCELED,),
}


@dataclass(frozen=True, slots=True)
class _Bookmark:
    looked_at: float
    newest: float  # By the provider's clock.
    seen: frozenset[str] = frozenset()  # The changes within the overlap.


_BOOKMARK, _CHANGE = TypeAdapter(_Bookmark), TypeAdapter(Change)


@dataclass(frozen=True)
class ProviderWatch:
    db: Database
    clock: Callable[[], float]
    reports: Reporting
    settlement: Settlement
    approvals: Approvals
    books: Books

    async def ask(self, job: Job) -> float:
        before = await self.db.read(self._bookmark)
        try:
            changes = await self.reports.changes(before.newest - OVERLAP_SECONDS)
        except TryLater as error:
            error.seconds = EVERY_SECONDS  # It must outlast any outage.
            raise
        await self.db.write(self._queue, before, changes)
        return EVERY_SECONDS

    async def look_into(self, job: Job) -> float | None:
        change = _CHANGE.validate_json(job.payload)
        attempt = await self.db.read(attempts.by_provider_id, change.payment_id)
        if change.funds:
            wait = await self._funds_changed(change, attempt)
            if wait or not change.released:
                return wait
            attempt = await self.db.read(attempts.by_provider_id, change.payment_id)
        if attempt and attempt.state in (*OPEN, State.ORDERED):
            return EVERY_SECONDS
        if attempt and attempt.state is State.CAPTURED:
            return await self._refunds_and_disputes(change, attempt)
        return None

    @property
    def _name(self) -> str:
        """Test keys and live keys see different changes."""
        return f"{ASK_PROVIDER}.{'test' if self.settlement.provider.is_test else 'live'}"

    def _bookmark(self, connection: Connection) -> _Bookmark:
        if stored := bookmarks.get(connection, self._name):
            return _BOOKMARK.validate_json(stored)
        ours = attempts_table.c.provider == self.settlement.provider.name
        first = connection.scalar(select(func.min(attempts_table.c.created_at)).where(ours))
        return _Bookmark(self.clock(), first or self.clock())

    def _queue(self, connection: Connection, before: _Bookmark, changes: Sequence[Change]) -> None:
        now = self.clock()
        if now - before.looked_at > REMEMBERED_SECONDS:
            jobs.report(connection, NEWS_MISSED, NEWS_MISSED, _MISSED)
        for change in changes:
            if change.id not in before.seen:
                jobs.add(connection, LOOK_INTO, change.id, now, _CHANGE.dump_json(change).decode())
        newest = max((change.at for change in changes), default=before.newest)
        seen = frozenset(c.id for c in changes if c.at >= newest - OVERLAP_SECONDS)
        bookmark = _BOOKMARK.dump_json(_Bookmark(now, newest, seen)).decode()
        bookmarks.put(connection, self._name, bookmark)

    async def _funds_changed(self, change: Change, attempt: Attempt | None) -> float | None:
        if attempt and change.funds in _EXPECTED.get(attempt.state, ()):
            return None
        if attempt and attempt.state not in _EXPECTED:
            return EVERY_SECONDS  # Its own job is asking the provider.
        funds = (await self.settlement.provider.look_up(change.payment_id)).funds
        if attempt and attempt.state is State.IN_REVIEW:
            if funds in (Funds.CANCELED, Funds.CAPTURED):
                await self._end_review(attempt, funds is Funds.CAPTURED)
        elif funds in (Funds.AUTHORIZED, Funds.CAPTURED):
            trail = await self.db.read(audit.trail, change.label)
            if any(entry.action == "test_order_cleared" for entry in trail):
                return None
            done = "held" if funds is Funds.AUTHORIZED else "taken"
            cause = f"Money was {done} for order {change.label}. Look up {change.payment_id}."
            await self._tell(PAYMENT_TO_CHECK, change.payment_id, cause)
        return None

    async def _end_review(self, attempt: Attempt, is_captured: bool) -> None:
        if not is_captured:
            await self._tell(HOLD_LAPSED, attempt.order_id, _LAPSED)
        await self.approvals.hold_ended(attempt, is_captured)

    async def _tell(self, kind: str, key: str, cause: str) -> None:
        await self.db.write(tell_staff, self.clock(), kind, key, cause)

    async def _refunds_and_disputes(self, change: Change, attempt: Attempt) -> float | None:
        # Read first, so that `agree` can tell if the provider's answer is older than the order.
        order = await self.db.read(orders.get, "id", attempt.order_id)
        refunds = _with_release(change, await self.reports.refunds_of(change.payment_id))
        disputes = await self.reports.disputes_of(change.payment_id)
        is_done = await self.db.write(self.books.agree, order, attempt, refunds, disputes)
        return None if is_done else EVERY_SECONDS


def _with_release(change: Change, refunds: Sequence[ReportedRefund]) -> Sequence[ReportedRefund]:
    """What a capture left is booked as a refund, which Stripe itself made before 2025-03-31."""
    is_listed = any(
        refund.amount == change.released and abs(refund.at - change.at) <= AT_ONCE_SECONDS
        for refund in refunds
    )
    if is_listed or not change.released:
        return refunds
    release = ReportedRefund(change.payment_id, change.at, change.released, "completed", None, True)
    return [release, *refunds]
