"""Bringing what staff do in the connected shop back to our orders."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from store.addresses import Address, Recipient
from store.checkout import repository as records
from store.checkout.model import Purchase, Status
from store.connections import repository
from store.connections.errors import ShopFailed
from store.connections.interface import Remote
from store.connections.orders.model import OutsideOrder, Stage
from store.connections.sync import OVERLAP_SECONDS, POLL_SECONDS
from store.db import jobs
from store.db.database import Database
from store.db.jobs import Job
from store.ids import digest, new_token
from store.orders import repository as book
from store.orders.events import (
    Canceled,
    Fulfilled,
    Noted,
    OrderEvent,
    Paid,
    Placed,
    RefundEnded,
    RefundStarted,
    Tracking,
    TrackingCorrected,
)
from store.orders.model import Order
from store.orders.refunds import Refunds, refund_id

ORDER_POLL, FOLLOW = "order_sync", "follow_order"
# A note does not count as a change there, so a young order is also read now and then.
SOONEST_SECONDS, LATEST_SECONDS, FOLLOWED_SECONDS = 120, 12 * 3600, 14 * 86400


@dataclass(frozen=True)
class Following:
    db: Database
    remote: Remote
    refunds: Refunds

    async def poll(self, job: Job) -> float:
        try:
            await self._poll()
        except ShopFailed as error:
            error.seconds = POLL_SECONDS
            raise
        return POLL_SECONDS

    async def follow(self, job: Job) -> float | None:
        order, theirs = await self.refresh(job.key)
        age = self._now - order.created_at
        if theirs is None or age > FOLLOWED_SECONDS:
            return None
        return min(max(age / 4, SOONEST_SECONDS), LATEST_SECONDS)

    async def refresh(self, order_id: str) -> tuple[Order, OutsideOrder | None]:
        """Our order once it has caught up, and theirs if it is still there."""
        order = await self.db.read(book.get, "id", order_id)
        assert order.outside_id is not None
        theirs = await self._read(order.outside_id)
        if not (theirs and theirs.is_same_as(order)):
            return order, None
        return await self.db.write(self._catch_up, order_id, theirs), theirs

    @property
    def _now(self) -> float:
        return self.refunds.outbox.clock()

    async def _read(self, outside_id: str) -> OutsideOrder | None:
        return await self.remote.order(await self.db.read(repository.profile), outside_id)

    async def _poll(self) -> None:
        since, has_any = await self.db.read(repository.orders_to_follow)
        if has_any:
            changes = await self.remote.changed_orders(since)
            for outside_id, reference in changes.references.items():
                if ours := await self.db.read(book.with_outside_id, outside_id):
                    await self.db.write(self._follow_now, ours)
                if reference and await self.db.read(repository.handed_over, reference):
                    await self._adopt(outside_id, reference)
            since = changes.read_at - OVERLAP_SECONDS
        await self.db.write(repository.set_orders_since, since)

    def _follow_now(self, connection: Connection, order_ids: list[str]) -> None:
        for order_id in order_ids:
            jobs.add(connection, FOLLOW, order_id, self._now)
            jobs.reschedule(connection, FOLLOW, order_id, self._now)

    async def _adopt(self, outside_id: str, reference: str) -> None:
        theirs = await self._read(outside_id)
        if theirs and theirs.stage is Stage.PLACED:
            await self.db.write(self._place, theirs, reference)

    def _place(self, connection: Connection, theirs: OutsideOrder, reference: str) -> None:
        """Whoever paid may not be whoever holds the checkout, so their details stay there."""
        if not (checkout_id := repository.handed_over(connection, reference)):
            return
        record = records.by_id(connection, checkout_id, lock=True)
        if record.attempt_id or record.order:
            return
        repository.remove_hand_over(connection, reference)
        basket = replace(record.basket, address=Address(), named_recipient=Recipient())
        order = Order(
            id=f"order_{digest(record.token, theirs.id)}",
            token=new_token(),
            is_test=False,
            checkout_id=record.id,
            attempt_id=f"none_{reference}",
            owner=record.owner,
            quote=theirs.quote,
            buyer=basket.buyer,
            consent=basket.consent,
            language=basket.language,
            recipient=Recipient(),
            delivery=Purchase(basket, theirs.quote).delivery,
            events=(Placed(self._now),),
            outside_id=theirs.id,
            paid_there=True,
            subscriber=record.subscriber,
        )
        self.refunds.outbox.add(connection, order)
        done = replace(record, status=Status.COMPLETED, order=order.keys, outcome=None)
        records.save(connection, replace(done, basket=basket, frozen=theirs.quote))
        self._catch_up(connection, order.id, theirs)
        jobs.add(connection, FOLLOW, order.id, self._now + SOONEST_SECONDS)

    def _catch_up(self, connection: Connection, order_id: str, theirs: OutsideOrder) -> Order:
        order = book.get(connection, "id", order_id, lock=True)
        if order.outside_number != theirs.number:
            book.save(connection, order := replace(order, outside_number=theirs.number))
        # Until our own capture has ended, there is nothing to refund. Its job brings us back here.
        if not (order.is_paid or order.paid_there):
            return order
        while events := next(_news(order, theirs, self._now), None):
            for event in events:
                if isinstance(event, RefundStarted) and not order.paid_there:
                    self.refunds.queue(connection, order, event)
            order = self.refunds.outbox.record_by(connection, order, self.remote.name, *events)
        return order


def our_id_for(order: Order, outside_refund_id: str) -> str:
    return refund_id(order, f"outside:{outside_refund_id}")


def _news(order: Order, theirs: OutsideOrder, now: float) -> Iterator[tuple[OrderEvent, ...]]:
    """What our order lacks. Each group of events is recorded before the next is worked out."""
    if theirs.is_paid and not order.is_paid:
        yield (Paid(now),)
    if order.is_erased:  # The connected shop may still have what was erased here.
        untracked = (replace(p, tracking=Tracking(p.tracking.carrier)) for p in theirs.parcels)
        theirs = replace(theirs, parcels=tuple(untracked), notes=())
    known = {parcel.id: parcel for parcel in order.fulfilments}
    for parcel in theirs.parcels:
        left = order.unfulfilled
        asked = left if parcel.lines is None else parcel.lines
        lines = {line: min(count, left[line]) for line, count in asked.items() if line in left}
        if parcel.id not in known and lines and not order.cancellation:
            yield (Fulfilled(now, parcel.id, lines, parcel.tracking),)
        elif parcel.id in known and known[parcel.id].tracking != parcel.tracking:
            yield (TrackingCorrected(now, parcel.id, parcel.tracking),)
    noted = {note.id for note in order.notes}
    yield from ((Noted(now, *note),) for note in theirs.notes if note[0] not in noted)
    refunded = {refund.id for refund in order.refunds}
    for refund in theirs.refunds:
        name, amount = our_id_for(order, refund.id), min(refund.amount, order.refundable)
        if amount > 0 and name not in refunded and not refund.reference:
            started = RefundStarted(now, name, amount, {})
            ended = RefundEnded(now, name, amount, "refund_completed")
            yield (started, ended) if order.paid_there else (started,)
    if theirs.stage is Stage.CANCELED and not order.cancellation:
        rest = RefundStarted(now, refund_id(order, "cancel"), order.refundable, {})
        yield (Canceled(now), rest) if rest.amount and not order.paid_there else (Canceled(now),)
