"""Erasing what was found of a person. It holds locks, so it never searches the whole shop."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection, delete, select, update

from store.aftersale.tables import threads
from store.approvals.tables import tickets
from store.checkout import repository as records
from store.checkout.model import DeliveryMethod
from store.conversations.tables import a2a_tasks, conversations, turns
from store.customers import blanking
from store.customers.finding import Copies, Found
from store.customers.mentions import Mentions
from store.db import mail
from store.db.mail import MAIL
from store.db.tables import idempotency_keys, jobs
from store.errors import Conflict
from store.orders import outbox
from store.orders import repository as book
from store.orders.model import Order, RefundState
from store.orders.subscribers import EMAIL
from store.payments import repository as attempts
from store.payments.model import OPEN, State
from store.pricing import repository as discount_uses

_ANNOUNCEMENT = TypeAdapter(outbox.Announcement)


def unfinished(own: Found) -> Iterator[str]:
    """What still needs the person's details, in words for staff."""
    for attempt in own.attempts:
        if attempt.state in (*OPEN, State.ORDERED):
            yield f"The payment for order {attempt.reference} is still under way."
    for order in own.orders:
        if not order.is_test and (wait := _waits_for(order)):
            yield f"Order {order.reference} {wait}."


def erase(connection: Connection, person: Mentions, own: Found, others: Found) -> None:
    """Each record is read again under its lock, since it was found without one."""
    baskets = {record.id for record in (*own.checkouts, *others.checkouts)}
    for checkout_id in sorted(baskets | {attempt.checkout_id for attempt in own.attempts}):
        records.by_id(connection, checkout_id, lock=True)
    own, others = _as_they_stand(connection, own), _as_they_stand(connection, others)
    if reasons := " ".join(unfinished(own)):
        raise Conflict(f"Nothing was erased. {reasons}")
    for order in own.orders:
        _rewrite(connection, order, blanking.blank_order)
        keys = outbox.job_keys(order.id, len(order.events))
        connection.execute(delete(jobs).where(jobs.c.kind == EMAIL, jobs.c.key.in_(keys)))
    for order in others.orders:
        _rewrite(connection, order, partial(blanking.order_without, person))
    for record in own.checkouts:
        records.save(connection, blanking.blank_checkout(record))
    for record in others.checkouts:
        records.save(
            connection, replace(record, basket=blanking.basket_without(person, record.basket))
        )
    for attempt in own.attempts:
        attempts.save(connection, blanking.blank_attempt(attempt))
    for attempt in others.attempts:
        basket = blanking.basket_without(person, attempt.purchase.basket)
        purchase = replace(attempt.purchase, basket=basket)
        attempts.save(connection, replace(attempt, purchase=purchase))
    discount_uses.forget(connection, person.email)
    decided = tickets.c.attempt_id.in_([attempt.id for attempt in own.attempts])
    connection.execute(update(tickets).where(decided).values(reason=None, next_action=None))
    _forget_talk(connection, own.conversations | others.conversations)
    written = own.threads | others.threads
    connection.execute(delete(threads).where(threads.c.id.in_(written)))
    _forget_mail(connection, person, written | own.references)


def forget_copies(connection: Connection, copies: Copies) -> None:
    connection.execute(delete(idempotency_keys).where(idempotency_keys.c.id.in_(copies.replies)))
    connection.execute(delete(a2a_tasks).where(a2a_tasks.c.id.in_(copies.tasks)))


def _as_they_stand(connection: Connection, found: Found) -> Found:
    baskets = [records.by_id(connection, record.id) for record in found.checkouts]
    if [record.attempt_id for record in baskets] != [r.attempt_id for r in found.checkouts]:
        raise Conflict("Nothing was erased, as a payment has just begun or ended. Try again.")
    tries = [attempts.get(connection, attempt.id) for attempt in found.attempts]
    if tries != found.attempts:
        raise Conflict("Nothing was erased, as a payment has just moved on. Try again.")
    orders = [book.get(connection, "id", order.id, lock=True) for order in found.orders]
    return replace(found, orders=orders, checkouts=baskets)


def _waits_for(order: Order) -> str | None:
    if order.owed or any(refund.state is RefundState.PENDING for refund in order.refunds):
        return "has a refund that is not paid yet"
    if any(dispute.kind == "dispute_opened" for dispute in order.disputes):
        return "has an open dispute"
    if any(goods.is_open for goods in order.returns):
        return "has an open return"
    # A connected shop sends its orders from its own records.
    if order.can_ship and order.delivery.method is not DeliveryMethod.NONE and not order.outside_id:
        return "is still to be sent: ship, cancel or refund it first"
    return None


def _rewrite(connection: Connection, order: Order, change: Callable[[Order], Order]) -> None:
    """Webhooks that wait hold copies of the order. They are changed too, and still go out."""
    book.save(connection, change(order))
    its = jobs.c.key.in_(outbox.job_keys(order.id, len(order.events)))
    for job in connection.execute(select(jobs).where(its)).all():
        with suppress(ValidationError):  # Other jobs have the order's id as their key too.
            news = _ANNOUNCEMENT.validate_json(job.payload)
            [event] = change(replace(news.order, events=(news.event,))).events
            payload = _ANNOUNCEMENT.dump_json(replace(news, event=event, order=change(news.order)))
            one = update(jobs).where(jobs.c.kind == job.kind, jobs.c.key == job.key)
            connection.execute(one.values(payload=payload.decode()))


def _forget_talk(connection: Connection, ids: Collection[str]) -> None:
    connection.execute(delete(conversations).where(conversations.c.id.in_(ids)))
    connection.execute(delete(turns).where(turns.c.conversation_id.in_(ids)))


def _forget_mail(connection: Connection, person: Mentions, names: Collection[str]) -> None:
    keys = [
        key
        for key, letter in mail.unsent(connection).items()
        if letter.about in names
        or letter.facts.get("thread") in names
        or any(map(person.is_in, letter.facts.values()))
    ]
    connection.execute(delete(jobs).where(jobs.c.kind == MAIL, jobs.c.key.in_(keys)))
