"""How often each limited discount has been used. An open payment counts as a use."""

from sqlalchemy import Connection, select, text, update

from store.pricing.errors import QuoteChanged
from store.pricing.model import Quote
from store.pricing.tables import discount_uses

_ALL = select(discount_uses)
_TAKE = text(
    "INSERT INTO discount_uses (key, uses) VALUES (:key, 1) ON CONFLICT (key) DO UPDATE"
    " SET uses = discount_uses.uses + 1 WHERE discount_uses.uses < :most"
)


def counts(connection: Connection) -> dict[str, int]:
    return {row.key: row.uses for row in connection.execute(_ALL)}


def _limited(quote: Quote) -> list[tuple[str, int]]:
    # Sorted, so that two checkouts lock the same rows in the same order.
    return sorted((d.key, d.max_uses) for d in quote.discounts if d.max_uses is not None)


def take(connection: Connection, quote: Quote) -> None:
    for key, most in _limited(quote):
        if not connection.execute(_TAKE, {"key": key, "most": most}).rowcount:
            raise QuoteChanged


def give_back(connection: Connection, quote: Quote) -> None:
    for key, _ in _limited(quote):
        one_fewer = update(discount_uses).values(uses=discount_uses.c.uses - 1)
        connection.execute(one_fewer.where(discount_uses.c.key == key))
