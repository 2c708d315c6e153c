"""A busy shop's past, written straight to its tables since buying it all would take an hour."""

import json
from dataclasses import replace

from sqlalchemy import insert, select

from store.checkout.model import GUEST
from store.checkout.tables import checkouts
from store.conversations.tables import conversations, turns
from store.db import jobs
from store.orders import repository as book
from store.orders.events import Fulfilled, Paid, Placed, Tracking
from store.orders.model import Order
from store.orders.subscribers import EMAIL
from store.payments.tables import attempts
from store.shop import Shop

DAYS, BATCH = 29, 5000


def email_of(number: int) -> str:
    return f"shopper{number}@example.com"


def add_history(shop: Shop, order: Order, numbers: range) -> None:
    """Copies of one real order, each with a checkout, an attempt and a conversation.

    In one conversation of five, the shopper asked for something in vain.
    """
    now = shop.clock()
    for first in range(0, len(numbers), BATCH):
        rows = {table: [] for table in (checkouts, attempts, conversations, turns)}
        with shop.db.transaction() as connection:
            checkout, attempt = (
                connection.execute(select(table).where(table.c.id == key)).mappings().one()
                for table, key in ((checkouts, order.checkout_id), (attempts, order.attempt_id))
            )
            for n in numbers[first : first + BATCH]:
                key, at = f"copy_{n}", now - DAYS * 86400 * (1 - n / numbers.stop)
                book.add(connection, _copy(order, key, at, email_of(n)))
                own = {"id": key, "created_at": at}
                talk = {"owner": GUEST, "leased_until": 0, "updated_at": at, "state": "{}"}
                said = ("key", "conversation_id", "request_digest", "heard", "said")
                wants = None if n % 5 else json.dumps([["product", f"spice {n % 2000}"]])
                turn = {"at": at, "model_calls": 1, "tool_calls": "[]", "reply": "", "wants": wants}
                rows[checkouts].append({**checkout, **own, "token": key})
                rows[attempts].append({**attempt, **own, "checkout_id": key})
                rows[conversations].append(own | talk)
                rows[turns].append(dict.fromkeys(said, key) | turn)
            for table, batch in rows.items():
                connection.execute(insert(table), batch)
    if shop.db.is_postgres:
        # As autovacuum would have, had the orders come one by one.
        with shop.db.engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")


async def add_waiting(shop: Shop, numbers: range) -> None:
    """Each of these past orders gets a message for the inbox, and a failed email for Attention."""
    for n in numbers:
        order = await shop.orders.by_token(f"copy_{n}")
        await shop.aftersale.inbox.write_on_order(order, "When will it come?")
        await shop.db.write(jobs.report, EMAIL, order.id, "The mail server refused it.")


def _copy(order: Order, key: str, at: float, email: str) -> Order:
    shipped = Fulfilled(at, "shipment_1", order.unfulfilled, Tracking())
    return replace(
        order,
        **dict.fromkeys(("id", "token", "checkout_id", "attempt_id"), key),
        buyer=replace(order.buyer, email=email),
        events=(Placed(at), Paid(at), shipped),
    )
