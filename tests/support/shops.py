"""A small shop with the real store, database, agent and HTTP app behind it."""

import asyncio
import csv
import time
from contextlib import AsyncExitStack, closing
from pathlib import Path

import httpx
import pytest
from sqlalchemy import select

from agent.models.offline import OfflineModel
from protocol.http.outbound import GuardedTransport, is_loopback
from server.app import create_app
from server.settings import Settings
from store import open_shop
from store.catalog.repository import catalog_currency, variants_by_id
from store.db.database import metadata
from store.importing import import_catalog
from store.opening import open_database
from store.orders import repository as book
from store.orders.tables import orders
from tests.support import stripe_fake
from tests.support.models import ScriptedModel
from tests.support.servers import listener, serving, url_of
from tests.support.shoppers import Shopper

# id: handle, title, size, price, stock (None is untracked), tags, needs shipping
PRODUCTS = {
    "oat": ("oat", "Oat Cookies", "", "4.99", None, "", True),
    "choc": ("choc", "Chocolate Cookies", "", "5.49", 20, "", True),
    "pot": ("pot", "Iron Teapot", "", "24.50", 5, "", True),
    "cake": ("cake", "Lemon Cake", "", "12.00", 0, "", True),
    "knife": ("knife", "Chef Knife", "", "60.00", 10, "restricted", True),
    "ebook": ("ebook", "Recipe Book", "", "9.00", None, "", False),
    "apron:small": ("apron", "Linen Apron", "Small", "30.00", 4, "", True),
    "apron:large": ("apron", "Linen Apron", "Large", "32.00", 4, "", True),
}

RATES = {
    "shipping": [
        {
            "to": ["US"],
            "rates": [
                {
                    "id": "standard",
                    "title": "Standard",
                    "price": 5,
                    "free_over": 50,
                    "description": "4 days",
                },
                {"id": "express", "title": "Express", "price": 15},
            ],
        }
    ],
    "tax": {"home": "US", "rates": [{"place": "US", "percent": 10}]},
    "discounts": [
        {"title": "Ten off", "code": "TEN", "percent": 10},
        {"title": "Free shipping", "code": "SHIP", "free_shipping": True, "combines": True},
        {"title": "First two", "code": "FIRST", "amount": 1, "max_uses": 2},
    ],
}

PUBLIC = {"public_url": "https://shop.example", "payment": {"provider": "sandbox"}}


def write_catalog(path, prices=None, stock=None, without=()):
    with Path(path).open("w", newline="") as file:
        rows = csv.writer(file)
        variant = (
            "SKU",
            "Price",
            "Inventory Tracker",
            "Inventory Qty",
            "Requires Shipping",
            "Grams",
        )
        product = (
            "Handle",
            "Title",
            "Tags",
            "Published",
            "Option1 Name",
            "Option1 Value",
            "Image Src",
        )
        rows.writerow([*product, *(f"Variant {name}" for name in variant)])
        for sku, (handle, title, size, price, count, tags, ships) in PRODUCTS.items():
            if sku not in without:
                count = (stock or {}).get(sku, count)
                option = ("Size", size) if size else ("Title", "Default Title")
                tracked = ("", "") if count is None else ("shopify", count)
                picture = f"https://shop.example/{handle}.jpg"
                price = (prices or {}).get(sku, price)
                rows.writerow(
                    [
                        handle,
                        title,
                        tags,
                        "true",
                        *option,
                        picture,
                        sku,
                        price,
                        *tracked,
                        ships,
                        400,
                    ]
                )
    return Path(path)


class Clock:
    def __init__(self):
        self.skipped = 0

    def __call__(self):
        return time.time() + self.skipped


class OpenShop:
    def __init__(self, app, http, clock, model):
        self.app, self.http, self.clock, self.model = app, http, clock, model
        self.services = app.state.services
        self.shop, self.url = self.services.shop, self.services.base_url

    def shopper(self, **options):
        return Shopper(self.http, self.url, **options)

    async def after(self, seconds=0):
        """Let time pass, and run the jobs that fall due."""
        self.clock.skipped += seconds
        await self.shop.worker.run_due()

    async def imports(self, **changes):
        path = write_catalog("changed.csv", **changes)
        await asyncio.to_thread(import_catalog, self.shop.db, path, currency=self.shop.currency)

    async def available(self, variant_id):
        found = await self.shop.db.read(variants_by_id, [variant_id], self.clock())
        return found[variant_id].available

    async def orders(self):
        oldest_first = select(orders.c.document).order_by(orders.c.created_at)
        return await self.shop.db.read(lambda c: list(map(book.parse, c.scalars(oldest_first))))

    async def everything_stored(self):
        def dump(connection):
            tables = metadata.sorted_tables
            return repr([tuple(row) for t in tables for row in connection.execute(select(t))])

        return await self.shop.db.read(dump)


@pytest.fixture
def shop_database_url(sqlite_url):
    """SQLite. A module that must hold on both databases overrides this with `database_url`."""
    return sqlite_url


@pytest.fixture(scope="session")
def with_catalog(sqlite_template):
    """Imports the catalog if there is none. An untouched SQLite file gets a copy, as is quicker."""
    untouched, stocked = sqlite_template.read_bytes(), {}

    def stock(settings):
        url = settings.database_url.get_secret_value() if settings.database_url else ""
        file = Path(url.removeprefix("sqlite:///"))
        is_closed = url.startswith("sqlite") and file.exists() and not Path(f"{file}-wal").exists()
        is_untouched = is_closed and file.read_bytes() == untouched
        if is_untouched and settings.currency in stocked:
            write_catalog("catalog.csv")
            file.write_bytes(stocked[settings.currency])
            return
        with closing(open_database(settings)) as db, db.engine.connect() as connection:
            if catalog_currency(connection) is None:
                import_catalog(db, write_catalog("catalog.csv"), currency=settings.currency)
        if is_untouched:
            stocked[settings.currency] = file.read_bytes()

    return stock


@pytest.fixture
async def open_a_shop(shop_database_url, with_catalog):
    """Each call is another worker on the same database, or the same one after a restart.

    With `listening`, it has a real port and runs its own jobs; without, call `after`.
    """
    clock = Clock()
    async with AsyncExitStack() as stack:

        async def start(
            model=None, provider=None, transport=None, listening=False, workers=1, **settings
        ):
            settings = Settings(**{"database_url": shop_database_url, **RATES, **settings})
            with_catalog(settings)
            shop = open_shop(settings, clock=clock, provider=provider)
            port = listener() if listening else None
            url = url_of(port) if port else "http://127.0.0.1:10999"
            if shop.is_local:
                transport = transport or GuardedTransport(True, _loopback_only)
            elif not transport:
                transport = GuardedTransport(
                    False, _no_such_host, httpx.MockTransport(_unreachable)
                )
            app = create_app(settings, shop, model or OfflineModel(), url, transport, workers)
            if port:
                await stack.enter_async_context(serving(app, port))
                http = httpx.AsyncClient(base_url=url, timeout=30, verify=False)
            else:
                stack.push_async_callback(shop.aclose)
                base_url = settings.public_url or url
                http = httpx.AsyncClient(base_url=base_url, transport=httpx.ASGITransport(app))
            return OpenShop(app, await stack.enter_async_context(http), clock, model)

        yield start


async def _loopback_only(host, port):
    return ["127.0.0.1"] if is_loopback(host) else await _no_such_host(host, port)


async def _no_such_host(host, port):
    raise OSError


def _unreachable(request):
    raise httpx.ConnectError("Tests reach no other host.")


@pytest.fixture
async def store(open_a_shop):
    """A shop on the offline model."""
    return await open_a_shop()


@pytest.fixture
async def stripe(monkeypatch):
    """Open a shop with `payment=stripe.settings` to pay through the real SDK."""
    monkeypatch.setattr("stripe.HTTPClient.INITIAL_DELAY", 0.001)
    fake = stripe_fake.FakeStripe()
    async with serving(fake.app()) as url:
        fake.settings = stripe_fake.settings(url)
        yield fake


@pytest.fixture
def model():
    return ScriptedModel()


@pytest.fixture
def ada(store):
    return store.shopper()
