"""Work on a merchant's database that needs no working shop, such as its first import."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from store.catalog.copying import copy_catalog
from store.connections.errors import ShopFailed
from store.connections.model import Profile
from store.db.signing_keys import SigningKeys
from store.errors import SetupError
from store.importing import import_catalog, refuse
from store.importing.report import ImportReport, Progress
from store.opening import DEMO_FILE, SHOP_FILE, catalog_sync, is_demo, open_database
from store.settings.model import StoreSettings


def import_file(
    settings: StoreSettings,
    path: Path,
    *,
    encoding: str = "utf-8-sig",
    dry_run: bool = False,
    update: bool = False,
    recount: bool = False,
    may_retire: Callable[[int, int], bool] = refuse,
    progress: Progress | None = None,
) -> ImportReport:
    if settings.connection:
        raise SetupError(
            f"The catalog comes from {settings.connection.url}. To sell from a file instead,"
            " remove [connection] from shop.toml and its keys from .env."
        )
    with closing(open_database(settings)) as db:
        return import_catalog(
            db,
            path,
            currency=settings.currency,
            language=settings.language,
            encoding=encoding,
            columns=settings.columns,
            dry_run=dry_run,
            update=update,
            recount=recount,
            may_retire=may_retire,
            progress=progress,
        )


async def connect_shop(settings: StoreSettings, progress: Progress) -> tuple[Profile, int]:
    """Copy a connected shop's whole catalog. Returns its profile and how many products it sells."""
    assert settings.connection is not None
    with closing(open_database(settings)) as db:
        sync = catalog_sync(settings.connection, db, time.time)
        try:
            return await sync.full_pass(progress, settings.currency)
        except ShopFailed as error:
            raise SetupError(str(error)) from None
        finally:
            await sync.remote.aclose()


def copy_own_catalog(settings: StoreSettings, practice: StoreSettings) -> None:
    """Stock a practice shop's new database with what the merchant sells."""
    file = DEMO_FILE if is_demo(settings) else SHOP_FILE
    with closing(open_database(settings, file)) as own, closing(open_database(practice)) as new:
        copy_catalog(own, new)


def back_up(settings: StoreSettings, file: Path) -> None:
    if is_demo(settings):
        raise SetupError("There is no shop of yours in this folder to back up.")
    with closing(open_database(settings)) as db:
        if db.is_postgres:
            raise SetupError("Back PostgreSQL up with pg_dump. See docs/operations.md.")
        try:
            file.touch(mode=0o600, exist_ok=False)
        except OSError as error:
            raise SetupError(f"{file}: {error.strerror}.") from None
        try:
            with db.engine.connect() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(file),))
        except DBAPIError as error:
            file.unlink()
            raise SetupError(f"{file} could not be written: {error.orig}.") from None


@contextmanager
def open_signing_keys(settings: StoreSettings) -> Iterator[SigningKeys]:
    with closing(open_database(settings, DEMO_FILE if is_demo(settings) else SHOP_FILE)) as db:
        yield SigningKeys(db, time.time)
