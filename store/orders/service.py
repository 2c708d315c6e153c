"""After the sale. Staff name an order by its reference, and every action is audited."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from store.checkout import repository as records
from store.db import audit, jobs
from store.db.audit import Entry
from store.db.database import Database
from store.db.jobs import GiveUp, Job
from store.errors import PaymentRefused
from store.ids import digest
from store.inventory import repository as stock
from store.inventory.model import Restocked
from store.money import Money
from store.orders import export, repository
from store.orders.errors import (
    BadTrackingLink,
    LineOutOfRange,
    NoOrder,
    NotPaid,
    OrderClosed,
    RefundOutOfRange,
)
from store.orders.events import (
    Canceled,
    Fulfilled,
    OrderEvent,
    Quantities,
    RefundEnded,
    RefundStarted,
    Tracking,
)
from store.orders.model import Order, OrderSearch, OrderStatus, Refund, RefundState
from store.orders.outbox import Announcement, Outbox, job_keys
from store.payments import repository as attempts
from store.payments.settlement import Settlement
from store.pricing import repository as discount_uses
from store.text import one_line

REFUND = "refund"
EXPORT_BATCH = 200


@dataclass(frozen=True)
class Orders:
    db: Database
    clock: Callable[[], float]
    settlement: Settlement
    outbox: Outbox

    async def owned_by(self, owner: str, order_id: str) -> Order:
        order = await self.db.read(repository.get, "id", order_id)
        if order.owner != owner:
            raise NoOrder
        return order

    async def by_token(self, token: str) -> Order:
        return await self.db.read(repository.get, "token", token)

    async def by_reference(self, reference: str) -> Order:
        return await self.db.read(repository.get, "reference", reference.upper())

    async def find(self, search: OrderSearch, most: int, after: Order | None = None) -> list[Order]:
        """Newest first. `after` is the last order of the page before."""
        return await self.db.read(repository.find, search, most, after)

    async def trail(self, order: Order) -> list[Entry]:
        return await self.db.read(audit.trail, order.reference)

    async def export(self, search: OrderSearch, staff: str) -> AsyncIterator[str]:
        """CSV, a batch at a time, so memory stays flat however many orders there are."""

        def batch(connection: Connection, after: Order | None) -> tuple[str, Order | None]:
            found = repository.find(connection, search, EXPORT_BATCH, after)
            return export.rows(found), found[-1] if len(found) == EXPORT_BATCH else None

        rows, last = await self.db.read(batch, None)
        await self.db.write(
            lambda db: audit.record(db, self.clock(), staff, "orders_exported", "orders")
        )
        yield export.HEADING + rows
        while last:
            rows, last = await self.db.read(batch, last)
            yield rows

    async def ship(
        self,
        reference: str,
        staff: str,
        carrier: str = "",
        number: str = "",
        url: str = "",
        lines: Quantities | None = None,
    ) -> Order:
        """Record one parcel. With no `lines`, it holds all that is still to send."""
        tracking = Tracking(
            one_line("carrier", carrier),
            one_line("tracking_number", number),
            one_line("tracking_url", url),
        )
        if tracking.url and not tracking.url.startswith(("https://", "http://")):
            raise BadTrackingLink

        def write(connection: Connection) -> Order:
            order = repository.get(connection, "reference", reference, lock=True)
            if not (order.can_ship or order.status is OrderStatus.UNPAID):
                raise OrderClosed(order.reference, order.status)
            _require_paid(order)
            packed = _within(lines, order.unfulfilled) if lines else order.unfulfilled
            parcel_id = f"shipment_{len(order.fulfilments) + 1}"
            return self._record(
                connection, order, staff, Fulfilled(self.clock(), parcel_id, packed, tracking)
            )

        return await self.db.write(write)

    async def cancel(self, reference: str, staff: str, reason: str = "") -> Order:
        """Put an unshipped order's stock back and refund whatever is left of its payment."""
        reason = one_line("reason", reason)

        def write(connection: Connection) -> Order:
            order = repository.get(connection, "reference", reference, lock=True)
            if not order.can_cancel:
                raise OrderClosed(order.reference, order.status)
            events: list[OrderEvent] = [
                Canceled(self.clock(), reason, _undo_sale(connection, order))
            ]
            if order.refundable and not order.is_unpaid:
                events.append(
                    self._start_refund(connection, order, order.refundable, "cancel", reason, {})
                )
            return self._record(connection, order, staff, *events)

        return await self.db.write(write)

    async def refund(
        self,
        reference: str,
        staff: str,
        amount: int,
        request_key: str,
        reason: str = "",
        lines: Quantities | None = None,
    ) -> Order:
        """Start a refund, which a job carries out. A repeated key starts no second one."""
        reason = one_line("reason", reason)

        def write(connection: Connection) -> Order:
            order = repository.get(connection, "reference", reference, lock=True)
            if any(refund.id == _refund_id(order, request_key) for refund in order.refunds):
                return order
            goods = _within(lines, order.unrefunded) if lines else {}
            started = self._start_refund(connection, order, amount, request_key, reason, goods)
            return self._record(connection, order, staff, started, amount=amount)

        return await self.db.write(write)

    async def run_refund(self, job: Job) -> None:
        order = await self.db.read(repository.get, "id", job.payload)
        attempt = await self.db.read(attempts.get, order.attempt_id)
        refund = next(refund for refund in order.refunds if refund.id == job.key)
        if refund.state is not RefundState.PENDING:
            return
        assert attempt.provider_id is not None
        provider = self.settlement.provider_of(attempt)
        try:
            await provider.refund(
                attempt.provider_id, refund.amount, attempt.key(refund.id), job.failures
            )
        except PaymentRefused as error:
            await self.db.write(self._end_refund, order.id, refund, "refund_failed")
            raise GiveUp(f"The refund on order {order.reference} was refused: {error}") from None
        await self.db.write(self._end_refund, order.id, refund, "refund_completed")

    async def seconds_until_turn(self, job: Job, announcement: Announcement) -> float:
        """How long a subscriber's job must wait, so as not to overtake an older event."""
        if not (older := job_keys(announcement.order.id, announcement.number)):
            return 0
        waiting = await self.db.read(jobs.first_waiting, job.kind, older)
        if waiting is None or waiting.due_at is None:
            return 0
        return 1 if waiting.lease else max(waiting.due_at - self.clock(), 0) + 1

    async def clear_tests(self, staff: str) -> int:
        """Delete every test order and put its stock back. Returns how many there were."""

        def clear_one(connection: Connection) -> bool:
            if not (order := repository.oldest_test_order(connection)):
                return False
            if not order.cancellation:
                _undo_sale(connection, order)
            refund_ids = (refund.id for refund in order.refunds)
            announced = job_keys(order.id, len(order.events))
            jobs.remove_about(connection, order.attempt_id, *refund_ids, *announced)
            repository.remove(connection, order.id)
            attempts.remove(connection, order.attempt_id)
            records.remove(connection, order.checkout_id)
            audit.record(connection, self.clock(), staff, "test_order_cleared", order.reference)
            return True

        cleared = 0
        while await self.db.write(clear_one):
            cleared += 1
        return cleared

    def _start_refund(
        self,
        connection: Connection,
        order: Order,
        amount: int,
        request_key: str,
        reason: str,
        lines: Quantities,
    ) -> RefundStarted:
        _require_paid(order)
        if not 0 < amount <= order.refundable:
            raise RefundOutOfRange(Money(order.refundable, order.quote.currency))
        started = RefundStarted(self.clock(), _refund_id(order, request_key), amount, lines, reason)
        jobs.add(connection, REFUND, started.id, started.at, order.id)
        return started

    def _end_refund(
        self,
        connection: Connection,
        order_id: str,
        pending: Refund,
        kind: Literal["refund_completed", "refund_failed"],
    ) -> None:
        order = repository.get(connection, "id", order_id, lock=True)
        if pending in order.refunds:
            ended = RefundEnded(self.clock(), pending.id, pending.amount, kind)
            self._record(connection, order, audit.SHOP, ended, amount=ended.amount)

    def _record(
        self,
        connection: Connection,
        order: Order,
        actor: str,
        *events: OrderEvent,
        **detail: object,
    ) -> Order:
        audit.record(connection, self.clock(), actor, events[0].kind, order.reference, **detail)
        return self.outbox.record(connection, order, *events)


def _refund_id(order: Order, request_key: str) -> str:
    return f"refund_{digest(order.id, request_key)}"


def _require_paid(order: Order) -> None:
    if not order.is_paid:
        raise NotPaid(has_failed=order.is_unpaid)


def _within(lines: Quantities, left: Quantities) -> Quantities:
    for line_id, quantity in lines.items():
        if not 0 < quantity <= left.get(line_id, 0):
            raise LineOutOfRange(line_id, left.get(line_id, 0))
    return dict(lines)


def _undo_sale(connection: Connection, order: Order) -> Restocked:
    reserved = attempts.get(connection, order.attempt_id).reserved
    restocked = stock.restock(connection, reserved, order.created_at)
    discount_uses.give_back(connection, order.quote)
    return restocked
