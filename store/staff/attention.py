"""Payments and background work that a person should look at."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, Connection, exists, func, select

from store.aftersale.repository import count_waiting
from store.approvals.model import Verdict
from store.approvals.review import WATCH
from store.approvals.tables import tickets
from store.connections.orders.following import FOLLOW
from store.db import audit, jobs
from store.db.jobs import Job
from store.db.mail import MAIL, mail_in
from store.errors import Conflict, NotFound
from store.ids import reference
from store.importing.report import Skipped
from store.money import Money
from store.orders import repository as book
from store.orders.model import OrderStatus, Refund, RefundState
from store.orders.refunds import REFUND, job_name
from store.orders.subscribers import EMAIL, MERCHANT_WEBHOOK, OUTSIDE_ORDER, PLATFORM_WEBHOOK
from store.orders.tables import orders
from store.payments import repository as attempts
from store.payments.model import NOTICES, SETTLE, TAKING_PAYMENTS, Attempt, State
from store.payments.tables import attempts as attempts_table

LONG_UNKNOWN_SECONDS = 600
MOST = 50
FEED_ROWS = "feed_rows"
NAMED_ROWS = 10

_MESSAGES = (MAIL, EMAIL, MERCHANT_WEBHOOK, PLATFORM_WEBHOOK)
_MONEY = (OUTSIDE_ORDER, TAKING_PAYMENTS, *NOTICES, SETTLE, REFUND)


@dataclass(frozen=True, slots=True)
class Trouble:
    """A job as staff may see it. Its key and payload can be a shopper's keys, so they stay out."""

    id: str
    kind: str
    failures: int
    error: str
    due_at: float | None
    about: str = ""  # An order's reference. Empty for what is about the whole shop.
    is_ordered: bool = False  # Otherwise the reference has no order yet, or never will.
    amount: Money | None = None
    payment: State | None = None
    refund: Refund | None = None

    @property
    def news_id(self) -> str:
        """Differs once the shop has stopped trying, which staff should hear of too."""
        return self.id if self.due_at else f"{self.id}.stopped"

    @property
    def is_refused_refund(self) -> bool:
        return bool(self.refund and self.refund.state is RefundState.FAILED)

    @property
    def can_be_retried(self) -> bool:
        return not (self._is_only_news or (self.refund and self.refund.by_hand))

    @property
    def can_be_dismissed(self) -> bool:
        return self._is_only_news or (
            self.kind in (*_MESSAGES, OUTSIDE_ORDER) and self.due_at is None
        )

    @property
    def _is_only_news(self) -> bool:
        return self.is_refused_refund or self.kind in (*NOTICES, FEED_ROWS)


def payments(connection: Connection, now: float) -> list[Attempt]:
    query = select(attempts_table.c.document).where(_is_stuck(now))
    oldest = query.order_by(attempts_table.c.created_at).limit(MOST)
    return [attempts.parse(document) for document in connection.scalars(oldest)]


def troubles(connection: Connection) -> list[Trouble]:
    """Those about money come first."""
    listed = sorted(jobs.troubled(connection), key=lambda job: job.kind not in _MONEY)
    return [_trouble(connection, job) for job in listed]


def counts(connection: Connection, now: float) -> dict[str, int]:
    stuck = connection.scalar(select(func.count()).where(_is_stuck(now)))
    waiting = connection.scalar(
        select(func.count()).where(tickets.c.status == Verdict.PENDING.value)
    )
    return {
        "attention": (stuck or 0) + jobs.count_troubled(connection),
        "approvals": waiting or 0,
        "inbox": count_waiting(connection),
    }


def resolve(
    connection: Connection, trouble_id: str, staff: str, now: float, dismiss: bool
) -> Trouble:
    """Returns the trouble as it was."""
    job = next((job for job in jobs.troubled(connection) if job_name(job) == trouble_id), None)
    if job is None:
        raise NotFound("That no longer needs attention.")
    trouble = _trouble(connection, job)
    if not (trouble.can_be_dismissed if dismiss else trouble.can_be_retried):
        raise Conflict("That changed while the page was open, so nothing was done.")
    if dismiss:
        jobs.remove(connection, job.kind, job.key)
    elif not jobs.revive(connection, job.kind, job.key, now):
        raise Conflict("That is being tried right now. Look again in a moment.")
    action = "job_dismissed" if dismiss else "job_retried"
    audit.record(connection, now, staff, action, trouble.about, kind=job.kind, job=trouble_id)
    return trouble


def note_feed_rows(connection: Connection, skipped: Sequence[Skipped]) -> None:
    """Drafts and the like are left out, unless they were on sale until now."""
    rows = [f"Row {row.row}: {row.reason}" for row in skipped if not row.is_intended]
    if not rows:
        jobs.remove(connection, FEED_ROWS, FEED_ROWS)
        return
    more = [f"And {len(rows) - NAMED_ROWS:,} more."] if len(rows) > NAMED_ROWS else []
    jobs.report(connection, FEED_ROWS, FEED_ROWS, " ".join([*rows[:NAMED_ROWS], *more]))


def _is_stuck(now: float) -> ColumnElement[bool]:
    attempt = attempts_table.c
    is_unpaid = exists().where(
        orders.c.attempt_id == attempt.id, orders.c.status == OrderStatus.UNPAID.value
    )
    is_old = attempt.created_at < now - LONG_UNKNOWN_SECONDS
    has_failed = attempt.state == State.CAPTURE_FAILED.value
    return attempt.state.in_([State.CAPTURE_FAILED.value, State.UNKNOWN.value]) & (
        (has_failed & is_unpaid) | (~has_failed & is_old)
    )


def _trouble(connection: Connection, job: Job) -> Trouble:
    trouble = Trouble(job_name(job), job.kind, job.failures, job.last_error or "", job.due_at)
    if job.kind == MAIL:
        about = mail_in(job).about
        is_ordered = connection.scalar(select(exists().where(orders.c.reference == about)))
        return replace(trouble, about=about, is_ordered=bool(is_ordered))
    if job.kind in (*_MESSAGES, OUTSIDE_ORDER, FOLLOW):
        # The key of an email or webhook begins with its order's id.
        return replace(trouble, about=reference(job.key.partition(".")[0]), is_ordered=True)
    if job.kind in NOTICES and job.key.startswith("order_"):
        order_id = job.key.partition(".")[0]
        is_ordered = connection.scalar(select(exists().where(orders.c.id == order_id)))
        return replace(trouble, about=reference(order_id), is_ordered=bool(is_ordered))
    if job.kind in (SETTLE, WATCH):
        attempt = attempts.get(connection, job.key)
        quote = attempt.purchase.quote
        return replace(
            trouble,
            about=attempt.reference,
            is_ordered=attempt.state is State.ORDERED,
            amount=Money(quote.total, quote.currency),
            payment=attempt.state,
        )
    if job.kind == REFUND:
        order = book.get(connection, "id", job.payload)
        refund = next(refund for refund in order.refunds if refund.id == job.key)
        amount = Money(refund.owed or refund.amount, order.quote.currency)
        return replace(
            trouble, about=order.reference, is_ordered=True, amount=amount, refund=refund
        )
    return trouble
