"""After the sale. Staff name an order by its reference, and every action is audited."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

from sqlalchemy import Connection

from store.checkout import repository as records
from store.db import audit, jobs
from store.db.database import Database
from store.db.idempotency import KeyReused
from store.db.jobs import Job
from store.ids import digest
from store.inventory import repository as stock
from store.inventory.model import Restocked
from store.orders import export, repository
from store.orders.corrections import corrected, details_of
from store.orders.errors import (
    BadTrackingLink,
    EmptyParcel,
    LineOutOfRange,
    ManagedThere,
    NoOrder,
    NotForPickup,
    NotPaid,
    OrderChanged,
    OrderClosed,
)
from store.orders.events import (
    Canceled,
    Delivered,
    Details,
    DetailsCorrected,
    Fulfilled,
    OrderEvent,
    PaidAnotherWay,
    Quantities,
    ReadyForPickup,
    RefundStarted,
    Tracking,
    TrackingCorrected,
)
from store.orders.model import Order, OrderSearch, OrderStatus
from store.orders.outbox import Announcement, Outbox, job_keys
from store.orders.refunds import Refunds, refund_id
from store.orders.subscribers import EMAIL
from store.payments import repository as attempts
from store.pricing import repository as discount_uses
from store.settings.model import Seller
from store.settings.rates import Rates
from store.text import one_line

EXPORT_BATCH = 200


@dataclass(frozen=True)
class Orders:
    """`seen` is the fingerprint of the order as a person was shown it, where one was."""

    db: Database
    clock: Callable[[], float]
    rates: Rates
    refunds: Refunds
    outbox: Outbox
    seller: Seller  # It always has a name: the shop's, if none is set.

    async def owned_by(self, owner: str, order_id: str) -> Order:
        order = await self.db.read(repository.get, "id", order_id)
        if order.owner != owner:
            raise NoOrder
        return order

    async def by_token(self, token: str) -> Order:
        return await self.db.glance(repository.get, "token", token)

    async def by_reference(self, reference: str) -> Order:
        return await self.db.read(repository.get, "reference", reference.upper())

    async def find(self, search: OrderSearch, most: int, after: Order | None = None) -> list[Order]:
        """Newest first. `after` is the last order of the page before."""
        return await self.db.read(repository.find, search, most, after)

    async def export(self, search: OrderSearch, staff: str) -> AsyncIterator[str]:
        """CSV, a batch at a time, so memory stays flat however many orders there are."""

        def batch(connection: Connection, after: Order | None) -> tuple[str, Order | None]:
            found = repository.find(connection, search, EXPORT_BATCH, after)
            last = found[-1] if len(found) == EXPORT_BATCH else None
            return export.rows(found, self.seller), last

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
        *,
        seen: str | None = None,
        request_key: str | None = None,
    ) -> Order:
        """Record one parcel, once for each key. With no `lines`, it holds all that is left."""
        tracking = checked_tracking(carrier, number, url)

        def write(connection: Connection) -> Order:
            order = _lock_own(connection, reference, seen)
            name = parcel_id(order, request_key)
            for event in order.events:
                if isinstance(event, Fulfilled) and event.id == name:
                    if event.tracking != tracking or lines not in (None, event.lines):
                        raise KeyReused
                    return order
            if not (order.can_ship or order.status is OrderStatus.UNPAID):
                raise OrderClosed(order.reference, order.status)
            if not order.is_paid:
                raise NotPaid(has_failed=order.is_unpaid)
            packed = order.unfulfilled if lines is None else within(lines, order.unfulfilled)
            if not packed:
                raise EmptyParcel
            shipped = Fulfilled(self.clock(), name, packed, tracking)
            return self.outbox.record_by(connection, order, staff, shipped)

        return await self.db.write(write)

    async def correct_tracking(
        self,
        reference: str,
        staff: str,
        parcel_id: str,
        carrier: str,
        number: str,
        url: str,
        *,
        seen: str | None = None,
    ) -> Order:
        tracking = checked_tracking(carrier, number, url)

        def write(connection: Connection) -> Order:
            order = _lock_own(connection, reference, seen)
            parcel = next((parcel for parcel in order.fulfilments if parcel.id == parcel_id), None)
            if parcel is None:
                raise OrderChanged(order.reference)
            if parcel.tracking == tracking:
                return order
            event = TrackingCorrected(self.clock(), parcel_id, tracking)
            return self.outbox.record_by(connection, order, staff, event)

        return await self.db.write(write)

    async def mark_delivered(self, reference: str, staff: str, parcel_id: str) -> Order:
        """A repeat changes nothing."""

        def write(connection: Connection) -> Order:
            order = lock_as_seen(connection, reference, None)
            if not any(parcel.id == parcel_id for parcel in order.fulfilments):
                raise OrderChanged(order.reference)
            if not any(parcel.id == parcel_id for parcel in order.on_their_way):
                return order
            delivered = Delivered(self.clock(), parcel_id)
            return self.outbox.record_by(connection, order, staff, delivered)

        return await self.db.write(write)

    async def mark_ready(
        self, reference: str, staff: str, message: str = "", *, seen: str | None = None
    ) -> Order:
        """Tell the buyer to come for it. `ship` records that they have."""
        message = one_line("note", message)

        def write(connection: Connection) -> Order:
            order = lock_as_seen(connection, reference, seen)
            if not order.is_pickup:
                raise NotForPickup
            if not order.can_ship:
                raise OrderClosed(order.reference, order.status)
            if not order.is_paid:
                raise NotPaid(has_failed=False)
            if order.pickup_notice and order.pickup_notice.message == message:
                return order
            ready = ReadyForPickup(self.clock(), message)
            return self.outbox.record_by(connection, order, staff, ready)

        return await self.db.write(write)

    async def correct_details(
        self, reference: str, staff: str, details: Details, *, seen: str | None = None
    ) -> Order:
        """Change the buyer, the recipient or the address. None of them follows another."""

        def write(connection: Connection) -> Order:
            before = _lock_own(connection, reference, seen)
            order = corrected(before, details, self.rates)
            now = details_of(order)
            was = {name: text for name, text in details_of(before).items() if text != now[name]}
            if not was:
                return order
            if "buyer.email" in was:
                # A confirmation that still waits would take the order's link to a stranger.
                for key in job_keys(order.id, len(order.events)):
                    jobs.remove(connection, EMAIL, key)
            event = DetailsCorrected(self.clock(), was)
            return self.outbox.record_by(connection, order, staff, event)

        return await self.db.write(write)

    async def mark_paid(
        self, reference: str, staff: str, how: str, *, seen: str | None = None
    ) -> Order:
        """Only once the capture has failed for good, or the buyer could pay twice."""
        how = one_line("note", how)

        def write(connection: Connection) -> Order:
            order = _lock_own(connection, reference, seen)
            if order.status is not OrderStatus.UNPAID:
                raise OrderClosed(order.reference, order.status)
            paid = PaidAnotherWay(self.clock(), how)
            return self.outbox.record_by(connection, order, staff, paid)

        return await self.db.write(write)

    async def cancel(
        self, reference: str, staff: str, reason: str = "", *, seen: str | None = None
    ) -> Order:
        """Put an unshipped order's stock back and refund whatever is left of its payment."""
        reason = one_line("reason", reason)

        def write(connection: Connection) -> Order:
            order, now = lock_as_seen(connection, reference, seen), self.clock()
            if order.paid_there:
                raise ManagedThere(order.reference)
            if not order.can_cancel:
                raise OrderClosed(order.reference, order.status)
            events: list[OrderEvent] = [Canceled(now, reason, _undo_sale(connection, order))]
            if order.refundable and not order.is_unpaid:
                name, by_hand = refund_id(order, "cancel"), order.is_paid_another_way
                started = RefundStarted(now, name, order.refundable, {}, reason, by_hand)
                self.refunds.queue(connection, order, started)
                events.append(started)
            order = self.outbox.record_by(connection, order, staff, *events)
            self.refunds.forget_replaced(connection, order)
            return order

        return await self.db.write(write)

    async def refund(
        self,
        reference: str,
        staff: str,
        amount: int,
        request_key: str,
        reason: str = "",
        lines: Quantities | None = None,
        *,
        is_paid_back: bool = False,
        seen: str | None = None,
    ) -> Order:
        """Start a refund, or record one that staff have paid. A repeated key adds no second one."""
        reason = one_line("reason", reason)

        def write(connection: Connection) -> Order:
            order = repository.get(connection, "reference", reference, lock=True)
            name = refund_id(order, request_key)
            if any(refund.id == name for refund in order.refunds):
                return order
            _require_as_seen(order, seen)
            if order.paid_there:
                raise ManagedThere(order.reference)
            goods = within(lines, order.unrefunded) if lines else {}
            by_hand = is_paid_back or order.is_paid_another_way
            started = RefundStarted(self.clock(), name, amount, goods, reason, by_hand)
            self.refunds.queue(connection, order, started)
            order = self.outbox.record_by(connection, order, staff, started, amount=amount)
            self.refunds.forget_replaced(connection, order)
            if is_paid_back:
                return self.refunds.paid_by_hand(connection, order, order.refunds[-1], staff)
            return order

        return await self.db.write(write)

    async def mark_paid_back(self, reference: str, staff: str, refund_name: str) -> Order:
        """Staff have paid a refund that was theirs to pay."""

        def write(connection: Connection) -> Order:
            order = repository.get(connection, "reference", reference, lock=True)
            for refund in order.refunds:
                if refund.id == refund_name and refund.awaits_staff:
                    return self.refunds.paid_by_hand(connection, order, refund, staff)
            raise OrderChanged(order.reference)

        return await self.db.write(write)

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


def parcel_id(order: Order, request_key: str | None) -> str:
    if request_key is None:
        return f"shipment_{len(order.fulfilments) + 1}"
    return f"shipment_{digest(order.id, request_key)}"


def lock_as_seen(connection: Connection, reference: str, seen: str | None) -> Order:
    order = repository.get(connection, "reference", reference, lock=True)
    _require_as_seen(order, seen)
    return order


def _lock_own(connection: Connection, reference: str, seen: str | None) -> Order:
    """For what a connected shop would never hear of."""
    order = lock_as_seen(connection, reference, seen)
    if order.outside_id:
        raise ManagedThere(order.reference)
    return order


def _require_as_seen(order: Order, seen: str | None) -> None:
    if seen not in (None, order.fingerprint):
        raise OrderChanged(order.reference)


def checked_tracking(carrier: str, number: str, url: str) -> Tracking:
    url = one_line("tracking_url", url)
    if url and not url.startswith(("https://", "http://")):
        raise BadTrackingLink
    return Tracking(one_line("carrier", carrier), one_line("tracking_number", number), url)


def within(lines: Quantities, left: Quantities) -> Quantities:
    for line_id, quantity in lines.items():
        if not 0 < quantity <= left.get(line_id, 0):
            raise LineOutOfRange(line_id, left.get(line_id, 0))
    return dict(lines)


def _undo_sale(connection: Connection, order: Order) -> Restocked | None:
    if order.outside_id:
        return None  # The connected shop restocks, and its figure follows.
    attempt = attempts.get(connection, order.attempt_id)
    restocked = stock.restock(connection, order.stock_taken(attempt.reserved), order.created_at)
    # Under the email that paid, since the order's may have been corrected.
    discount_uses.give_back(connection, order.quote, attempt.purchase.buyer.email)
    return restocked
