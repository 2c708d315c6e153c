"""A2A beyond the short journey: big baskets, a slow model, crowds, approvals and start-up."""

import argparse
import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import aiohttp
import httpx

from bench import journey
from bench.harness import Model, print_table, scratch_folder, stand_in
from constants import LIKELY_PRODUCTS_KEY
from tests.support.databases import free_port
from tests.support.servers import INSTALLED, ServerProcess, shopkeeper
from tests.support.shoppers import Shopper, action, payment

CROWD = 500


async def timed(work: Callable[[], Awaitable[object]], times: int) -> list[float]:
    seconds = []
    for _ in range(times):
        started = time.perf_counter()
        await work()
        seconds.append(time.perf_counter() - started)
    return seconds


def spread(seconds: list[float]) -> str:
    return "{p50} / {p95}".format(**journey.percentiles(seconds))


async def fill(shopper: Shopper, lines: int) -> None:
    for first in range(0, lines, 25):
        numbers = range(first, min(first + 25, lines))
        await shopper.sends(*(action("add_to_checkout", product_id=f"item-{n}") for n in numbers))
    await shopper.gives_details()


async def basket_of(lines: int, http: httpx.AsyncClient, url: str) -> dict[str, list[float]]:
    ada, payers = Shopper(http, url), [Shopper(http, url) for _ in range(20)]
    for shopper in (ada, *payers):
        await fill(shopper, lines)

    async def streamed() -> None:
        message = ada.message({"text": "set item-1 to 2"})
        *_, last = [event async for event in ada.stream("SendStreamingMessage", message=message)]
        assert len(last.items) == lines

    async def pay() -> None:
        assert (await payers.pop().pays()).order

    return {
        "Button": await timed(
            lambda: ada.presses("update_checkout", product_id="item-1", quantity=3), 100
        ),
        "Text, sent": await timed(lambda: ada.says("set item-1 to 2"), 100),
        "Text, streamed": await timed(streamed, 100),
        "Text search": await timed(lambda: ada.says("show me cookies"), 100),
        "Payment": await timed(pay, 20),
    }


async def during_a_turn(http: httpx.AsyncClient, url: str, times: int) -> dict[str, list[float]]:
    """Each from its own request. The button is pressed as soon as there are products to see."""
    first_products, buttons, replies = [], [], []
    for _ in range(times):
        ada, started = Shopper(http, url), time.perf_counter()
        message = ada.message({"text": "show me cookies"})
        async for event in ada.stream("SendStreamingMessage", message=message):
            if event.message and (likely := event.data.get(LIKELY_PRODUCTS_KEY)):
                first_products.append(time.perf_counter() - started)
                buttons += await timed(partial(ada.adds, likely["results"][0]["productID"]), 1)
        replies.append(time.perf_counter() - started)
        assert event.products
        assert event.items, "The button was not answered before the model."
    return {
        "Time to first products": first_products,
        "A button during a model turn": buttons,
        "The model's reply": replies,
    }


async def journeys(url: str, model: Model, count: int, shoppers: int) -> journey.Json:
    options = argparse.Namespace(
        url=url,
        pid=None,
        model_url=model.url,
        query="cookies",
        journeys=count,
        concurrency=shoppers,
        warmup=1,
        max_seconds=600,
    )
    unlimited = aiohttp.TCPConnector(limit=0)
    async with (
        journey.serve_profile(free_port()) as profile,
        aiohttp.ClientSession(connector=unlimited) as http,
    ):
        return await journey.measure(options, http, profile)


async def pending_approvals(http: httpx.AsyncClient, url: str, model: Model) -> str:
    """Each of the crowd holds a blocking send open while others shop."""

    async def others_p95() -> float:
        runs = [await journeys(url, model, 100, 1) for _ in range(3)]
        return statistics.median(run["latency_ms"]["journey"]["p95"] for run in runs)

    idle, calls_before, waiting = await others_p95(), model.count("calls"), []
    for _ in range(CROWD):
        shopper = Shopper(http, url)
        await shopper.gets_a_quote("gold")
        waiting.append(asyncio.create_task(shopper.sends(*payment())))
    await asyncio.sleep(5)
    calls = model.count("calls") - calls_before
    loaded = await others_p95()
    still_waiting = sum(not task.done() for task in waiting)
    for task in waiting:
        task.cancel()
    return f"{still_waiting} pending, {calls} model calls; others p95 {loaded} ms, idle {idle}"


async def measure(url: str, model: Model) -> None:
    limits = httpx.Limits(max_connections=None)
    async with httpx.AsyncClient(base_url=url, timeout=600, limits=limits) as http:
        small, large = await basket_of(3, http, url), await basket_of(100, http, url)
        rows = [[name, spread(small[name]), spread(large[name])] for name in small]
        print_table([["p50 / p95, ms", "3 lines", "100 lines"], *rows])
        model.set(delay_ms=500)
        rows = [[name, spread(each)] for name, each in (await during_a_turn(http, url, 50)).items()]
        print_table([["With a 500 ms model", "p50 / p95, ms"], *rows])
        crowd = await journeys(url, model, CROWD * 2, CROWD)
        print(
            f"{CROWD} shoppers at once, 500 ms model: {crowd['completed']} journeys,"
            f" {crowd['errors']} errors, {crowd['model_calls_per_journey']} model calls each,"
            f" {crowd['journeys_per_s']} a second"
        )
        model.set(delay_ms=0)
        print("Approvals:", await pending_approvals(http, url, model))


def start_up(server: ServerProcess) -> None:
    def seconds(work: Callable[[], object]) -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    helps, starts = [], []
    for _ in range(5):
        helps.append(seconds(lambda: shopkeeper("--help", command=INSTALLED)))
        server.kill()
        starts.append(seconds(server.start))
    print(f"--help: {statistics.median(helps):.2f} s; serving: {statistics.median(starts):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database-url", default="", help="an empty database; default: SQLite")
    parser.add_argument("--products", type=int, default=1000)
    given = parser.parse_args()
    with scratch_folder(), stand_in(free_port()) as model:
        kinds = ("cookies", "tea", "soap", "rice", "jam")
        rows = (
            f"item-{n},House {kinds[n % 5]} no. {n},{1 + n % 9}.50\n" for n in range(given.products)
        )
        with Path("catalog.csv").open("w") as file:
            file.writelines(["sku,name,price\ngold,Gold bar,9000.00\n", *rows])
        variables = {
            "SHOPKEEPER_DATABASE_URL": given.database_url,
            "SHOPKEEPER_APPROVAL__OVER": "5000",
        }
        shopkeeper("import", "catalog.csv", **variables).check_returncode()
        with ServerProcess(command=INSTALLED, **variables, **model.variables) as server:
            start_up(server)
            asyncio.run(measure(server.url, model))


if __name__ == "__main__":
    main()
