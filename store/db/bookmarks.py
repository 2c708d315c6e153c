"""How far a recurring job has got, kept so that any worker can carry on from there."""

from sqlalchemy import Connection, select, text

from store.db.tables import bookmarks

_PUT = text(
    "INSERT INTO bookmarks (name, document) VALUES (:name, :document)"
    " ON CONFLICT (name) DO UPDATE SET document = :document"
)


def get(connection: Connection, name: str, *, lock: bool = False) -> str | None:
    query = select(bookmarks.c.document).where(bookmarks.c.name == name)
    document: str | None = connection.scalar(query.with_for_update() if lock else query)
    return document


def put(connection: Connection, name: str, document: str) -> None:
    connection.execute(_PUT, {"name": name, "document": document})
