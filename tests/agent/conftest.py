from contextlib import closing

import pytest

from server.evaluation.scenario import FOLDER
from store.importing import import_catalog
from store.opening import open_database
from store.settings.model import StoreSettings


@pytest.fixture
def open_the_pantry(open_a_shop, shop_database_url):
    """A shop with the evaluation's catalog, which has ingredients and planted text."""
    with closing(open_database(StoreSettings(database_url=shop_database_url))) as db:
        import_catalog(db, FOLDER / "catalog.csv", currency="USD")
    return open_a_shop
