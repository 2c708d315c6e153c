"""Reading and writing stored checkouts.

Every change to a checkout, its attempt or its ticket locks the checkout first.
"""

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from store.checkout.errors import NoCheckout
from store.checkout.model import Access, OrderKeys, Record, Status
from store.checkout.tables import carts, checkouts
from store.db.database import is_postgres

_JSON = TypeAdapter(Record)

_FIND = {
    by: select(checkouts.c.document).where(checkouts.c[by] == bindparam("key"))
    for by in ("id", "token", "conversation")
}
_FIND["conversation"] = _FIND["conversation"].order_by(checkouts.c.sequence.desc()).limit(1)
_FIND["cart"] = (
    select(checkouts.c.document)
    .join(carts, carts.c.checkout_id == checkouts.c.id)
    .where(carts.c.id == bindparam("key"))
)
_LAST_COMPLETED = _FIND["conversation"].where(checkouts.c.status == Status.COMPLETED.value)
_LOCK = {by: statement.with_for_update() for by, statement in _FIND.items()}
_LOCK_CONVERSATION = select(func.pg_advisory_xact_lock(func.hashtextextended(bindparam("key"), 0)))
_LOCK_UNREAD = _LOCK["id"].with_only_columns(checkouts.c.id)
_OPENED_AT = select(checkouts.c.created_at).where(checkouts.c.id == bindparam("key"))
_INSERT = insert(checkouts)
_UPDATE = update(checkouts).where(checkouts.c.id == bindparam("key"))


def find(connection: Connection, access: Access, *, lock: bool = False) -> Record | None:
    """For a conversation, its latest checkout."""
    key = {"key": access.key.replace("\0", "")}
    if lock and access.by == "conversation" and is_postgres(connection):
        # There may be no row to lock yet, or a newer one on its way.
        connection.execute(_LOCK_CONVERSATION, key)
    document = connection.scalar((_LOCK if lock else _FIND)[access.by], key)
    record = _JSON.validate_json(document) if document else None
    return record if record and (access.by == "token" or record.owner == access.owner) else None


def last_order(connection: Connection, access: Access) -> OrderKeys | None:
    document = connection.scalar(_LAST_COMPLETED, {"key": access.key})
    record = _JSON.validate_json(document) if document else None
    return record.order if record and record.owner == access.owner else None


def get(connection: Connection, access: Access, *, lock: bool = False) -> Record:
    if record := find(connection, access, lock=lock):
        return record
    raise NoCheckout(access.by)


def by_id(connection: Connection, checkout_id: str, *, lock: bool = False) -> Record:
    """For the shop's own work, whoever owns the checkout."""
    found = connection.execute((_LOCK if lock else _FIND)["id"], {"key": checkout_id})
    return _JSON.validate_json(found.scalar_one())


def lock_unread(connection: Connection, checkout_id: str) -> None:
    """On SQLite, every write transaction already has the whole database to itself."""
    if is_postgres(connection):
        connection.execute(_LOCK_UNREAD, {"key": checkout_id})


def opened_at(connection: Connection, checkout_id: str) -> float:
    return float(connection.execute(_OPENED_AT, {"key": checkout_id}).scalar_one())


def add(connection: Connection, record: Record, now: float) -> None:
    identity = {
        "id": record.id,
        "token": record.token,
        "conversation": record.conversation,
        "sequence": record.sequence,
        "created_at": now,
    }
    connection.execute(_INSERT, identity | _changing(record))


def save(connection: Connection, record: Record) -> None:
    connection.execute(_UPDATE, {"key": record.id} | _changing(record))


def remove(connection: Connection, checkout_id: str) -> None:
    connection.execute(delete(checkouts).where(checkouts.c.id == checkout_id))


def _changing(record: Record) -> dict[str, object]:
    document = _JSON.dump_json(record).decode()
    return {"status": record.status.value, "expires_at": record.expires_at, "document": document}
