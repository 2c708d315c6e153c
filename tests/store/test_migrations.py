from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

import server.app  # noqa: F401  (It imports every module that declares a table.)
from store.catalog.repository import catalog_currency
from store.db.database import Database, metadata
from store.db.schema import CURRENT, MIGRATIONS, migrate
from store.errors import SetupError


@pytest.fixture
def has_tables():
    return False


def test_the_migrations_build_the_tables_that_the_code_declares(db):
    def is_declared(name, kind, _):
        return not (kind == "table" and name.startswith("product_terms"))

    with db.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_declared})
        assert compare_metadata(context, metadata) == []
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == CURRENT


def test_workers_that_start_together_migrate_once(database_url):
    def start(_):
        with closing(Database(database_url)) as db:
            migrate(db)
            with db.engine.connect() as connection:
                return catalog_currency(connection)

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(start, range(6))) == [None] * 6


def test_a_database_from_a_newer_release_is_left_alone(db):
    with db.transaction() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")

    with pytest.raises(SetupError, match="newer Shopkeeper"):
        migrate(db)
