from alembic import command
from alembic.config import Config

from store.catalog.indexing import ensure_indexed
from store.catalog.model import Search
from store.catalog.repository import picture_sites
from store.catalog.search.finder import CatalogSearch
from store.db.database import Database
from store.db.schema import MIGRATIONS, migrate

# One product in two categories, as the first release stored it. Only its index had the second.
STORED = """
    INSERT INTO products VALUES
        (0, 0, 'hat', 'hat', 'hat', 'hat', 'Knitted hat', NULL, 'Clothing', NULL, '', '');
    INSERT INTO variants VALUES (0, 'hat', 0, 0, 900, NULL, NULL, NULL, NULL, NULL, NULL,
        'Knitted hat', '', 'https://cdn.example/h.jpg', 'H-77', NULL, 0, true, 'standard', '', 0);
    INSERT INTO product_terms_0 (rowid, terms) VALUES (0, 'hat c_clothing c_accessory s_h77');
    INSERT INTO vocabularies VALUES (0, 'hat')
"""


def test_an_old_catalog_is_found_by_word_code_and_every_category(database_url):
    db = Database(database_url)
    with db.transaction() as conn:
        config = Config(attributes={"connection": conn})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, "0001")
        for statement in STORED.split(";"):
            conn.exec_driver_sql(statement)
    migrate(db)
    ensure_indexed(db, "en")
    searches = [Search("knit hats"), Search("h77"), Search(categories=("Accessories",))]
    with db.engine.connect() as conn:
        pages = [CatalogSearch().find(conn, search, 0) for search in searches]
        assert picture_sites(conn) == ["https://cdn.example"]
    db.close()
    assert [[(p.id, p.category) for p in page.products] for page in pages] == [
        [("hat", "Clothing")]
    ] * 3
