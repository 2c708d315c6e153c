"""Starting a refund, and the job that carries it out."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from store.db import audit, jobs
from store.db.database import Database
from store.db.jobs import GiveUp, Job
from store.errors import PaymentRefused
from store.ids import digest
from store.money import Money
from store.orders import repository
from store.orders.errors import Disputed, NotPaid, RefundOutOfRange, RefundTooFine
from store.orders.events import RefundEnded, RefundStarted
from store.orders.model import Order, Refund, RefundState
from store.orders.outbox import Outbox
from store.payments import repository as attempts
from store.payments.provider import StoredError, smallest_step
from store.payments.settlement import Settlement

REFUND = "refund"
# A request that met an error may still be carried out, and a new one would then pay twice.
SETTLED_SECONDS = 3600


def refund_id(order: Order, request_key: str) -> str:
    return f"refund_{digest(order.id, request_key)}"


@dataclass(frozen=True)
class Refunds:
    """Where there is a `connection`, the caller holds the order's lock."""

    db: Database
    settlement: Settlement
    outbox: Outbox

    def queue(self, connection: Connection, order: Order, started: RefundStarted) -> None:
        if not order.is_paid:
            raise NotPaid(has_failed=order.is_unpaid)
        if any(dispute.holds_the_money for dispute in order.disputes):
            raise Disputed
        if not 0 < started.amount <= order.refundable:
            raise RefundOutOfRange(Money(order.refundable, order.quote.currency))
        provider, currency = (
            attempts.get(connection, order.attempt_id).provider,
            order.quote.currency,
        )
        step = smallest_step(provider, currency)
        if started.amount % step and started.amount != order.refundable:
            raise RefundTooFine(Money(step, currency))
        jobs.add(connection, REFUND, started.id, started.at, order.id)

    def forget_replaced(self, connection: Connection, order: Order) -> None:
        """A failed refund that a later one replaces must stop asking staff to pay it."""
        for refund in order.refunds:
            if refund.state is RefundState.FAILED and not refund.owed:
                jobs.remove(connection, REFUND, refund.id)

    def paid_by_hand(
        self, connection: Connection, order: Order, refund: Refund, staff: str
    ) -> Order:
        jobs.remove(connection, REFUND, refund.id)
        ended = RefundEnded(self.outbox.clock(), refund.id, refund.amount, "refund_completed")
        return self.outbox.record_by(connection, order, staff, ended, amount=refund.amount)

    async def run_job(self, job: Job) -> None:
        order = await self.db.read(repository.get, "id", job.payload)
        refund = next(refund for refund in order.refunds if refund.id == job.key)
        if refund.state is not RefundState.PENDING:
            return
        if refund.by_hand:
            raise GiveUp(f"Order {order.reference} was paid another way, so staff must refund it.")
        attempt = await self.db.read(attempts.get, order.attempt_id)
        assert attempt.provider_id is not None
        provider = self.settlement.provider_of(attempt)
        errors = await self.db.read(_stored_errors, order, refund)
        request = sum(at < self.outbox.clock() - SETTLED_SECONDS for at in errors.values())
        try:
            await provider.refund(
                attempt.provider_id, refund.amount, attempt.key(refund.id), request
            )
        except StoredError:
            if request not in errors:
                await self.db.write(self._note_error, order, refund, request)
            raise
        except PaymentRefused as error:
            await self.db.write(self._end, order.id, refund, "refund_failed")
            raise GiveUp(f"The refund on order {order.reference} was refused: {error}") from None
        await self.db.write(self._end, order.id, refund, "refund_completed")

    def _note_error(
        self, connection: Connection, order: Order, refund: Refund, request: int
    ) -> None:
        detail = {"refund": refund.id, "request": request}
        now = self.outbox.clock()
        audit.record(connection, now, audit.SHOP, "refund_error", order.reference, **detail)

    def _end(
        self,
        connection: Connection,
        order_id: str,
        pending: Refund,
        kind: Literal["refund_completed", "refund_failed"],
    ) -> None:
        order = repository.get(connection, "id", order_id, lock=True)
        if pending in order.refunds:
            ended = RefundEnded(self.outbox.clock(), pending.id, pending.amount, kind)
            self.outbox.record_by(connection, order, audit.SHOP, ended, amount=ended.amount)


def job_name(job: Job) -> str:
    """For staff and the audit trail. A job's key can be a shopper's key."""
    return digest(job.kind, job.key)


def _stored_errors(connection: Connection, order: Order, refund: Refund) -> dict[int, float]:
    """When each request for this refund met one, by the request's number."""
    return {
        entry.detail["request"]: entry.at
        for entry in audit.trail(connection, order.reference)
        if entry.action == "refund_error" and entry.detail["refund"] == refund.id
    }
