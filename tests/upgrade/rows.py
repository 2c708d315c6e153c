"""A database's rows as JSON, and back. It knows nothing of what the rows mean."""

import json
from contextlib import contextmanager

from sqlalchemy import NullPool, create_engine, inspect, text

# A full-text table on SQLite keeps its index in other tables, which are copied instead.
_VIRTUAL = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE%'"
_SEQUENCES = "SELECT sequencename, last_value FROM pg_sequences WHERE last_value IS NOT NULL"


@contextmanager
def connected(url):
    engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool)
    with engine.begin() as connection:
        yield connection


def dump(connection, without=()):
    is_sqlite = connection.dialect.name == "sqlite"
    left_out = {*without, *(connection.scalars(text(_VIRTUAL)) if is_sqlite else ())}
    tables = {}
    for name in sorted(set(inspect(connection).get_table_names()) - left_out):
        found = connection.execute(text(f"SELECT * FROM {name}"))
        if rows := [list(map(_to_json, row)) for row in found]:
            tables[name] = [list(found.keys()), *rows]
    sequences = {} if is_sqlite else dict(connection.execute(text(_SEQUENCES)).all())
    return {"tables": tables, "sequences": sequences}


def load(connection, dumped):
    for name, (columns, *rows) in dumped["tables"].items():
        if connection.scalar(text(f"SELECT count(*) FROM {name}")):
            connection.execute(text(f"DELETE FROM {name}"))  # What the migration put there.
        names, values = ", ".join(f'"{c}"' for c in columns), ", ".join(f":{c}" for c in columns)
        connection.execute(
            text(f"INSERT INTO {name} ({names}) VALUES ({values})"),
            [dict(zip(columns, map(_from_json, row), strict=True)) for row in rows],
        )
    for name, last in dumped["sequences"].items():
        connection.execute(text("SELECT setval(:name, :last)"), {"name": name, "last": last})


def _to_json(value):
    """A stored document is nested, to save escaping it, if it can be written back exactly."""
    if isinstance(value, bytes):
        return {"hex": value.hex()}
    is_document = isinstance(value, str) and value.startswith('{"')
    if is_document and compact(json.loads(value)) == value:
        return {"json": json.loads(value)}
    return value


def _from_json(value):
    if not isinstance(value, dict):
        return value
    return bytes.fromhex(value["hex"]) if "hex" in value else compact(value["json"])


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
