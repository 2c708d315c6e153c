"""Copying the catalog on sale, with today's stock and nothing about any customer."""

from sqlalchemy import ColumnElement, Connection, Table, delete, insert, select, true, update

from store.catalog.tables import (
    catalog,
    code_indexes,
    postings,
    products,
    stock,
    variants,
    vocabularies,
)
from store.db.database import Database
from store.errors import SetupError

BATCH = 2000


def copy_catalog(source: Database, target: Database) -> None:
    """Into a new database. The source is only read."""
    with source.engine.connect() as reading, target.transaction() as writing:
        live = reading.execute(select(catalog)).one()
        if live.currency is None:
            raise SetupError("The shop has no catalog yet. Run `shopkeeper import FILE` first.")
        writing.execute(delete(catalog))
        for table in (catalog, stock):
            _copy(reading, writing, table, true())
        for table in (products, variants, vocabularies, postings):
            _copy(reading, writing, table, table.c.slot == live.slot)
        if reading.scalar(select(catalog.c.generation)) != live.generation:
            raise SetupError("The catalog changed while it was being copied. Try again.")
        writing.execute(update(stock).values(held=0))
        codes: dict[int, list[str]] = {}
        named = select(*products.c["number", "id"], *variants.c["id", "sku", "barcode"]).join_from(
            products, variants, variants.c.product_number == products.c.number
        )
        for number, *own in writing.execute(named):
            codes.setdefault(number, []).extend(filter(None, own))
        code_indexes[live.slot].add(writing, codes.items())


def _copy(
    reading: Connection, writing: Connection, table: Table, which: ColumnElement[bool]
) -> None:
    rows = reading.execute(select(table).where(which).execution_options(yield_per=BATCH))
    for batch in rows.mappings().partitions():
        writing.execute(insert(table), [dict(row) for row in batch])
