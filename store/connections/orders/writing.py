"""Telling the connected shop, once each, that an order is paid, canceled or refunded here."""

from dataclasses import dataclass

from sqlalchemy import Connection

from store.connections.errors import ShopFailed
from store.connections.interface import OrderWriter
from store.connections.orders.following import FOLLOW, Following, our_id_for
from store.db import jobs
from store.db.database import Database
from store.db.jobs import GiveUp, Job
from store.ids import reference
from store.orders.events import Paid, RefundEnded
from store.orders.model import Order
from store.orders.outbox import announcement_in
from store.orders.service import Orders
from store.payments import repository as attempts

# The shop goes on with a write after we have stopped waiting, and two at once would both count.
SETTLING_SECONDS = 120


@dataclass(frozen=True)
class Writing:
    db: Database
    writer: OrderWriter
    orders: Orders
    following: Following

    async def tell(self, job: Job) -> float | None:
        """One event of one order. Its jobs take turns, so no two writes to it ever overlap."""
        announcement = announcement_in(job)
        if seconds := await self.orders.seconds_until_turn(job, announcement):
            return seconds
        order, event = announcement.order, announcement.event
        attempt = await self.db.read(attempts.get, order.attempt_id)
        try:
            if isinstance(event, Paid):
                await self.writer.mark_paid(attempt)
                await self.db.write(self._follow, order)
            elif isinstance(event, RefundEnded):
                await self._record_refund(order, event)
            else:
                await self.writer.cancel(attempt)
        except ShopFailed as error:
            error.seconds = SETTLING_SECONDS
            raise
        return None

    def _follow(self, connection: Connection, order: Order) -> None:
        jobs.add(connection, FOLLOW, order.id, self.orders.clock())

    async def _record_refund(self, order: Order, refund: RefundEnded) -> None:
        order, theirs = await self.following.refresh(order.id)
        if theirs is None:
            raise GiveUp(
                "The order is no longer in your shop, so its refund is recorded only here."
            )
        name = reference(refund.id)
        if any(name == r.reference or refund.id == our_id_for(order, r.id) for r in theirs.refunds):
            return
        # Staff may have recorded it there themselves.
        missing = order.refunded - sum(recorded.amount for recorded in theirs.refunds)
        if (amount := min(refund.amount, missing)) > 0:
            await self.writer.record_refund(theirs, amount, name)
