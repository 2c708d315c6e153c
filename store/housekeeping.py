"""The recurring job that forgets old conversations, abandoned checkouts and stored replies."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection, delete, select

from store.aftersale.tables import allowance_uses, threads
from store.approvals.tables import tickets
from store.checkout.model import Status
from store.checkout.tables import carts, checkouts
from store.conversations.tables import a2a_tasks, conversations, day_of, guest_usage, turns
from store.db import idempotency
from store.db.database import Database
from store.db.jobs import Job
from store.db.tables import idempotency_keys, rate_limits
from store.payments.model import State
from store.payments.tables import attempts

HOUSEKEEPING = "housekeeping"
EVERY_SECONDS = 3600
BATCH = 200


@dataclass(frozen=True)
class Housekeeping:
    db: Database
    clock: Callable[[], float]

    async def run_job(self, job: Job, retention_days: float) -> float:
        before = self.clock() - retention_days * 86400
        for forget in (_forget_conversations, _forget_tasks, _forget_checkouts):
            while await self.db.write(forget, before):
                pass
        kept_since = self.clock() - idempotency.KEPT_SECONDS
        while await self.db.write(_forget_replies, kept_since):
            pass
        await self.db.write(_forget_carts, before)
        await self.db.write(_forget_guests, self.clock())
        await self.db.write(_forget_threads, before)
        return EVERY_SECONDS


def _forget_conversations(connection: Connection, before: float) -> int:
    idle = (conversations.c.updated_at < before) & (conversations.c.leased_until < before)
    ids = connection.scalars(
        select(conversations.c.id).where(idle).limit(BATCH).with_for_update()
    ).all()
    connection.execute(delete(turns).where(turns.c.conversation_id.in_(ids)))
    connection.execute(delete(conversations).where(conversations.c.id.in_(ids)))
    return len(ids)


def _forget_guests(connection: Connection, now: float) -> None:
    connection.execute(delete(guest_usage).where(guest_usage.c.day < day_of(now)))
    connection.execute(delete(allowance_uses).where(allowance_uses.c.expires_at < now))
    connection.execute(delete(rate_limits).where(rate_limits.c.full_at < now))


def _forget_threads(connection: Connection, before: float) -> None:
    """One that waits for an answer is kept."""
    connection.execute(delete(threads).where(~threads.c.is_waiting, threads.c.updated_at < before))


def _forget_tasks(connection: Connection, before: float) -> int:
    old = select(a2a_tasks.c.id).where(a2a_tasks.c.updated_at < before).limit(BATCH)
    return connection.execute(delete(a2a_tasks).where(a2a_tasks.c.id.in_(old))).rowcount


def _forget_replies(connection: Connection, before: float) -> int:
    keys = idempotency_keys
    old = select(keys.c.id).where(keys.c.created_at < before).limit(BATCH)
    return connection.execute(delete(keys).where(keys.c.id.in_(old))).rowcount


def _forget_carts(connection: Connection, before: float) -> None:
    """Those whose checkout is gone, or is old and kept only for its order."""
    recent = (checkouts.c.id == carts.c.checkout_id) & (checkouts.c.expires_at >= before)
    connection.execute(delete(carts).where(~select(checkouts.c.id).where(recent).exists()))


def _forget_checkouts(connection: Connection, before: float) -> int:
    """Those that never became an order, and have no payment open."""
    abandoned = checkouts.c.status.in_([Status.INCOMPLETE.value, Status.CANCELED.value])
    old = select(checkouts.c.id).where(abandoned, checkouts.c.expires_at < before)
    ids = connection.scalars(old.limit(BATCH).with_for_update()).all()
    closed = attempts.c.checkout_id.in_(ids) & (attempts.c.state == State.CLOSED.value)
    connection.execute(
        delete(tickets).where(tickets.c.attempt_id.in_(select(attempts.c.id).where(closed)))
    )
    connection.execute(delete(attempts).where(closed))
    connection.execute(delete(checkouts).where(checkouts.c.id.in_(ids)))
    return len(ids)
