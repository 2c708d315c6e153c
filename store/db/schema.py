"""Bringing a database up to the current format, once, however many workers start together."""

import logging
from pathlib import Path

from sqlalchemy import Connection, func, inspect, select, text

from store.db.database import Database
from store.errors import SetupError

log = logging.getLogger(__name__)

# The newest revision in migrations/versions. Knowing it here saves importing Alembic.
CURRENT = "0003"
MIGRATIONS = Path(__file__).with_name("migrations")

_MIGRATION_LOCK = 0x53484F50


def migrate(db: Database) -> None:
    with db.engine.connect() as connection:
        # A restored backup arrives without this.
        if not db.is_postgres and connection.scalar(text("PRAGMA journal_mode")) != "wal":
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        if _revision(connection) == CURRENT:
            return
    from alembic import command
    from alembic.config import Config

    with db.transaction() as connection:
        if db.is_postgres:
            connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        if (_revision(connection) or "") > CURRENT:
            raise SetupError("This database was written by a newer Shopkeeper. Upgrade this one.")
        if _revision(connection):
            log.warning("Migrating the database to format %s. The shop opens afterwards.", CURRENT)
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, CURRENT)


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision
