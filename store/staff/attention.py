"""Payments and background work that a person should look at."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, exists, func, select

from store.approvals.model import Verdict
from store.approvals.tables import tickets
from store.db import audit, jobs
from store.db.jobs import Job
from store.errors import NotFound
from store.ids import digest, reference
from store.orders import repository as book
from store.orders.model import OrderStatus, RefundState
from store.orders.service import REFUND
from store.orders.subscribers import EMAIL, MERCHANT_WEBHOOK, PLATFORM_WEBHOOK
from store.orders.tables import orders
from store.payments import repository as attempts
from store.payments.model import SETTLE, TAKING_PAYMENTS, Attempt, State
from store.payments.tables import attempts as attempts_table

LONG_UNKNOWN_SECONDS = 600
MOST = 50

_MESSAGES = (EMAIL, MERCHANT_WEBHOOK, PLATFORM_WEBHOOK)
_MONEY = (TAKING_PAYMENTS, SETTLE, REFUND)


@dataclass(frozen=True, slots=True)
class Trouble:
    """A job as staff may see it. Its key and payload can be a shopper's keys, so they stay out."""

    id: str
    kind: str
    about: str
    failures: int
    error: str
    due_at: float | None
    refused_refund: int | None = None  # The amount. Running the job again cannot help.

    @property
    def can_be_dismissed(self) -> bool:
        return bool(self.refused_refund) or (self.kind in _MESSAGES and self.due_at is None)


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
    return {"attention": (stuck or 0) + jobs.count_troubled(connection), "approvals": waiting or 0}


def resolve(connection: Connection, trouble_id: str, staff: str, now: float, dismiss: bool) -> str:
    for job in jobs.troubled(connection):
        if _id_of(job) == trouble_id:
            trouble = _trouble(connection, job)
            if trouble.refused_refund or (dismiss and trouble.can_be_dismissed):
                jobs.remove(connection, job.kind, job.key)
                done = "dismissed"
            else:
                jobs.revive(connection, job.kind, job.key, now)
                done = "retried"
            audit.record(connection, now, staff, f"job_{done}", trouble.about, kind=job.kind)
            return done
    raise NotFound("That no longer needs attention.")


def _is_stuck(now: float) -> ColumnElement[bool]:
    attempt = attempts_table.c
    is_canceled = exists().where(
        orders.c.attempt_id == attempt.id, orders.c.status == OrderStatus.CANCELED.value
    )
    is_old = attempt.created_at < now - LONG_UNKNOWN_SECONDS
    return (
        attempt.state.in_([State.CAPTURE_FAILED.value, State.UNKNOWN.value])
        & ((attempt.state == State.CAPTURE_FAILED.value) | is_old)
        & ~is_canceled
    )


def _id_of(job: Job) -> str:
    return digest(job.kind, job.key)


def _trouble(connection: Connection, job: Job) -> Trouble:
    # The key of an email or webhook begins with its order's id.
    about, refused = reference(job.key.partition(".")[0]), None
    if job.key == job.kind:  # It is about the whole shop.
        about = ""
    elif job.kind == SETTLE:
        about = attempts.get(connection, job.key).reference
    elif job.kind == REFUND:
        order = book.get(connection, "id", job.payload)
        failed = (r for r in order.refunds if r.id == job.key and r.state is RefundState.FAILED)
        about, refused = order.reference, next((refund.amount for refund in failed), None)
    error = job.last_error or ""
    return Trouble(_id_of(job), job.kind, about, job.failures, error, job.due_at, refused)
