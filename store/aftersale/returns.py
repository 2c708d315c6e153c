"""Staff's side of a return: accept it, receive it, then refund it or send the replacement."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from store.aftersale import repository
from store.aftersale.changes import stock_of, units_of
from store.aftersale.errors import EmptyMessage, NothingChosen
from store.aftersale.inbox import message_text
from store.aftersale.shares import refund_for
from store.inventory import repository as stock
from store.money import Money
from store.orders.errors import OrderChanged, RefundOutOfRange
from store.orders.events import (
    OrderEvent,
    Quantities,
    RefundStarted,
    ReplacementSent,
    ReturnDecided,
    ReturnReceived,
    ReturnRefunded,
)
from store.orders.model import Order
from store.orders.refunds import refund_id
from store.orders.returns import Return, ReturnState
from store.orders.service import Orders, checked_tracking, lock_as_seen, within

MOST_LISTED = 200

_UNRECEIVED = ReturnState.REQUESTED, ReturnState.ACCEPTED

_Step = Callable[[Connection, Order, Return], Sequence[OrderEvent]]


@dataclass(frozen=True, slots=True)
class OnReturn:
    """Who is acting on which return, and the fingerprint of the order that they saw."""

    reference: str
    return_id: str
    staff: str
    seen: str | None = None


@dataclass(frozen=True)
class Returns:
    orders: Orders

    async def open(self) -> list[Order]:
        """The orders with an open return. Those that wait for staff come first."""
        return await self.orders.db.read(repository.orders_with_returns, MOST_LISTED)

    def due(self, order: Order, asked: Return) -> int:
        return refund_for(order, asked.lines, self.orders.rates.total_step)

    async def accept(self, on: OnReturn, instructions: str) -> Order:
        if not (text := message_text(instructions)):
            raise EmptyMessage
        decided = ReturnDecided(self.orders.clock(), on.return_id, text, "return_accepted")
        return await self._step(on, (ReturnState.REQUESTED,), lambda *_: [decided])

    async def decline(self, on: OnReturn, why: str) -> Order:
        """Also for one that was accepted and never came."""
        if not (text := message_text(why)):
            raise EmptyMessage
        decided = ReturnDecided(self.orders.clock(), on.return_id, text, "return_declined")
        return await self._step(on, _UNRECEIVED, lambda *_: [decided])

    async def receive(self, on: OnReturn, arrived: Quantities, restocked: Quantities) -> Order:
        """What did not arrive leaves the return, and can be asked for again."""

        def step(connection: Connection, order: Order, asked: Return) -> list[OrderEvent]:
            if not (lines := within(arrived, asked.lines)):
                raise NothingChosen
            fit = within(restocked, lines)
            released = stock_of(connection, order, fit)
            stock.take_back(connection, released, order.created_at)
            return [ReturnReceived(self.orders.clock(), asked.id, lines, fit, released)]

        return await self._step(on, _UNRECEIVED, step)

    async def refund(self, on: OnReturn, amount: int | None = None) -> Order:
        """All that is due, or less, as for damage. An exchange can end this way too."""

        def step(connection: Connection, order: Order, asked: Return) -> list[OrderEvent]:
            now, due = self.orders.clock(), self.due(order, asked)
            paid, closed = due if amount is None else amount, ReturnRefunded(now, asked.id)
            if not 0 <= paid <= due:
                raise RefundOutOfRange(Money(due, order.quote.currency))
            if not paid:
                return [closed]
            name, by_hand = refund_id(order, asked.id), order.is_paid_another_way
            started = RefundStarted(
                now, name, paid, asked.lines, by_hand=by_hand, replaces_failed=False
            )
            self.orders.refunds.queue(connection, order, started)
            return [started, closed]

        return await self._step(on, (ReturnState.RECEIVED,), step)

    async def send_replacement(
        self, on: OnReturn, carrier: str = "", number: str = "", url: str = ""
    ) -> Order:
        """Its stock is taken only now, so that a parcel that never comes back holds none."""
        tracking = checked_tracking(carrier, number, url)

        def step(connection: Connection, order: Order, asked: Return) -> list[OrderEvent]:
            if not asked.replacements:
                raise OrderChanged(order.reference)
            taken = stock.hold(connection, units_of(asked.lines, asked.replacements))
            stock.sell(connection, taken)
            return [ReplacementSent(self.orders.clock(), asked.id, tracking, taken)]

        return await self._step(on, (ReturnState.RECEIVED,), step)

    async def _step(self, on: OnReturn, states: Sequence[ReturnState], step: _Step) -> Order:
        def write(connection: Connection) -> Order:
            order = lock_as_seen(connection, on.reference, on.seen)
            asked = next((r for r in order.returns if r.id == on.return_id), None)
            if asked is None or asked.state not in states:
                raise OrderChanged(order.reference)
            events = step(connection, order, asked)
            order = self.orders.outbox.record_by(connection, order, on.staff, *events)
            repository.list_returns_of(connection, order)
            return order

        return await self.orders.db.write(write)
