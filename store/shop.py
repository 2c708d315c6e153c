"""The shop: the services that every interface calls."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from store.aftersale.service import AfterSale
from store.approvals.service import Approvals
from store.catalog.service import Catalog
from store.checkout.platforms import PlatformCheckouts
from store.checkout.service import Checkouts
from store.connections.connected import Connected
from store.conversations.service import Conversations
from store.conversations.tasks import StoredTasks
from store.customers.service import Customers
from store.db.database import Database
from store.db.jobs import Worker
from store.db.rate_limits import SharedLimits
from store.db.signing_keys import SigningKeys
from store.housekeeping import Housekeeping
from store.importing import import_catalog
from store.importing.report import ImportReport
from store.inventory.service import Inventory
from store.orders.service import Orders
from store.payments.provider import Provider
from store.payments.service import Payments
from store.settings.model import StoreSettings
from store.staff.attention import note_feed_rows
from store.staff.service import Staff
from store.staff.uploads import Uploads


@dataclass(frozen=True)
class Shop:
    name: str
    currency: str
    settings: StoreSettings
    is_demo: bool
    is_local: bool
    borrowed: tuple[str, ...]  # Settings that a shop on trial takes from the demo.
    clock: Callable[[], float]
    db: Database  # For the store and its tests only.
    provider: Provider
    connected: Connected | None  # The shop that the merchant already runs.
    catalog: Catalog
    inventory: Inventory
    checkouts: Checkouts
    platforms: PlatformCheckouts
    payments: Payments
    orders: Orders
    aftersale: AfterSale
    approvals: Approvals
    conversations: Conversations
    tasks: StoredTasks
    staff: Staff
    customers: Customers
    signing_keys: SigningKeys
    housekeeping: Housekeeping
    worker: Worker

    @property
    def database_name(self) -> str:
        return "PostgreSQL" if self.db.is_postgres else "SQLite"

    @property
    def takes_test_payments(self) -> bool:
        """A connected shop's own checkout takes real money, whatever the provider here."""
        return self.provider.is_test and bool(self.payments.handlers)

    def shared_limits(self, workers: int) -> SharedLimits | None:
        """None for a worker that is alone. On PostgreSQL, other machines may have workers too."""
        return SharedLimits(self.db) if workers > 1 or self.db.is_postgres else None

    async def check_database(self) -> None:
        await self.db.ping()

    def import_feed(self, path: Path, encoding: str, recount: bool = False) -> ImportReport:
        """Blocks until it is done. Nobody is asked, so retiring most of the catalog is refused."""
        report = import_catalog(
            self.db,
            path,
            currency=self.currency,
            encoding=encoding,
            columns=self.settings.columns,
            recount=recount,
            clock=self.clock,
        )
        with self.db.transaction() as connection:
            note_feed_rows(connection, report.skipped)
        return report

    @property
    def uploads(self) -> Uploads:
        return Uploads(self.db, self.settings, self.currency, self.clock)

    async def aclose(self) -> None:
        self.approvals.watcher.stop()
        await self.provider.aclose()
        if self.connected:
            await self.connected.aclose()
        if self.approvals.external:
            await self.approvals.external.aclose()
        self.db.close()
