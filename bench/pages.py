"""Time every page with 100,000 orders and a 100-line basket.

python -m bench.pages [--orders N] [--database-url URL]

Requests go straight to the app in this process, one at a time, so the times are the server's.
"""

import argparse
import asyncio
import gc
import statistics
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import httpx
from sqlalchemy import insert, select

from agent.models.offline import OfflineModel
from bench.harness import scratch_folder
from server.app import create_app
from server.settings import Settings
from store import basket, open_shop
from store.checkout.model import GUEST, Access, Checkout
from store.checkout.tables import checkouts
from store.conversations.tables import conversations, turns
from store.importing import import_catalog
from store.opening import open_database
from store.orders import repository as book
from store.orders.events import Fulfilled, Paid, Placed, Tracking
from store.orders.model import Order, OrderSearch
from store.payments import sandbox
from store.payments.provider import Payment
from store.payments.tables import attempts
from store.shop import Shop
from tests.support.shoppers import MIRA

URL = "http://127.0.0.1:10999"
PRODUCTS, LINES, DAYS, WAITING, RUNS = 50_000, 100, 30, 20, 30


async def open_checkout(shop: Shop, lines: int, quantity: int = 1) -> Checkout:
    items = [(f"item-{n}", quantity) for n in range(lines)]
    return await shop.db.write(
        shop.checkouts.open,
        Access("id", ""),
        lambda empty: basket.with_details(basket.with_items(empty, items), MIRA),
    )


async def buy(shop: Shop, lines: int, quantity: int = 1) -> Checkout:
    checkout = await open_checkout(shop, lines, quantity)
    card = Payment(sandbox.HANDLER_ID, sandbox.APPROVED_TOKEN)
    return await shop.payments.complete(Access("id", checkout.id), card)


def add_history(shop: Shop, order: Order, count: int) -> None:
    """Copies of one real order, each with a checkout, an attempt and a conversation."""
    now = shop.clock()
    with shop.db.transaction() as connection:
        checkout = connection.execute(select(checkouts)).mappings().one()
        attempt = connection.execute(select(attempts)).mappings().one()
        for n in range(count):
            key, at = f"copy_{n}", now - DAYS * 86400 * (1 - n / count)
            buyer = replace(order.buyer, email=f"shopper{n}@example.com")
            copy = replace(
                order,
                **dict.fromkeys(("id", "token", "checkout_id", "attempt_id"), key),
                buyer=buyer,
                events=(
                    Placed(at),
                    Paid(at),
                    Fulfilled(at, "shipment_1", order.unfulfilled, Tracking()),
                ),
            )
            book.add(connection, copy)
            own = {"id": key, "created_at": at}
            talk = {"owner": GUEST, "leased_until": 0, "updated_at": at, "state": "{}"}
            said = dict.fromkeys(("key", "conversation_id", "request_digest", "heard", "said"), key)
            turn = {"at": at, "model_calls": 1, "tool_calls": "[]", "reply": ""}
            connection.execute(insert(checkouts), {**checkout, **own, "token": key})
            connection.execute(insert(attempts), {**attempt, **own, "checkout_id": key})
            connection.execute(insert(conversations), own | talk)
            connection.execute(insert(turns), said | turn)
    if shop.db.is_postgres:
        # As autovacuum would have, had the orders come one by one.
        with shop.db.engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")


async def measure(shop: Shop, http: httpx.AsyncClient, count: int) -> None:
    first = (await buy(shop, 3)).order
    assert first
    add_history(shop, await shop.orders.by_token(first.token), count)
    for _ in range(25):
        large = (await buy(shop, LINES)).order
    assert large
    for _ in range(WAITING):
        await buy(shop, LINES, quantity=2)
    checkout = f"/checkout/{(await open_checkout(shop, LINES)).token}"
    await http.get(f"/staff/sign-in/{shop.staff.sessions.new_link()}")
    paths = {
        "storefront": "/",
        "checkout": checkout,
        "checkout's address form": f"{checkout}?edit",
        "checkout's status": f"{checkout}/status",
        "receipt": f"/orders/{large.token}",
        "overview": "/staff",
        "orders": "/staff/orders",
        "orders, the oldest by email": "/staff/orders?q=shopper0@",
        "orders, none with that status": "/staff/orders?status=canceled",
        "order": f"/staff/orders/{large.reference}",
        "approvals": "/staff/approvals",
        "attention": "/staff/attention",
        "stock": "/staff/stock",
        "conversations": "/staff/conversations",
        "conversation": "/staff/conversations/copy_0",
    }
    for name, path in paths.items():
        taken = []
        for _ in range(RUNS + 1):
            started = time.perf_counter()
            (await http.get(path)).raise_for_status()
            taken.append((time.perf_counter() - started) * 1000)
        cuts = statistics.quantiles(taken[1:], n=20)
        print(f"{name}: p50 {cuts[9]:.1f} ms, p95 {cuts[18]:.1f} ms, first {taken[0]:.0f} ms")
    started, rows = time.perf_counter(), -1
    async for batch in shop.orders.export(OrderSearch(), "bench"):
        rows += batch.count("\r\n")
    print(f"export: {rows:,} orders in {time.perf_counter() - started:.1f} s")


async def run(folder: Path, database_url: str, count: int) -> None:
    catalog = folder / "catalog.csv"
    rows = (f"item-{n},Item number {n},4.99,Aisle {n % 40}\n" for n in range(PRODUCTS))
    catalog.write_text("id,title,price,category\n" + "".join(rows))
    settings = Settings(database_url=database_url, approval={"quantity_over": LINES})
    with closing(open_database(settings)) as db:
        import_catalog(db, catalog, currency="USD")
    shop = open_shop(settings)
    transport = httpx.ASGITransport(create_app(settings, shop, OfflineModel(), URL))
    gc.freeze()  # As `shopkeeper serve` does.
    async with httpx.AsyncClient(base_url=URL, transport=transport) as http:
        await measure(shop, http, count)
    await shop.aclose()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=100_000)
    parser.add_argument("--database-url", help="an empty database; a temporary SQLite by default")
    options = parser.parse_args()
    with scratch_folder():
        url = options.database_url or "sqlite:///shop.db"
        asyncio.run(run(Path.cwd(), url, options.orders))


if __name__ == "__main__":
    main()
