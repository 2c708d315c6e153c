"""Reading and writing stored orders."""

from dataclasses import replace
from typing import Literal, get_args

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, delete, insert, literal, select, tuple_, update

from store.basket import Basket
from store.checkout.model import Record
from store.ids import REFERENCE
from store.orders.errors import NoOrder
from store.orders.model import Order, OrderSearch
from store.orders.tables import orders
from store.text import one_line

OrderKey = Literal["id", "token", "reference"]

_JSON = TypeAdapter(Order)
_INSERT = insert(orders)
_NEWEST_FIRST = (orders.c.created_at.desc(), orders.c.reference.desc())
_FIND = {
    by: select(orders.c.document).where(orders.c[by] == bindparam("key"))
    for by in get_args(OrderKey)
}
_LOCK = {by: statement.with_for_update() for by, statement in _FIND.items()}
_UPDATE = update(orders).where(orders.c.id == bindparam("key"))


def parse(document: str) -> Order:
    return _JSON.validate_json(document)


def get(connection: Connection, by: OrderKey, key: str, *, lock: bool = False) -> Order:
    if document := connection.scalar(
        (_LOCK if lock else _FIND)[by], {"key": key.replace("\0", "")}
    ):
        return parse(document)
    raise NoOrder


def as_corrected(connection: Connection, checkout: Record) -> Basket:
    """A checkout's basket, with the people and address that its order has now."""
    basket = checkout.basket
    if not checkout.order:
        return basket
    order = get(connection, "id", checkout.order.id)
    if order.is_pickup:  # Its address is the shop's.
        return replace(basket, buyer=order.buyer)
    if order.recipient != basket.recipient:
        basket = replace(basket, named_recipient=order.recipient)
    return replace(basket, buyer=order.buyer, address=order.delivery.address)


def find(
    connection: Connection, search: OrderSearch, most: int, after: Order | None = None
) -> list[Order]:
    """Newest first. `after` is the last order of the page before."""
    query = select(orders.c.reference).order_by(*_NEWEST_FIRST).limit(most)
    text = one_line("search", search.text)
    named = orders.c.reference == text.upper()
    if REFERENCE.fullmatch(text.upper()) and connection.scalar(query.where(named)):
        query = query.where(named)
    elif text:
        query = query.where(orders.c.buyer.contains(text.lower(), autoescape=True))
    if search.status:
        query = query.where(orders.c.status == search.status)
    if search.is_test is not None:
        query = query.where(orders.c.is_test == search.is_test)
    if after:
        last = tuple_(literal(after.created_at), literal(after.reference))
        query = query.where(tuple_(orders.c.created_at, orders.c.reference) < last)
    found = orders.c.reference.in_(connection.scalars(query).all())
    documents = select(orders.c.document).where(found).order_by(*_NEWEST_FIRST)
    return [parse(document) for document in connection.scalars(documents)]


def tidy_name(typed: str) -> str:
    """A reference or a connected shop's number, however people type it: "#k7m2q 9xd4a"."""
    letters = "".join(filter(str.isalnum, name := typed.upper()))
    return f"{letters[:5]}-{letters[5:]}" if len(letters) == 10 else name.removeprefix("#")


def with_outside_id(connection: Connection, outside_id: str) -> list[str]:
    return list(connection.scalars(select(orders.c.id).where(orders.c.outside_id == outside_id)))


def oldest_test_order(connection: Connection) -> Order | None:
    """Locked."""
    oldest = select(orders.c.id).where(orders.c.is_test).order_by(orders.c.created_at).limit(1)
    order_id = connection.scalar(oldest)
    return get(connection, "id", order_id, lock=True) if order_id else None


def add(connection: Connection, order: Order) -> None:
    identity = {
        "id": order.id,
        "reference": order.reference,
        "token": order.token,
        "checkout_id": order.checkout_id,
        "attempt_id": order.attempt_id,
        "is_test": order.is_test,
        "total": order.quote.total,
        "created_at": order.created_at,
    }
    connection.execute(_INSERT, identity | _changing(order))


def save(connection: Connection, order: Order) -> None:
    connection.execute(_UPDATE, {"key": order.id} | _changing(order))


def remove(connection: Connection, order_id: str) -> None:
    connection.execute(delete(orders).where(orders.c.id == order_id))


def _changing(order: Order) -> dict[str, object]:
    return {
        "status": order.status.value,
        "refunded": order.quote.total - order.refundable,
        "buyer": f"{order.buyer.name or order.recipient.name} {order.buyer.email}".lower(),
        "outside_id": order.outside_id,
        "outside_number": tidy_name(order.outside_number or order.outside_id or "") or None,
        "document": _JSON.dump_json(order).decode(),
    }
