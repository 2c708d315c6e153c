"""What one turn costs on PostgreSQL, which must run on this machine with an empty database."""

import argparse
import asyncio
from collections import Counter

import aiohttp
import psycopg
from sqlalchemy import event

from agent.models.offline import OfflineModel
from bench import journey
from bench.conversations import journeys
from bench.harness import Model, print_table, scratch_folder, stand_in
from server.app import create_app
from server.settings import Settings
from store import demo, open_shop
from tests.support.databases import free_port
from tests.support.servers import INSTALLED, ServerProcess, listener, serving, shopkeeper, url_of

JOURNEYS, TURNS = 400, 5


async def statements(database_url: str) -> Counter[str]:
    """Counted in this process. Which model answers makes a difference of one statement a call."""
    shop, counts = open_shop(Settings(database_url=database_url)), Counter[str]()
    port = listener()
    app = create_app(Settings(), shop, OfflineModel(), url_of(port))
    async with (
        serving(app, port) as url,
        journey.serve_profile(free_port()) as profile,
        aiohttp.ClientSession() as http,
    ):
        for name in ("before_cursor_execute", "commit"):
            event.listen(shop.db.engine, name, lambda *_, name=name: counts.update([name]))
        for _ in range(JOURNEYS):
            await journey.Conversation(http, url, profile).journey("cookies")
    return counts


def cpu_and_bytes(server: ServerProcess, model: Model, database_url: str) -> list[float]:
    with psycopg.connect(database_url, autocommit=True) as db:

        def totals() -> list[float]:
            backends = db.execute("SELECT pid FROM pg_stat_activity").fetchall()
            [[size]] = db.execute("SELECT pg_database_size(current_database())").fetchall()
            postgres = sum(journey.process_usage(pid)["cpu_ms"] for [pid] in backends)
            return [journey.process_usage(server.process.pid)["cpu_ms"], postgres, size / 1000]

        asyncio.run(journeys(server.url, model, 50, 16))
        before = totals()
        if (report := asyncio.run(journeys(server.url, model, JOURNEYS - 1, 16)))["errors"]:
            raise SystemExit(f"The run is void: {report}")
        return [after - first for first, after in zip(before, totals(), strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database_url")
    url = parser.parse_args().database_url
    with scratch_folder(), stand_in(free_port()) as model:
        shopkeeper(
            "import", demo.FOLDER / "catalog.csv", SHOPKEEPER_DATABASE_URL=url
        ).check_returncode()
        with ServerProcess(
            command=INSTALLED, SHOPKEEPER_DATABASE_URL=url, **model.variables
        ) as server:
            costs = cpu_and_bytes(server, model, url)
        counts = asyncio.run(statements(url))
    names = ("Worker CPU, ms", "PostgreSQL CPU, ms", "Stored, KB", "Statements", "Commits")
    totals = (*costs, counts["before_cursor_execute"], counts["commit"])
    rows = [
        [name, f"{total / JOURNEYS / TURNS:.1f}"] for name, total in zip(names, totals, strict=True)
    ]
    print_table([["Average turn", "Measured"], *rows])


if __name__ == "__main__":
    main()
