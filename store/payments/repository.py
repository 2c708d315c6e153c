"""Reading and writing stored attempts."""

from typing import Literal

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from store.db.database import is_postgres
from store.payments.model import OPEN, Attempt, State
from store.payments.tables import attempts

_JSON = TypeAdapter(Attempt)
_BY_ID = select(attempts.c.document).where(attempts.c.id == bindparam("key"))
_BY_REQUEST = select(attempts.c.document).where(attempts.c.request_key == bindparam("key"))
_INSERT = insert(attempts)
_UPDATE = update(attempts).where(attempts.c.id == bindparam("key"))
_HELD = select(func.sum(attempts.c.units)).where(
    attempts.c.client == bindparam("key"), attempts.c.state.in_([state.value for state in OPEN])
)
_MADE = select(func.count()).where(attempts.c.checkout_id == bindparam("key"))
# One that the provider never started saw no card, and one in review has a card that works.
_FRUITLESS_BY = {
    column: select(func.count()).where(
        attempts.c[column] == bindparam("key"),
        attempts.c.created_at > bindparam("since"),
        attempts.c.state != State.IN_REVIEW.value,
        (attempts.c.state != State.CLOSED.value) | attempts.c.provider_id.is_not(None),
    )
    for column in ("checkout_id", "client")
}
_LOCK_CLIENT = select(func.pg_advisory_xact_lock(func.hashtextextended(bindparam("key"), 1)))


def parse(document: str) -> Attempt:
    return _JSON.validate_json(document)


def get(connection: Connection, attempt_id: str) -> Attempt:
    return parse(connection.execute(_BY_ID, {"key": attempt_id}).scalar_one())


def for_request(connection: Connection, request_key: str) -> Attempt | None:
    document = connection.scalar(_BY_REQUEST, {"key": request_key})
    return parse(document) if document else None


def by_provider_id(connection: Connection, provider_id: str) -> Attempt | None:
    document = connection.scalar(
        select(attempts.c.document).where(attempts.c.provider_id == provider_id)
    )
    return parse(document) if document else None


def units_held_by(connection: Connection, client: str) -> int:
    return connection.scalar(_HELD, {"key": client}) or 0


def lock_client(connection: Connection, client: str) -> None:
    """So that payments begun at once are counted one after another."""
    if is_postgres(connection):
        connection.execute(_LOCK_CLIENT, {"key": client})


def count_for(connection: Connection, checkout_id: str) -> int:
    return connection.scalar(_MADE, {"key": checkout_id}) or 0


def fruitless(
    connection: Connection, by: Literal["checkout_id", "client"], key: str, since: float
) -> int:
    """Attempts that have led to no order, of a guest or of a checkout that is still open."""
    return connection.scalar(_FRUITLESS_BY[by], {"key": key, "since": since}) or 0


def add(connection: Connection, attempt: Attempt, request_key: str | None) -> None:
    identity = {
        "id": attempt.id,
        "checkout_id": attempt.checkout_id,
        "request_key": request_key,
        "provider": attempt.provider,
        "units": attempt.purchase.quote.units,
        "created_at": attempt.created_at,
    }
    connection.execute(_INSERT, identity | _changing(attempt))


def save(connection: Connection, attempt: Attempt) -> None:
    connection.execute(_UPDATE, {"key": attempt.id} | _changing(attempt))


def remove(connection: Connection, attempt_id: str) -> None:
    connection.execute(delete(attempts).where(attempts.c.id == attempt_id))


def _changing(attempt: Attempt) -> dict[str, object]:
    return {
        "state": attempt.state.value,
        "provider_id": attempt.provider_id,
        "client": attempt.client,
        "document": _JSON.dump_json(attempt).decode(),
    }
