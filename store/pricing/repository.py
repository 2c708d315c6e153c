"""How often each limited discount has been used. An open payment counts as a use."""

from collections.abc import Collection

from sqlalchemy import Connection, bindparam, delete, select, text, update

from store.pricing.errors import QuoteChanged
from store.pricing.model import Quote, customer_key
from store.pricing.tables import discount_uses

_USES = select(discount_uses).where(discount_uses.c.key.in_(bindparam("keys", expanding=True)))
_TAKE = text(
    "INSERT INTO discount_uses (key, uses) VALUES (:key, 1) ON CONFLICT (key) DO UPDATE"
    " SET uses = discount_uses.uses + 1 WHERE discount_uses.uses < :most"
)


def counts(connection: Connection, keys: Collection[str]) -> dict[str, int]:
    return {row.key: row.uses for row in connection.execute(_USES, {"keys": list(keys)})}


def _limits(quote: Quote, email: str) -> dict[str, int]:
    limits = [(d.key, d.max_uses) for d in quote.discounts if d.max_uses is not None]
    limits += [(customer_key(email) + d.key, 1) for d in quote.discounts if d.once_per_customer]
    # Sorted, so that two checkouts lock the same rows in the same order.
    return dict(sorted(limits))


def take(connection: Connection, quote: Quote, email: str) -> None:
    for key, most in _limits(quote, email).items():
        if not connection.execute(_TAKE, {"key": key, "most": most}).rowcount:
            raise QuoteChanged


def give_back(connection: Connection, quote: Quote, email: str) -> None:
    _add(connection, quote, email, -1)


def has_room(connection: Connection, quote: Quote, email: str) -> bool:
    """Whether `take` would succeed. The rows stay locked."""
    for key, most in _limits(quote, email).items():
        row = connection.execute(_USES.with_for_update(), {"keys": [key]}).first()
        if row and row.uses >= most:
            return False
    return True


def take_again(connection: Connection, quote: Quote, email: str) -> None:
    """Undo `give_back`, whatever the limit."""
    _add(connection, quote, email, 1)


def forget(connection: Connection, email: str) -> None:
    theirs = discount_uses.c.key.startswith(customer_key(email))
    connection.execute(delete(discount_uses).where(theirs))


def _add(connection: Connection, quote: Quote, email: str, uses: int) -> None:
    for key in _limits(quote, email):
        change = update(discount_uses).values(uses=discount_uses.c.uses + uses)
        connection.execute(change.where(discount_uses.c.key == key))
