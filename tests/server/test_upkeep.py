import asyncio

import pytest
from aiohttp import web
from sqlalchemy import delete, update
from sqlalchemy.exc import DBAPIError
from typer.testing import CliRunner

from server.cli import app
from store.db import jobs
from store.db.tables import audit
from tests.support.servers import eventually, serving
from tests.support.shoppers import payment
from tests.support.shops import write_catalog

DAY = 86400


@pytest.fixture
def shop_database_url(database_url):
    return database_url


async def test_old_conversations_are_forgotten_and_their_orders_are_not(open_a_shop):
    store = await open_a_shop(listening=True, approval={"tags": ["restricted"]})
    buyer, browser, refused, recent = (store.shopper() for _ in range(4))
    await buyer.buys()
    await browser.gives_details(street_address="1 Forgotten Row")
    await refused.adds("knife")
    await refused.gives_details(street_address="2 Forgotten Row")
    await refused.sends(*payment(), configuration={"returnImmediately": True})
    await store.after(2 * DAY)
    await eventually(lambda: is_settled(refused))
    await store.after(29 * DAY)
    await recent.adds("pot")
    await store.after(2 * DAY)

    async def is_forgotten():
        return "Forgotten Row" not in await store.everything_stored()

    await eventually(is_forgotten)
    assert len(await store.orders()) == 1
    assert (await buyer.looks()).status == "completed"
    assert (await recent.looks()).items == {"pot": 1}


async def is_settled(shopper):
    return (await shopper.looks()).status == "canceled"


async def test_the_audit_trail_cannot_be_rewritten(store, ada):
    await ada.buys()

    for statement in (update(audit).values(actor="nobody"), delete(audit)):
        with pytest.raises(DBAPIError, match="append-only"):
            await store.shop.db.write(lambda connection, s=statement: connection.execute(s))


async def test_a_feed_refreshes_on_schedule_and_a_broken_one_changes_nothing(open_a_shop):
    feed = {"text": write_catalog("feed.csv", stock={"pot": 7}).read_text()}

    async def download(_):
        return web.Response(**feed)

    site = web.Application()
    site.router.add_get("/feed", download)
    async with serving(site) as url:
        store = await open_a_shop(
            listening=True, feed={"url": f"{url}/feed?key=secret", "every_hours": 1}
        )

        async def has_in_stock(count):
            await store.after(3601)
            return await store.available("pot") == count

        async def trouble():
            await store.after(3601)
            return await store.shop.db.read(jobs.troubled)

        await eventually(lambda: has_in_stock(7))
        feed["text"] = "<html>Down for maintenance</html>"
        [job] = await eventually(trouble)
        assert job.last_error.startswith("The feed was not imported")
        assert await store.available("pot") == 7
        feed["text"] = write_catalog("feed.csv", stock={"pot": 9}).read_text()
        await eventually(lambda: has_in_stock(9))


@pytest.mark.parametrize(("recount", "left"), [(False, 5), (True, 7)])
async def test_a_feed_or_a_file_can_be_a_recount(open_a_shop, shop_database_url, recount, left):
    path = write_catalog("feed.csv", stock={"pot": 7, "knife": 10})
    site = web.Application()
    site.router.add_static("/", path.resolve().parent)
    async with serving(site) as url:
        store = await open_a_shop(feed={"url": f"{url}/feed.csv", "recount": recount})
        await store.shopper().buys("pot", 2)
        await store.shop.worker.start_recurring("feed")
        await store.after()
    assert await store.available("pot") == left

    await store.shopper().buys("knife", 2)
    write_catalog("feed.csv", stock={"knife": 7})
    command = ["import", str(path), *["--recount"] * recount]
    settings = {"SHOPKEEPER_DATABASE_URL": shop_database_url}
    await asyncio.to_thread(CliRunner(env=settings).invoke, app, command)
    assert await store.available("knife") == left
