"""Fill the idle slot in short transactions, then make it live in one."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, Table, delete, func, select, update

from store.catalog.indexing import IndexWriter, indexed_language
from store.catalog.pictures import PictureSites
from store.catalog.search.terms import ProductText, searched_text
from store.catalog.tables import (
    SLOT_SIZE,
    catalog,
    code_indexes,
    postings,
    products,
    variants,
    vocabularies,
)
from store.db.database import Database
from store.errors import Conflict
from store.importing.stored import Assembled, VariantRow
from store.inventory.model import Figures
from store.inventory.repository import adopt_new_figures

MAX_CATEGORIES = 200_000
TOP_CATEGORIES = 60
PRODUCTS_PER_DELETE = 2000

_PRODUCT_COLUMNS = [column.name for column in products.columns]
_VARIANT_COLUMNS = ["slot", "product_number", "position", "digest", *VariantRow._fields]


class IdleSlot:
    """Claimed by one import. A later import takes it over, so a killed one blocks nothing."""

    def __init__(self, db: Database, language: str | None = None) -> None:
        """With no `language`, it is that of the catalog on sale."""
        self._db = db
        self._token = uuid4().hex
        with db.transaction() as conn:
            claim = update(catalog).values(importer=self._token).returning(catalog.c.slot)
            self._slot: int = 1 - conn.execute(claim).scalar_one()
            language = language or indexed_language(conn) or "en"
        self._codes = code_indexes[self._slot]
        self._index = IndexWriter(self._transaction, self._slot, language)
        self._next_number = self._slot * SLOT_SIZE
        self._categories: Counter[tuple[str, ...]] = Counter()
        self._sites = PictureSites()

    def clear(self) -> None:
        first = self._slot * SLOT_SIZE
        with self._transaction() as conn:
            self._codes.clear(conn)
            conn.execute(delete(postings).where(postings.c.slot == self._slot))
            conn.execute(delete(vocabularies).where(vocabularies.c.slot == self._slot))
            in_slot = products.c.number.between(first, first + SLOT_SIZE - 1)
            last = conn.scalar(select(func.max(products.c.number)).where(in_slot))
        for low in range(first, first if last is None else last + 1, PRODUCTS_PER_DELETE):
            high, started = low + PRODUCTS_PER_DELETE - 1, time.monotonic()
            with self._transaction() as conn:
                conn.execute(delete(variants).where(variants.c.product_number.between(low, high)))
                conn.execute(delete(products).where(products.c.number.between(low, high)))
            if high < (last or 0) and not self._db.is_postgres:
                # SQLite has no queue for its write lock: without a pause, checkouts would starve.
                time.sleep(time.monotonic() - started)

    def add(self, batch: Sequence[tuple[Assembled, list[int]]]) -> None:
        """Take products with their variants' digests."""
        product_rows, variant_rows, code_rows = [], [], []
        for number, (product, digests) in enumerate(batch, self._next_number):
            own = product.variants
            title, brand, categories = product.title, product.brand, product.categories
            text = searched_text(product.description, product.attributes)
            self._index.add(number, ProductText(title, brand, categories, product.tags, text, own))
            codes = {product.id, *(c for row in own for c in (row.id, row.sku, row.barcode) if c)}
            code_rows.append((number, codes))
            category = categories[0] if categories else None
            self._count(category)
            self._sites.count("\n".join({*product.pictures, *(row.image or "" for row in own)}))
            shown = (title, brand, category, product.url, "\n".join(product.tags))
            facts = map("\t".join, product.attributes)
            lists = map("\n".join, (categories, product.pictures, facts))
            product_rows.append(
                (number, self._slot, product.id, *shown, product.description, *lists)
            )
            variant_rows += [
                (self._slot, number, position, digests[position], *row)
                for position, row in enumerate(own)
            ]
        self._next_number += len(batch)
        with self._transaction() as conn:
            self._insert(conn, products, _PRODUCT_COLUMNS, product_rows)
            self._insert(conn, variants, _VARIANT_COLUMNS, variant_rows)
            self._codes.add(conn, code_rows)

    def go_live(self, currency: str, figures: Figures) -> None:
        self._index.flush()
        with self._transaction() as conn:
            self._index.publish(conn)
            self._codes.settle(conn)
            if self._db.is_postgres:
                conn.exec_driver_sql("ANALYZE catalog, products, variants, postings")
        with self._transaction() as conn:
            adopt_new_figures(conn, self._slot, figures)
            conn.execute(
                update(catalog).values(
                    slot=self._slot,
                    generation=catalog.c.generation + 1,
                    currency=currency,
                    categories="\n".join(self._top_categories()),
                    picture_sites="\n".join(self._sites.most_used()),
                    importer=None,
                )
            )

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._db.transaction() as conn:
            ours = select(catalog.c.id).where(catalog.c.importer == self._token)
            if not conn.scalar(ours.with_for_update()):
                raise Conflict("Another import has started, so this one stopped with no effect.")
            yield conn

    def _insert(
        self, conn: Connection, table: Table, columns: Sequence[str], rows: list[Any]
    ) -> None:
        # Straight to the driver: SQLAlchemy's handling of each row would cost more than the write.
        target = f"{table.name} ({', '.join(columns)})"
        if self._db.is_postgres:
            cursor: Any = conn.connection.cursor()
            with cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            conn.exec_driver_sql(
                f"INSERT INTO {target} VALUES ({','.join('?' * len(columns))})", rows
            )

    def _count(self, category: str | None) -> None:
        if category and len(self._categories) < MAX_CATEGORIES:
            self._categories[tuple(category.split(" > ")[:2])] += 1

    def _top_categories(self) -> list[str]:
        """Where everything is under one heading, the level below says more."""
        level = -1 if len({path[0] for path in self._categories}) == 1 else 0
        sizes: Counter[str] = Counter()
        for path, size in self._categories.items():
            sizes[path[level]] += size
        return sorted(sizes, key=lambda name: (-sizes[name], name))[:TOP_CATEGORIES]
