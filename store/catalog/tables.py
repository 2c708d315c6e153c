"""The catalog's tables.

Products, variants and their index exist in two slots. An import fills the idle slot while the
shop sells from the other, then moves the pointer in `catalog`.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    Table,
    Text,
    select,
    text,
)

from store.catalog.search.fulltext import FullTextIndex
from store.db.database import metadata

# Product numbers start at slot * SLOT_SIZE, so a number alone names a row.
SLOT_SIZE = 2**30

_IS_POOLED = text("pool IS NOT NULL")

catalog = Table(
    "catalog",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("slot", Integer, nullable=False),
    Column("generation", Integer, nullable=False),  # Counts imports, for caches.
    Column("currency", Text),
    Column("categories", Text, nullable=False),  # One a line, largest first.
    Column("importer", Text),  # The only import that may write to the idle slot.
)

products = Table(
    "products",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("slot", Integer, nullable=False),
    Column("id", Text, nullable=False),
    # Stems for ranking, separated by spaces.
    Column("title_stems", Text, nullable=False),
    Column("label_stems", Text, nullable=False),
    Column("kind_stems", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("brand", Text),
    Column("category", Text),
    Column("url", Text),
    Column("tags", Text, nullable=False),  # One a line.
    Column("description", Text, nullable=False),
    Index(None, "slot", "id", unique=True),
)

variants = Table(
    "variants",
    metadata,
    Column("slot", Integer, primary_key=True, autoincrement=False),
    Column("id", Text, primary_key=True),
    Column("product_number", Integer, nullable=False, index=True),
    Column("position", Integer, nullable=False),
    Column("price", BigInteger, nullable=False),
    Column("list_price", BigInteger),
    Column("sale_price", BigInteger),
    Column("sale_starts", BigInteger),
    Column("sale_ends", BigInteger),
    Column("stock", Integer),  # The file's figure. Null when not tracked.
    Column("pool", Text),  # Set when the figure is shared with the product's other variants.
    Column("title", Text, nullable=False),
    Column("options", Text, nullable=False),  # One a line: name, tab, value.
    Column("image", Text),
    Column("sku", Text),
    Column("barcode", Text),
    Column("grams", Integer, nullable=False),
    Column("ships", Boolean, nullable=False),
    Column("tax_class", Text, nullable=False),
    Column("mark", Text, nullable=False),  # Tells apart variants that claim one id.
    Column("digest", BigInteger, nullable=False),  # Of everything imported, to report changes.
    Index(None, "pool", "slot", sqlite_where=_IS_POOLED, postgresql_where=_IS_POOLED),
)

# A row exists once a variant has been held or counted, and outlives imports.
stock = Table(
    "stock",
    metadata,
    Column("id", Text, primary_key=True),  # A variant's pool, or else its own id.
    Column("imported", Integer),  # The file's last figure.
    Column("on_hand", Integer),
    Column("ceiling", Integer),  # What on_hand would be, had nothing sold since it was last set.
    Column("held", Integer, nullable=False),
    Column("counted_at", Double, nullable=False),  # When a file or a person last set on_hand.
)

vocabularies = Table(
    "vocabularies",
    metadata,
    Column("slot", Integer, primary_key=True, autoincrement=False),
    Column("words", Text, nullable=False),  # Separated by spaces, most frequent first.
)

product_indexes = (FullTextIndex("product_terms_0"), FullTextIndex("product_terms_1"))

live_slot = select(catalog.c.slot).where(catalog.c.id == 1).scalar_subquery()
