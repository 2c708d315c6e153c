"""How often a product is in the top five for its own title, typed right and with one typo.

python -m bench.catalog.relevance CATALOG...
"""

import random
import sys
import tempfile
from pathlib import Path

from sqlalchemy import select

from bench.catalog.files import with_typo
from store.catalog.model import Search
from store.catalog.search.finder import CatalogSearch
from store.catalog.tables import live_slot, products
from store.db.database import Database
from store.db.schema import migrate
from store.importing import import_catalog

MAX_TITLES = 1000
TYPOS_PER_TITLE = 5


def found_in_top_five(db: Database) -> tuple[float, float]:
    """Products with the same title cannot be told apart, so any of them counts."""
    catalog, chance = CatalogSearch(), random.Random(7)
    with db.engine.connect() as conn:
        titles = sorted(conn.scalars(select(products.c.title).where(products.c.slot == live_slot)))
        titles = chance.sample(titles, min(len(titles), MAX_TITLES))

        def finds(text: str, title: str) -> bool:
            page = catalog.find(conn, Search(text, limit=5), 0)
            return any(product.title == title for product in page.products)

        exact = [finds(title, title) for title in titles]
        mistyped = [finds(with_typo(title, chance), title) for title in titles * TYPOS_PER_TITLE]
    return sum(exact) / len(exact), sum(mistyped) / len(mistyped)


def main() -> None:
    for path in map(Path, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as folder:
            db = Database(f"sqlite:///{folder}/shop.db")
            migrate(db)
            report = import_catalog(db, path, currency=None)
            exact, mistyped = found_in_top_five(db)
            db.close()
        print(f"{path.name}, {report.products:,} products: {exact:.1%}, with a typo {mistyped:.1%}")


if __name__ == "__main__":
    main()
