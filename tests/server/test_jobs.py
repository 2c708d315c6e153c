"""One kind of background work in trouble leaves the others, and the staff, unharmed."""

import asyncio
import socket
import threading
from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from sqlalchemy import Engine, event, insert

from protocol.http import outbound
from store.db import jobs
from store.db.tables import jobs as table
from store.errors import Conflict
from store.orders.subscribers import EMAIL, MERCHANT_WEBHOOK
from tests.support import stripe_fake
from tests.support.servers import eventually, serving

CARD = (stripe_fake.APPROVED, "stripe_card")
PASSWORD = "correct horse battery"


async def queues(store, kind, count, **columns):
    row = {"kind": kind, "due_at": 0, "failures": 0, "payload": ""} | columns
    rows = [row | {"key": f"order_{n}.1"} for n in range(count)]
    await store.shop.db.write(lambda connection: connection.execute(insert(table), rows))


@asynccontextmanager
async def working(store):
    stopping = asyncio.Event()
    task = asyncio.create_task(store.shop.worker.run_until(stopping, 0.01))
    try:
        yield
    finally:
        stopping.set()
        await task


async def tries_to_buy(store):
    shopper = store.shopper()
    await shopper.adds("oat")
    await shopper.gives_details()
    return await shopper.pays(*CARD)


async def test_hanging_webhooks_do_not_delay_a_capture(open_a_shop, stripe):
    store, answered = await open_a_shop(payment=stripe.settings), asyncio.Event()

    async def hang(job):
        await answered.wait()

    store.shop.worker.handlers[MERCHANT_WEBHOOK] = hang
    await queues(store, MERCHANT_WEBHOOK, 200)
    stripe.faults["capture"] = [500]
    await tries_to_buy(store)
    assert not stripe.charged

    async def is_captured():
        store.clock.skipped += 2
        return stripe.charged

    async with working(store):
        await eventually(is_captured)
        answered.set()


async def test_hanging_mail_and_name_servers_do_not_delay_sign_in(open_a_shop, monkeypatch):
    store = await open_a_shop(email={"host": "127.0.0.1", "sender": "hi@example.com"})
    await store.shop.staff.add("sam", PASSWORD, "test")
    await store.shopper().buys()
    answered, hanging = threading.Event(), []

    def hang(*_, **__):
        hanging.append(1)
        answered.wait()
        raise OSError

    monkeypatch.setattr(socket, "getaddrinfo", hang)
    first = await store.shop.db.read(lambda c: c.execute(table.select()).mappings().one())
    await queues(store, EMAIL, 40, payload=first["payload"])
    names = [outbound.resolve("slow.example", 443) for _ in range(32)]
    waiting = asyncio.gather(store.after(), *names, return_exceptions=True)
    try:
        await eventually(lambda: len(hanging) == 32 + jobs.AT_ONCE)
        async with asyncio.timeout(20):
            assert await store.shop.staff.sessions.sign_in("sam", PASSWORD, None)
    finally:
        answered.set()
        await waiting


class TestOnBothDatabases:
    @pytest.fixture
    def shop_database_url(self, database_url):
        return database_url

    async def test_bounced_emails_cannot_hide_money_and_can_be_dismissed(self, open_a_shop, stripe):
        store = await open_a_shop(payment=stripe.settings)
        staff = store.shop.staff
        await queues(store, EMAIL, 300, due_at=None, failures=1)
        stripe.faults["capture"] = [500] * 20
        reference = (await tries_to_buy(store)).order["label"]
        for _ in range(3):
            await store.after(60)

        capture, bounce, *_ = await staff.troubles()
        assert (capture.kind, capture.about) == ("settle", reference)
        assert (await staff.queue_lengths())["attention"] == 301
        await staff.resolve(bounce.id, "sam", dismiss=True)
        with pytest.raises(Conflict):
            await staff.resolve(capture.id, "sam", dismiss=True)
        assert (await staff.queue_lengths())["attention"] == 300

    async def test_a_revoked_key_needs_attention_until_it_works(
        self, open_a_shop, stripe, monkeypatch
    ):
        store = await open_a_shop(payment=stripe.settings)
        staff = store.shop.staff
        with monkeypatch.context() as revoked:
            revoked.setattr(stripe_fake, "SECRET_KEY", "sk_test_other")
            await tries_to_buy(store)
            await tries_to_buy(store)
            [trouble] = await staff.troubles()
            assert trouble.failures == 2
            assert "Shoppers cannot pay. Stripe: AuthenticationError 401" in trouble.error
            await staff.resolve(trouble.id, "sam")
            await store.after()
            assert len(await staff.troubles()) == 1

        assert (await tries_to_buy(store)).order
        assert await staff.troubles() == []


async def test_jobs_that_are_not_yet_due_cost_no_lock_and_are_never_read(store, request):
    await queues(store, EMAIL, 5000, due_at=store.clock() + 3600)
    statements, steps = [], []

    @event.listens_for(Engine, "before_cursor_execute")
    def watch(connection, cursor, statement, *_):
        statements.append(statement)
        cursor.connection.set_progress_handler(lambda: steps.append(1), 1000)

    request.addfinalizer(lambda: event.remove(Engine, "before_cursor_execute", watch))
    await store.after()
    await store.shop.staff.troubles()
    await store.shop.staff.queue_lengths()

    assert {statement.split()[0] for statement in statements} - {"PRAGMA"} == {"SELECT"}
    assert len(steps) < 5  # Thousands of SQLite's instructions, so fewer than one for each job.


async def test_a_full_lanes_backlog_is_passed_over_off_the_event_loop(store, request):
    gate, overtaken, started, threads = asyncio.Event(), asyncio.Event(), [], set()

    async def hang(job):
        started.append(job.lane)
        if job.lane == "quick":
            overtaken.set()
        await gate.wait()

    def watch(connection, cursor, statement, *_):
        if "jobs.lane !=" in statement or "jobs.lane NOT IN (?" in statement:
            threads.add(threading.current_thread())

    store.shop.worker.handlers["hook"] = hang
    event.listen(Engine, "before_cursor_execute", watch)
    request.addfinalizer(lambda: event.remove(Engine, "before_cursor_execute", watch))
    await queues(store, "hook", 2 * jobs.AT_ONCE, lane="slow")
    await store.shop.db.write(jobs.add, "hook", "other", 1, "", "quick")

    async with working(store):
        await overtaken.wait()
        before_any_ended = list(started)
        gate.set()

    assert before_any_ended == ["slow"] * jobs.AT_ONCE + ["quick"]
    assert threads
    assert threading.current_thread() not in threads


async def test_a_feed_that_drips_for_ever_is_given_a_deadline(open_a_shop, monkeypatch):
    async def drip(request):
        response = web.StreamResponse()
        await response.prepare(request)
        while not request.transport.is_closing():
            await response.write(b"x")
            await asyncio.sleep(0.01)

    monkeypatch.setattr("server.jobs.feed.DOWNLOAD_MINUTES", 0.002)
    site = web.Application()
    site.router.add_get("/feed", drip)
    async with serving(site) as url:
        store = await open_a_shop(feed={"url": f"{url}/feed"})
        await store.shop.worker.start_recurring("feed")
        for _ in range(3):
            await store.after(60)

    [trouble] = await store.shop.staff.troubles()
    assert trouble.error == "The feed took over 0.002 minutes to download."


async def test_a_worker_whose_jobs_have_stalled_is_not_ready(store, monkeypatch):
    async def says(status):
        return (await store.http.get("/readyz")).json()["status"] == status

    monkeypatch.setattr(jobs, "STALLED_SECONDS", 0.2)
    await queues(store, "letter", 1)
    store.shop.worker.handlers["letter"] = lambda job: asyncio.sleep(0)
    with store.shop.db.engine.connect() as other:
        other.exec_driver_sql("BEGIN IMMEDIATE")
        async with working(store):
            await eventually(lambda: says("jobs stalled"))
            assert (await store.http.get("/readyz")).status_code == 503
            other.rollback()
            await eventually(lambda: says("ok"))
