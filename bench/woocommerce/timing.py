"""Time a connected WooCommerce: the first sync, an idle poll and a journey, with their calls.

    python -m bench.woocommerce.timing URL KEY SECRET

The site must ship to Oregon. The journey leaves one test order there.
"""

import argparse
import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from unittest.mock import patch

import httpx

from agent.models.offline import OfflineModel
from bench.harness import print_table, scratch_folder
from server.app import create_app
from server.settings import Settings
from store import open_shop
from store.catalog.model import Search
from store.connections.connected import RECURRING
from store.connections.sync import OVERLAP_SECONDS, POLL_SECONDS
from store.connections.woocommerce.client import Client
from store.maintenance import connect_shop
from tests.support.shoppers import Shopper
from tests.support.shops import Clock

HERE = "http://127.0.0.1:10999"


async def run(url: str, key: str, secret: str) -> list[list[object]]:
    rows: list[list[object]] = [["Step", "Calls", "Wall time", "Our CPU time"]]

    @asynccontextmanager
    async def step(name: str) -> AsyncIterator[None]:
        with patch.object(Client, "call", autospec=True, side_effect=Client.call) as calls:
            wall, cpu = time.perf_counter(), time.process_time()
            yield
            spent = time.perf_counter() - wall, time.process_time() - cpu
        rows.append([name, calls.call_count, *(f"{seconds * 1000:,.0f} ms" for seconds in spent)])

    connection = {"kind": "woocommerce", "url": url, "key": key, "secret": secret}
    settings = Settings(connection=connection | {"pay": "here", "test_orders": True})
    async with step("First sync"):
        _, count = await connect_shop(settings, lambda *_: None)
    rows[-1][0] = f"First sync of {count:,} products"

    clock = Clock()
    shop = open_shop(settings, clock=clock)
    await shop.worker.start_recurring(*RECURRING)
    await asyncio.sleep(OVERLAP_SECONDS)
    await shop.worker.run_due()
    clock.skipped += POLL_SECONDS
    async with step("Idle poll"):
        await shop.worker.run_due()

    products = (await shop.catalog.search(Search(in_stock_only=True))).products
    first, second = (product.variants[0].id for product in products[:2])
    app = httpx.ASGITransport(create_app(settings, shop, OfflineModel(), HERE))
    async with httpx.AsyncClient(base_url=HERE, transport=app) as http:
        await Shopper(http, HERE).presses("search_shopping_catalog", query="warm up")
        ada = Shopper(http, HERE)
        journey = {
            "Search": lambda: ada.presses("search_shopping_catalog", query=products[0].title),
            "Add": lambda: ada.adds(first),
            "Add another": lambda: ada.adds(second),
            "Give an address": ada.gives_details,
            "Look at the basket": ada.looks,
            "Pay here": ada.pays,
        }
        for name, act in journey.items():
            async with step(name):
                reply = await act()
        assert reply.order, reply.text
    async with step("Mark it paid and read it back, in the background"):
        await shop.worker.run_due()
    await shop.aclose()
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", nargs=3, help="URL KEY SECRET")
    site = parser.parse_args().site
    with scratch_folder():
        print_table(asyncio.run(run(*site)))


if __name__ == "__main__":
    main()
