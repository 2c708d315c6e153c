"""Finding conversations for staff, through the checkouts and orders that were made in them."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import JSON, ColumnElement, Connection, cast, func, or_, select, type_coerce

from store.addresses import Buyer
from store.checkout.tables import checkouts
from store.conversations.model import Shopper, Summary
from store.conversations.tables import conversations, turns
from store.db.database import is_postgres
from store.ids import reference
from store.orders.tables import orders


def find(connection: Connection, text: str, most: int, skipped: int) -> list[Summary]:
    """Latest first. `text` is an order's reference, or part of a name or an email address."""
    latest = select(*conversations.c["id", "owner", "updated_at"])
    if text:
        latest = latest.where(_matches(connection, text))
    page = latest.order_by(conversations.c.updated_at.desc()).limit(most).offset(skipped).subquery()
    its = turns.c.conversation_id == page.c.id
    query = select(
        page,
        select(func.count()).where(its).scalar_subquery(),
        select(turns.c.heard).where(its).order_by(turns.c.at).limit(1).scalar_subquery(),
    )
    rows = connection.execute(query.order_by(page.c.updated_at.desc())).all()
    known = shoppers(connection, [row.id for row in rows])
    return [
        Summary(id_, owner, at, count, first or "", known[id_])
        for id_, owner, at, count, first in rows
    ]


def shoppers(connection: Connection, ids: Collection[str]) -> dict[str, Shopper]:
    """By conversation: the details last given in it, and its orders."""
    query = select(checkouts.c.conversation, orders.c.id, *_buyer(connection))
    query = query.outerjoin(orders, orders.c.checkout_id == checkouts.c.id)
    query = query.where(checkouts.c.conversation.in_(ids)).order_by(checkouts.c.sequence)
    found: dict[str, Shopper] = defaultdict(Shopper)
    for conversation, order_id, *details in connection.execute(query):
        before = found[conversation]
        found[conversation] = Shopper(
            Buyer(*details) if any(details) else before.buyer,
            (*before.orders, reference(order_id)) if order_id else before.orders,
        )
    return found


def _matches(connection: Connection, text: str) -> ColumnElement[bool]:
    first_name, last_name, email = _buyer(connection)
    return (
        select(checkouts.c.id)
        .outerjoin(orders, orders.c.checkout_id == checkouts.c.id)
        .where(
            checkouts.c.conversation == conversations.c.id,
            or_(
                orders.c.reference == text.upper(),
                orders.c.buyer.contains(text.lower(), autoescape=True),
                (first_name + " " + last_name + " " + email).icontains(text, autoescape=True),
            ),
        )
        .exists()
    )


def _buyer(connection: Connection) -> list[ColumnElement[str]]:
    # SQLite reads text as JSON, and would turn a cast into a number.
    text = checkouts.c.document
    document = cast(text, JSON) if is_postgres(connection) else type_coerce(text, JSON)
    parts = ("first_name", "last_name", "email")
    return [document["basket", "buyer", part].as_string() for part in parts]
