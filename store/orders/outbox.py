"""Recording an order's events. Its subscribers' jobs are added in the same transaction."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from pydantic import TypeAdapter
from sqlalchemy import Connection

from store.checkout.model import OrderKeys
from store.db import audit, jobs
from store.db.jobs import Job
from store.ids import digest, new_token
from store.orders import repository
from store.orders.events import OrderEvent, Paid, PaymentFailed, Placed
from store.orders.model import Order
from store.orders.subscribers import PLATFORM_WEBHOOK, Subscribers
from store.payments.model import Attempt


@dataclass(frozen=True, slots=True)
class Announcement:
    """A job's payload. It holds the order as it then was, so that every retry says the same."""

    number: int  # Rises with each event of one order.
    event: OrderEvent
    order: Order

    @property
    def id(self) -> str:
        return f"event_{digest(self.order.id, self.number)}"


_JSON = TypeAdapter(Announcement)


def announcement_in(job: Job) -> Announcement:
    return _JSON.validate_json(job.payload)


def job_keys(order_id: str, count: int) -> list[str]:
    """The keys of the jobs for an order's first `count` events."""
    return [f"{order_id}.{number}" if number else order_id for number in range(count)]


@dataclass(frozen=True)
class Outbox:
    subscribers: Subscribers
    clock: Callable[[], float]

    def place(self, connection: Connection, attempt: Attempt, owner: str) -> OrderKeys:
        purchase = attempt.purchase
        order = Order(
            id=attempt.order_id,
            token=new_token(),
            is_test=attempt.is_test,
            checkout_id=attempt.checkout_id,
            attempt_id=attempt.id,
            owner=owner,
            quote=purchase.quote,
            buyer=purchase.buyer,
            consent=purchase.basket.consent,
            recipient=purchase.recipient,
            delivery=purchase.delivery,
            note=purchase.note,
            language=purchase.language,
            events=(Placed(self.clock()),),
            outside_id=attempt.outside_id,
            subscriber=attempt.subscriber,
        )
        self.add(connection, order)
        return order.keys

    def add(self, connection: Connection, order: Order) -> None:
        repository.add(connection, order)
        self._announce(connection, order, 0)

    def record_capture(self, connection: Connection, order_id: str, is_paid: bool) -> None:
        order = repository.get(connection, "id", order_id, lock=True)
        self.record(connection, order, (Paid if is_paid else PaymentFailed)(self.clock()))

    def record(self, connection: Connection, order: Order, *events: OrderEvent) -> Order:
        """The caller holds the order's lock. Events that happen together are announced once."""
        changed = replace(order, events=(*order.events, *events))
        repository.save(connection, changed)
        self._announce(connection, changed, len(order.events))
        return changed

    def record_by(
        self,
        connection: Connection,
        order: Order,
        actor: str,
        *events: OrderEvent,
        **detail: object,
    ) -> Order:
        """Also says in the audit trail who did it."""
        audit.record(connection, events[0].at, actor, events[0].kind, order.reference, **detail)
        return self.record(connection, order, *events)

    def _announce(self, connection: Connection, order: Order, number: int) -> None:
        event = order.events[number]
        if kinds := [kind for kind, wants in self.subscribers.items() if wants(order, event)]:
            key = job_keys(order.id, number + 1)[-1]
            payload = _JSON.dump_json(Announcement(number, event, order)).decode()
            for kind in kinds:
                lane = digest(order.subscriber) if kind == PLATFORM_WEBHOOK else ""
                jobs.add(connection, kind, key, event.at, payload, lane)
