"""Hold a file's rows on disk, so that scattered variants group while memory stays flat."""

import marshal
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from store.catalog.search.words import fold
from store.importing.entry import Entry
from store.importing.ids import fingerprint, slug, variant_id, variant_title
from store.importing.values import plain

_SCHEMA = """
    PRAGMA journal_mode=OFF;
    PRAGMA cache_size=-20000;
    CREATE TABLE entries (id TEXT, mark TEXT, product TEXT, competes, adrift, sku);
    CREATE TABLE contents (entry BLOB);
    CREATE TABLE previous (
        id TEXT PRIMARY KEY, mark TEXT, price, digest, stock, pool, product, sku,
        title TEXT COLLATE NOCASE
    ) WITHOUT ROWID;
    CREATE TABLE kept (id TEXT);
    CREATE TABLE seen (product TEXT PRIMARY KEY) WITHOUT ROWID;
"""
# When different variants claim one id, it stays with the one that had it. The others get their
# mark appended, and keep that longer id even after their rivals have gone.
_SETTLE_IDS = """
    UPDATE entries SET id = id || '~' || mark
    WHERE id || '~' || mark IN (SELECT id FROM previous)
    OR id IN (SELECT id FROM entries WHERE competes GROUP BY id HAVING min(mark) <> max(mark))
    AND NOT EXISTS (SELECT 1 FROM previous p WHERE p.id = entries.id AND p.mark = entries.mark)
"""
# An update may name a variant by its SKU or its title, if no other has that.
_MATCH_SKUS_AND_TITLES = """
    CREATE INDEX by_sku ON previous (sku);
    UPDATE entries SET id = (SELECT id FROM previous p WHERE p.sku = entries.sku)
    WHERE product IS NULL AND id NOT IN (SELECT id FROM previous)
    AND (SELECT count(*) FROM previous p WHERE p.sku = entries.sku) = 1;
    CREATE INDEX by_title ON previous (title);
    UPDATE entries SET id = coalesce((
        SELECT min(p.id) FROM contents c JOIN previous p ON p.title = known_as(c.entry)
        WHERE c.rowid = entries.rowid GROUP BY c.rowid HAVING count(*) = 1
    ), id) WHERE id NOT IN (SELECT id FROM previous);
"""
# A row of an update, or one that cannot say what its product is, stays with the one that it had.
_REJOIN_PRODUCTS = """
    UPDATE entries SET product = (SELECT product FROM previous p WHERE p.id = entries.id)
    WHERE (adrift OR ?) AND id IN (SELECT id FROM previous)
"""
_BY_PRODUCT = """
    SELECT coalesce(e.product, e.id), e.id, e.mark, price, digest, stock, pool, entry
    FROM entries e CROSS JOIN contents c ON c.rowid = e.rowid LEFT JOIN previous USING (id)
    ORDER BY 1, e.rowid
"""


class Staged(NamedTuple):
    entry: Entry
    id: str
    mark: str
    old_price: int | None  # None for a variant that is new.
    old_digest: int | None
    old_stock: int | None
    old_pool: str | None


class Scratch:
    def __init__(self) -> None:
        # With no name, SQLite uses a temporary file that vanishes even if the process is killed.
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)
        self._db.create_function("known_as", 1, _known_as, deterministic=True)

    def close(self) -> None:
        self._db.close()

    def add(self, entries: Sequence[Entry]) -> None:
        self._db.executemany(
            "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)",
            [
                (
                    e.id,
                    _mark(e),
                    e.group or None,
                    e.sells and not (e.skip or e.fault),
                    e.sells and bool(e.fault or not (e.group or e.title)),
                    None if e.group else e.sku or None,
                )
                for e in entries
            ],
        )
        self._db.executemany(
            "INSERT INTO contents VALUES (?)", [(marshal.dumps(tuple(e)),) for e in entries]
        )

    def add_previous(self, rows: Iterable[Sequence[Any]]) -> None:
        """Each live variant's id, mark, price, digest, stock, pool, product id, SKU and title."""
        self._db.executemany(
            "INSERT INTO previous VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", map(tuple, rows)
        )

    def by_product(self, is_update: bool) -> Iterator[tuple[str, Iterator[Staged]]]:
        self._db.execute(_SETTLE_IDS)
        if is_update:
            self._db.executescript(_MATCH_SKUS_AND_TITLES)
        self._db.execute(_REJOIN_PRODUCTS, [is_update])
        for product_id, rows in groupby(self._db.execute(_BY_PRODUCT), itemgetter(0)):
            yield product_id, (Staged(Entry._make(marshal.loads(r[-1])), *r[1:-1]) for r in rows)

    def keep(self, ids: Iterable[str]) -> None:
        self._db.executemany("INSERT INTO kept VALUES (?)", zip(ids))

    def is_new_product(self, product_id: str) -> bool:
        """True only the first time that it is asked about an id."""
        return bool(
            self._db.execute("INSERT OR IGNORE INTO seen VALUES (?)", [product_id]).rowcount
        )

    def retired(self, limit: int) -> list[str]:
        gone = "SELECT id FROM previous EXCEPT SELECT id FROM kept ORDER BY 1 LIMIT ?"
        return [name for (name,) in self._db.execute(gone, [limit])]


def _known_as(stored: bytes) -> str | None:
    """The title of a row that gives no id or SKU."""
    entry = Entry._make(marshal.loads(stored))
    if entry.sku or entry.leads or entry.id != variant_id(slug(entry.title), entry.options):
        return None
    return variant_title(plain(entry.title), [value for _, value in entry.options])


def _mark(entry: Entry) -> str:
    """What makes a row the variant it is. In a Shopify file only the first row has the title."""
    title = "" if entry.leads else plain(entry.title)
    values = [value for _, value in entry.options]
    return fingerprint(fold("\n".join([entry.group, title, *values])), 4)
