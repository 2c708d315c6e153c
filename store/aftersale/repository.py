"""Reading and writing threads, the list of open returns, and allowances."""

from typing import Literal

from pydantic import TypeAdapter
from sqlalchemy import Connection, delete, func, insert, select, update

from store.aftersale.model import Thread
from store.aftersale.tables import allowance_uses, open_returns, threads
from store.orders import repository as book
from store.orders.model import Order
from store.orders.tables import orders
from store.payments.repository import lock_client

_JSON = TypeAdapter(Thread)


def thread(
    connection: Connection, by: Literal["id", "conversation_id"], key: str, *, lock: bool = False
) -> Thread | None:
    query = select(threads.c.document).where(threads.c[by] == key.replace("\0", ""))
    document = connection.scalar(query.with_for_update() if lock else query)
    return _JSON.validate_json(document) if document else None


def listed(connection: Connection, is_waiting: bool, most: int) -> list[Thread]:
    """Those that wait, longest first, or the latest of the others."""
    when = threads.c.updated_at
    query = select(threads.c.document).where(threads.c.is_waiting == is_waiting).limit(most)
    documents = connection.scalars(query.order_by(when if is_waiting else when.desc()))
    return [_JSON.validate_json(document) for document in documents]


def save(connection: Connection, talk: Thread) -> None:
    row = {
        "reference": talk.reference,
        "email": talk.email.lower(),
        "is_waiting": talk.is_waiting,
        "updated_at": talk.messages[-1].at,
        "document": _JSON.dump_json(talk).decode(),
    }
    if not connection.execute(update(threads).where(threads.c.id == talk.id), row).rowcount:
        identity = {"id": talk.id, "conversation_id": talk.conversation_id}
        connection.execute(insert(threads), row | identity)


def list_returns_of(connection: Connection, order: Order) -> None:
    connection.execute(delete(open_returns).where(open_returns.c.reference == order.reference))
    if still_open := [asked for asked in order.returns if asked.is_open]:
        awaits_staff = any(asked.awaits_staff for asked in still_open)
        row = {"reference": order.reference, "awaits_staff": awaits_staff}
        connection.execute(insert(open_returns), row | {"since": still_open[0].at})


def orders_with_returns(connection: Connection, most: int) -> list[Order]:
    query = select(orders.c.document).join(
        open_returns, open_returns.c.reference == orders.c.reference
    )
    query = query.order_by(open_returns.c.awaits_staff.desc(), open_returns.c.since).limit(most)
    return [book.parse(document) for document in connection.scalars(query)]


def count_waiting(connection: Connection) -> int:
    talks = select(func.count()).where(threads.c.is_waiting)
    returns = select(func.count()).where(
        open_returns.c.awaits_staff, open_returns.c.reference == orders.c.reference
    )
    return (connection.scalar(talks) or 0) + (connection.scalar(returns) or 0)


def has_room(connection: Connection, key: str, most: int, now: float) -> bool:
    """The key stays locked, so that requests made at once are counted one after another."""
    lock_client(connection, key)
    uses = select(func.count()).where(
        allowance_uses.c.key == key, allowance_uses.c.expires_at > now
    )
    return (connection.scalar(uses) or 0) < most


def use(connection: Connection, key: str, until: float) -> None:
    connection.execute(insert(allowance_uses), {"key": key, "expires_at": until})
