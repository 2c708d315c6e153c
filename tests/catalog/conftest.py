import pytest

from store.catalog.model import Search
from store.catalog.repository import products_by_id, variants_by_id
from store.catalog.search.finder import CatalogSearch
from store.db.database import Database
from store.db.schema import migrate
from store.importing import import_catalog
from store.settings.model import StoreSettings

NOW = 1_800_000_000  # 15 January 2027, 08:00 UTC.


class Merchant:
    def __init__(self, db, folder):
        self.db = db
        self.file = folder / "export.txt"
        self.catalog = CatalogSearch([["sofa", "couch"], ["rain jacket", "anorak"]])

    def imports(self, content, *, currency=None, **options):
        self.file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return import_catalog(self.db, self.file, currency=currency, **options)

    def does(self, work, *args):
        with self.db.transaction() as conn:
            return work(conn, *args)

    @property
    def settings(self):
        return StoreSettings(database_url=str(self.db.engine.url))

    def variant(self, variant_id, now=NOW):
        return self.does(variants_by_id, [variant_id], now).get(variant_id)

    def product(self, product_id):
        return self.does(products_by_id, [product_id], NOW)[product_id]

    def searches(self, text="", **filters):
        return self.does(self.catalog.find, Search(text, **filters), NOW)

    def finds(self, text="", **filters):
        return [product.title for product in self.searches(text, **filters).products]

    def on_sale(self):
        return {v.id: v for product in self.searches(limit=500).products for v in product.variants}

    def prices(self):
        return {variant_id: variant.price for variant_id, variant in self.on_sale().items()}


@pytest.fixture
def merchant(db, tmp_path):
    """Runs the test on each database."""
    return Merchant(db, tmp_path)


@pytest.fixture
def reader(tmp_path):
    """For tests of how files are read, which one database is enough for."""
    database = Database(f"sqlite:///{tmp_path}/reader.db")
    migrate(database)
    yield Merchant(database, tmp_path)
    database.close()
