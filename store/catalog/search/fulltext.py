"""A full-text index of ready-made terms: FTS5 on SQLite, tsvector on PostgreSQL.

Neither database splits or stems anything, so both find the same rows.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, Integer, TextClause, column, table, text

from store.db.database import is_postgres


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: Sequence["Match"]


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: Sequence["Match"]


Match = str | AllOf | AnyOf


def render(match: Match, postgres: bool) -> str:
    """The value for the `match` parameter. Terms are quoted, so none is read as an operator."""
    if isinstance(match, str):
        quote = "'" if postgres else '"'
        return quote + match.replace(quote, quote * 2) + quote
    both, either = (" & ", " | ") if postgres else (" AND ", " OR ")
    joint = both if isinstance(match, AllOf) else either
    return f"({joint.join(render(part, postgres) for part in match.parts)})"


class FullTextIndex:
    def __init__(self, name: str) -> None:
        self.name = name
        self.table = table(name, column("rowid", Integer))

    def matches(self, postgres: bool) -> TextClause:
        if postgres:
            return text(f"{self.name}.terms @@ CAST(:match AS tsquery)")
        return text(f"{self.name} MATCH :match")

    def add(self, conn: Connection, rows: Iterable[tuple[int, str]]) -> None:
        """Each row is a number and its terms, separated by spaces."""
        values = "%s, CAST(%s AS tsvector)" if is_postgres(conn) else "?, ?"
        conn.exec_driver_sql(f"INSERT INTO {self.name} (rowid, terms) VALUES ({values})", [*rows])

    def clear(self, conn: Connection) -> None:
        if is_postgres(conn):
            conn.exec_driver_sql(f"TRUNCATE {self.name}")
        else:
            conn.exec_driver_sql(f"INSERT INTO {self.name} ({self.name}) VALUES ('delete-all')")

    def settle(self, conn: Connection) -> None:
        """Call after loading. PostgreSQL scans recent additions one by one until then."""
        if is_postgres(conn):
            conn.exec_driver_sql(f"SELECT gin_clean_pending_list('{self.name}_by_terms')")
            conn.exec_driver_sql(f"ANALYZE {self.name}")
