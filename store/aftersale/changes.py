"""A shopper's own changes to an order: first shown as a plan, then made exactly as shown."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from store.aftersale import repository
from store.aftersale.inbox import Inbox
from store.aftersale.model import Change, Options, Plan, Request
from store.aftersale.rules import Rules
from store.catalog.repository import categories_of, products_by_id
from store.inventory import repository as stock
from store.inventory.model import Reserved
from store.orders.errors import OrderChanged
from store.orders.events import (
    Item,
    ItemsSwapped,
    LinesDropped,
    OrderEvent,
    Quantities,
    RefundStarted,
    ReturnRequested,
)
from store.orders.model import Order
from store.orders.refunds import refund_id
from store.orders.service import Orders, lock_as_seen
from store.payments import repository as attempts
from store.settings.model import OrderSettings

SHOPPER = "shopper"  # In the audit trail.


@dataclass(frozen=True)
class Changes:
    """The caller has shown that the order is theirs, by its token or by having placed it."""

    orders: Orders
    inbox: Inbox
    settings: OrderSettings
    is_connected: bool

    async def options(self, order: Order) -> Options:
        return (await self.orders.db.read(self._rules, order)).options()

    async def plan(self, order: Order, request: Request) -> Plan:
        return (await self.orders.db.read(self._rules, order)).plan(request)

    async def confirm(
        self, order: Order, request: Request, fingerprint: str, conversation_id: str | None = None
    ) -> tuple[Plan, Order]:
        """Carry out the plan with this fingerprint, or nothing."""
        plan, name, seen = await self.plan(order, request), order.reference, order.fingerprint
        if plan.fingerprint != fingerprint:
            raise OrderChanged(name)
        if plan.via_staff:
            await self.inbox.pass_on(plan, order, conversation_id)
        elif plan.change is Change.CANCEL:
            order = await self.orders.cancel(name, SHOPPER, plan.reason, seen=seen)
        elif plan.change is Change.ADDRESS:
            order = await self.orders.correct_details(name, SHOPPER, request.details, seen=seen)
        else:
            order = await self.orders.db.write(self._change_goods, plan, seen)
        return plan, order

    def _rules(self, connection: Connection, order: Order) -> Rules:
        now = self.orders.clock()
        ids = [line.variant_id for line in order.quote.lines]
        products, categories = products_by_id(connection, ids, now), categories_of(connection, ids)
        via_staff = self.is_connected or order.outside_id is not None
        return Rules(order, products, categories, self.settings, self.orders.rates, now, via_staff)

    def _change_goods(self, connection: Connection, plan: Plan, seen: str) -> Order:
        order = lock_as_seen(connection, plan.reference, seen)
        if plan.change is Change.DROP:
            return self._drop(connection, order, plan)
        if plan.change is Change.SWAP:
            return self._swap(connection, order, plan)
        name = f"return_{len(order.returns) + 1}"
        now = self.orders.clock()
        asked = ReturnRequested(now, name, plan.lines, plan.reason, plan.replacements)
        order = self.orders.outbox.record_by(connection, order, SHOPPER, asked)
        repository.list_returns_of(connection, order)
        return order

    def _drop(self, connection: Connection, order: Order, plan: Plan) -> Order:
        now, released = self.orders.clock(), stock_of(connection, order, plan.lines)
        stock.restock(connection, released, order.created_at)
        events: list[OrderEvent] = [LinesDropped(now, plan.lines, released)]
        if plan.refund:
            name = refund_id(order, plan.fingerprint)
            started = RefundStarted(
                now, name, plan.refund, plan.lines, by_hand=plan.by_hand, replaces_failed=False
            )
            self.orders.refunds.queue(connection, order, started)
            events.append(started)
        return self.orders.outbox.record_by(connection, order, SHOPPER, *events, amount=plan.refund)

    def _swap(self, connection: Connection, order: Order, plan: Plan) -> Order:
        new, released = plan.replacements, stock_of(connection, order, plan.lines)
        taken = stock.swap(connection, released, order.created_at, units_of(plan.lines, new))
        was, lines = {}, []
        for line in order.quote.lines:
            if item := new.get(line.id):
                was[line.id] = Item(line.variant_id, line.title, line.sku, line.image)
                line = replace(
                    line,
                    variant_id=item.variant_id,
                    title=item.title,
                    sku=item.sku,
                    image=item.image,
                )
            lines.append(line)
        order = replace(order, quote=replace(order.quote, lines=tuple(lines)))
        swapped = ItemsSwapped(self.orders.clock(), was, new, released, taken)
        return self.orders.outbox.record_by(connection, order, SHOPPER, swapped)


def units_of(lines: Quantities, items: Mapping[str, Item]) -> Counter[str]:
    """By variant id. Two lines can end up with the same one."""
    return Counter(items[key].variant_id for key, n in lines.items() for _ in range(n))


def stock_of(connection: Connection, order: Order, lines: Quantities) -> Reserved:
    """Only what the order really took, since an import can move a variant to another count."""
    chosen = [line for line in order.quote.lines if line.id in lines]
    levels = stock.stock_levels(connection, [line.variant_id for line in chosen])
    units = Counter[str]()
    for line in chosen:
        level = levels.get(line.variant_id)
        units[level.stock_id if level else line.variant_id] += lines[line.id]
    taken = order.stock_taken(attempts.get(connection, order.attempt_id).reserved)
    return dict(units & Counter(taken))
