"""Products by SKU, id or barcode: FTS5 on SQLite, tsvector on PostgreSQL.

A code names one product or a few, and a catalog has millions. These take them in faster than a
table would.
"""

from collections.abc import Iterable

from sqlalchemy import Connection, text

from store.catalog.search.words import code
from store.db.database import is_postgres


class CodeIndex:
    def __init__(self, name: str) -> None:
        self.name = name

    def find(self, conn: Connection, codes: Iterable[str]) -> list[int]:
        """A term has only letters and digits after its prefix, so none is read as an operator."""
        if not (terms := _terms(codes)):
            return []
        if is_postgres(conn):
            where, match = "terms @@ CAST(:match AS tsquery)", " | ".join(terms)
        else:
            where, match = f"{self.name} MATCH :match", " OR ".join(terms)
        return list(
            conn.scalars(text(f"SELECT rowid FROM {self.name} WHERE {where}"), {"match": match})
        )

    def add(self, conn: Connection, rows: Iterable[tuple[int, Iterable[str]]]) -> None:
        """Each row is a product's number and its codes."""
        values = "%s, CAST(%s AS tsvector)" if is_postgres(conn) else "?, ?"
        conn.exec_driver_sql(
            f"INSERT INTO {self.name} (rowid, terms) VALUES ({values})",
            [(number, " ".join(_terms(codes))) for number, codes in rows],
        )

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


def _terms(codes: Iterable[str]) -> list[str]:
    return [f"s_{plain}" for plain in dict.fromkeys(map(code, codes)) if plain]
