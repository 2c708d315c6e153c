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
    _add(connection, quote, -1)


def has_room(connection: Connection, quote: Quote) -> bool:
    """Whether `take` would succeed. The rows stay locked."""
    limits = dict(_limited(quote))
    rows = _ALL.where(discount_uses.c.key.in_(limits)).order_by(discount_uses.c.key)
    return all(uses < limits[key] for key, uses in connection.execute(rows.with_for_update()).all())


def take_again(connection: Connection, quote: Quote) -> None:
    """Undo `give_back`, whatever the limit."""
    _add(connection, quote, 1)


def _add(connection: Connection, quote: Quote, uses: int) -> None:
    for key, _ in _limited(quote):
        change = update(discount_uses).values(uses=discount_uses.c.uses + uses)
        connection.execute(change.where(discount_uses.c.key == key))
