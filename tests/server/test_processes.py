"""The real `shopkeeper serve`, started, raced, killed and restored."""

import asyncio
import re
import shutil
import signal
import subprocess
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import httpx
from aiohttp import web

from bench import crash_drill
from bench.crashing.books import faults
from bench.crashing.traps import COMMITTED, UNCOMMITTED, Trap
from tests.agent.test_offline import SHIP
from tests.support.databases import postgres_program, shared
from tests.support.servers import INSTALLED, ServerProcess, eventually, serving, shopkeeper
from tests.support.shoppers import Shopper, payment
from tests.support.shops import write_catalog


@asynccontextmanager
async def shopper_at(server, **options):
    async with httpx.AsyncClient(base_url=server.url, timeout=60, verify=False) as http:
        yield Shopper(http, server.url, **options)


async def test_an_order_from_a_real_export_is_still_there_after_a_kill():
    with ServerProcess("--catalog", shared("catalogs/shopify/bicycles.csv")) as server:
        async with shopper_at(server) as ada:
            lock = (await ada.says("show me bike locks")).products[0]
            await ada.adds(lock["productID"])
            await ada.says("make it two")
            await ada.says(SHIP)
            receipt = await ada.pays()
        server.kill()
        server.start()
        async with shopper_at(server, context_id=ada.context_id) as ada:
            remembered = await ada.looks()

    assert "Lock" in lock["name"]
    assert (remembered.order, remembered.items) == (receipt.order, {lock["productID"]: 2})
    assert "Using the demo's shipping and tax" in server.log.read_text()


async def test_fifty_buyers_through_two_processes_get_the_five_units(postgres_url):
    variables = {"SHOPKEEPER_DATABASE_URL": postgres_url, "SHOPKEEPER_CURRENCY": "USD"}
    servers = [ServerProcess(**variables), ServerProcess("--workers", 2, **variables)]
    with ExitStack() as stack:
        # Both start together on an empty database, and so race to migrate it.
        for server in servers:
            server.launch()
            stack.callback(server.kill)
        for server in servers:
            server.wait_until_ready()
        shopkeeper("import", write_catalog("catalog.csv"), **variables).check_returncode()
        everyone_is_quoted = asyncio.Barrier(50)

        async def race(server):
            async with shopper_at(server) as buyer:
                await buyer.gets_a_quote("pot")
                await everyone_is_quoted.wait()
                return await buyer.pays()

        replies = await asyncio.gather(*(race(servers[n % 2]) for n in range(50)))

    assert len({reply.order["id"] for reply in replies if reply.order}) == 5
    assert sum("sold out" in reply.text for reply in replies) == 45


async def test_a_short_crash_drill_leaves_the_books_right(database_url):
    paying = [step for step in crash_drill.PAYING if step]
    canceling = [Trap("order_canceled", UNCOMMITTED), Trap("order_canceled", COMMITTED)]
    restocking = [Trap("return_received", UNCOMMITTED), Trap("return_received", COMMITTED)]
    steps = [*paying, None, *canceling, ("refund", "before"), *restocking, ("refund", "after")]

    report = await crash_drill.run(len(steps), database_url, steps=steps)

    assert faults(report) == {}
    assert min(report["orders"], report["cancellations"], report["returns"]) > 0


async def test_a_backup_taken_while_selling_restores_the_orders(database_url):
    with ServerProcess(
        "--catalog", write_catalog("catalog.csv"), SHOPKEEPER_DATABASE_URL=database_url
    ) as server:
        async with shopper_at(server) as ada:
            receipt = await ada.buys("pot", 2)
        if database_url.startswith("sqlite"):
            shopkeeper(
                "backup", "backup.db", SHOPKEEPER_DATABASE_URL=database_url
            ).check_returncode()
            restored = f"sqlite:///{shutil.copy('backup.db', 'restored.db')}"
        else:
            restored = f"{database_url}_restored"
            server_url, _, name = restored.rpartition("/")
            for program, *arguments in (
                ("pg_dump", "--format=custom", "--file=shop.dump", database_url),
                ("createdb", f"--maintenance-db={server_url}/postgres", name),
                ("pg_restore", "--no-owner", f"--dbname={restored}", "shop.dump"),
            ):
                await asyncio.to_thread(
                    subprocess.check_call, [postgres_program(program), *arguments]
                )

    with ServerProcess(SHOPKEEPER_DATABASE_URL=restored) as server:
        async with shopper_at(server, context_id=ada.context_id) as ada:
            assert (await ada.looks()).order["id"] == receipt.order["id"]
            assert (await ada.says("show me teapots")).products
            assert "only 3 left" in (await ada.adds("pot", 4)).text


async def test_stopping_answers_those_who_wait_and_exports_telemetry_without_secrets():
    exported = []

    async def collect(request):
        exported.append(await request.read())
        return web.Response()

    collector = web.Application()
    collector.router.add_post("/v1/{signal}", collect)
    async with serving(collector) as endpoint:
        variables = {"SHOPKEEPER_APPROVAL__OVER": "1.00", "OTEL_EXPORTER_OTLP_ENDPOINT": endpoint}
        with ServerProcess(command=INSTALLED, **variables) as server:
            async with shopper_at(server) as ada:
                await ada.says("add oat cookies")
                link = (await ada.says(SHIP)).checkout["continue_url"]
                await ada.http.get(link)
                waiting = asyncio.create_task(ada.sends(*payment("mock_token_MARKER")))

                async def is_pending():
                    return (await ada.looks()).status == "complete_in_progress"

                await eventually(is_pending)
                server.process.send_signal(signal.SIGTERM)
                assert "no decision yet" in (await waiting).text
            await eventually(lambda: server.process.poll() is not None)

    everything = b"".join(exported).decode(errors="replace")
    for name in (
        "POST /",
        "GET /checkout/{token}",
        "execute_tool add_to_checkout",
        "shopkeeper.approvals.created",
        "http.server.request.duration",
    ):
        assert name in everything
    for secret in ("MARKER", "Alder Lane", "mira@", ada.context_id, link.rpartition("/")[2]):
        assert secret not in everything + server.log.read_text()


def test_the_demo_serves_on_any_host_and_sells_in_the_terminal_client():
    with ServerProcess("--host", "0.0.0.0") as server:
        card = httpx.get(
            f"{server.url}/.well-known/agent-card.json", headers={"Host": "box.example:8080"}
        ).json()
        picture = httpx.get(f"{server.url}/images/oat-cookies.svg")
        session = shopkeeper(
            "chat", server.url, typed=f"show me oat cookies\nadd two of the first one\n{SHIP}\ny\n"
        )

    assert card["url"] == "http://box.example:8080/"
    assert picture.headers["content-type"].startswith("image/svg+xml")
    assert "Pay $15.78 with a test card?" in session.stdout
    assert re.search(r"Your order \S+ for \$15.78 is confirmed", session.stdout)
    assert [file.name for file in Path("shop-data").glob("*.db")] == ["demo.db"]
