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
    LargeBinary,
    Table,
    Text,
    select,
    text,
)

from store.catalog.search.codes import CodeIndex
from store.db.database import metadata

# Product numbers start at slot * SLOT_SIZE, so a number alone names a row.
SLOT_SIZE = 2**30

_IS_POOLED = text("pool IS NOT NULL")
is_repriced = text("repriced")

catalog = Table(
    "catalog",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("slot", Integer, nullable=False),
    Column("generation", Integer, nullable=False),  # Counts imports, for caches.
    Column("currency", Text),
    Column("categories", Text, nullable=False),  # One a line, largest first.
    Column("picture_sites", Text, nullable=False, server_default=""),  # One a line.
    Column("importer", Text),  # The only import that may write to the idle slot.
)

products = Table(
    "products",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("slot", Integer, nullable=False),
    Column("id", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("brand", Text),
    Column("category", Text),
    Column("url", Text),
    Column("tags", Text, nullable=False),  # One a line.
    Column("description", Text, nullable=False),
    Column("categories", Text, nullable=False, server_default=""),  # All of them, one a line.
    Column("pictures", Text, nullable=False, server_default=""),  # One a line.
    Column("attributes", Text, nullable=False, server_default=""),  # One a line: name, tab, value.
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
    Column("most", Integer),
    Column("min_age", Integer),
    Column("downloads", Text),  # One link a line.
    Column("notices", Text),  # One a line: kind, tab, text.
    Column("withheld_from_google", Boolean),
    Column("mark", Text, nullable=False),  # Tells apart variants that claim one id.
    Column("digest", BigInteger, nullable=False),  # Of everything imported, to report changes.
    # Set this with any change of price in place. Search then stops trusting the indexed price.
    Column("repriced", Boolean),
    Index(
        "variants_repriced",
        "product_number",
        sqlite_where=is_repriced,
        postgresql_where=is_repriced,
    ),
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
    Column("oversold", Integer, nullable=False, server_default="0"),
    Column("held", Integer, nullable=False),
    Column("counted_at", Double, nullable=False),  # When a file or a person last set on_hand.
)

vocabularies = Table(
    "vocabularies",
    metadata,
    Column("slot", Integer, primary_key=True, autoincrement=False),
    Column("words", Text, nullable=False),  # Separated by spaces, most frequent first.
    # The slot's index: which postings, and how they were made. Null before the first one.
    Column("build", BigInteger),
    Column("language", Text),
    Column("rules", Text),
)

# A term can have several rows, each for some of the products.
postings = Table(
    "postings",
    metadata,
    Column("slot", Integer, nullable=False),
    Column("build", BigInteger, nullable=False),
    Column("term", Text, nullable=False),
    Column("numbers", LargeBinary, nullable=False),  # Of products, as a Roaring bitmap.
    Index(None, "build", "term"),
)

code_indexes = (CodeIndex("product_terms_0"), CodeIndex("product_terms_1"))

live_slot = select(catalog.c.slot).where(catalog.c.id == 1).scalar_subquery()
