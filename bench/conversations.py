"""A2A beyond the short journey: baskets, orders, a slow model, crowds, approvals and start-up."""

import argparse
import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable

import aiohttp
import httpx

from bench import journey
from bench.catalog.stocking import DEAR, add_options, stock
from bench.harness import MERCHANT_KEY, Model, Timings, merchant_headers, scratch_folder, stand_in
from constants import LIKELY_PRODUCTS_KEY, ORDER_CHANGES_KEY, ORDERS_KEY
from tests.support.databases import free_port
from tests.support.servers import INSTALLED, ServerProcess, shopkeeper
from tests.support.shoppers import MIRA, Reply, Shopper, action, payment

BASKETS = (3, 100)


async def fill(shopper: Shopper, lines: int) -> None:
    for first in range(0, lines, 25):
        numbers = range(first, min(first + 25, lines))
        await shopper.sends(*(action("add_to_checkout", product_id=f"item-{n}") for n in numbers))
    await shopper.gives_details()


async def time_basket(ada: Shopper, lines: int, runs: int, timings: Timings) -> None:
    async def streamed() -> Reply:
        message = ada.message({"text": "set item-1 to 2"})
        *_, last = [event async for event in ada.stream("SendStreamingMessage", message=message)]
        assert len(last.items) == lines
        return last

    def details(count: int) -> Awaitable[Reply]:
        return ada.presses("get_product_details", product_ids=[f"item-{n}" for n in range(count)])

    await fill(ada, lines)
    for name, send in {
        "Button": lambda: ada.presses("update_checkout", product_id="item-1", quantity=3),
        "Text, sent": lambda: ada.says("set item-1 to 2"),
        "Text, streamed": streamed,
        "Text search": lambda: ada.says("show me cookies"),
        "Details of one product": lambda: details(1),
        "Details of six products": lambda: details(6),
    }.items():
        for _ in range(runs + 1):
            with timings.of(name, f"{lines} lines"):
                reply = await send()
            assert "House" in str(reply.message), reply.text


async def time_order(ada: Shopper, stranger: Shopper, lines: int, timings: Timings) -> None:
    """One order is changed and canceled, and another is shipped and returned."""

    async def timed(name: str, sending: Awaitable[Reply]) -> Reply:
        with timings.of(name, f"{lines} lines"):
            return await sending

    async def buys() -> str:
        await fill(ada, lines)
        return str((await timed("Payment", ada.pays())).order["label"])

    async def changes(name: str, tool: str, **arguments: object) -> None:
        shown = await timed(f"{name}: preview", ada.presses(tool, reference=order, **arguments))
        confirm = shown.data[ORDER_CHANGES_KEY][0]["confirm"]
        assert (await timed(f"{name}: confirm", ada.sends({"data": confirm}))).data[ORDERS_KEY]

    order = await buys()
    by_email = stranger.presses("get_order", reference=order, email=MIRA["email"])
    assert (await timed("Order, by reference and email", by_email)).data[ORDERS_KEY]
    assert (await timed("Order, its own", ada.presses("get_order"))).data[ORDERS_KEY]
    await changes("New address", "change_order_address", street_address="48 Alder Lane")
    await changes("Take an item off", "drop_order_items", quantities={"line_1": 1})
    await changes("Cancel", "cancel_order")
    order = await buys()
    shipping = f"/api/v1/orders/{order}/shipments"
    (await ada.http.post(shipping, json={}, headers=merchant_headers())).raise_for_status()
    everything = {f"line_{n + 1}": 1 for n in range(lines)}
    await changes("Return it all", "return_order_items", quantities=everything, reason="Unwanted")


async def during_a_turn(ada: Shopper, timings: Timings) -> None:
    """The button is pressed as soon as there are products to see."""
    column = "500 ms model"
    with timings.of("The model's reply", column):
        events = ada.stream(
            "SendStreamingMessage", message=ada.message({"text": "show me cookies"})
        )
        with timings.of("Time to first products", column):
            async for event in events:
                if event.message and (likely := event.data.get(LIKELY_PRODUCTS_KEY)):
                    break
        with timings.of("A button during a model turn", column):
            await ada.adds(likely["results"][0]["productID"])
        *_, last = [event async for event in events]
    assert last.products
    assert last.items, "The button was not answered before the model."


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


async def pending_approvals(http: httpx.AsyncClient, url: str, model: Model, crowd: int) -> str:
    """Each of the crowd holds a blocking send open while others shop."""

    async def others_p95() -> float:
        runs = [await journeys(url, model, 100, 1) for _ in range(3)]
        return statistics.median(run["latency_ms"]["journey"]["p95"] for run in runs)

    idle, calls_before, waiting = await others_p95(), model.count("calls"), []
    for _ in range(crowd):
        shopper = Shopper(http, url)
        await shopper.gets_a_quote(DEAR)
        waiting.append(asyncio.create_task(shopper.sends(*payment())))
    await asyncio.sleep(5)
    calls = model.count("calls") - calls_before
    loaded = await others_p95()
    still_waiting = sum(not task.done() for task in waiting)
    for task in waiting:
        task.cancel()
    return f"{still_waiting} pending, {calls} model calls; others p95 {loaded} ms, idle {idle}"


async def measure(url: str, model: Model, runs: int, shoppers: int) -> None:
    limits, timings = httpx.Limits(max_connections=None), Timings()
    async with httpx.AsyncClient(base_url=url, timeout=600, limits=limits) as http:
        for lines in BASKETS:
            await time_basket(Shopper(http, url), lines, runs, timings)
            for _ in range(runs // 5 + 1):
                await time_order(Shopper(http, url), Shopper(http, url), lines, timings)
        timings.print("A2A")
        model.set(delay_ms=500)
        timings = Timings()
        for _ in range(runs // 2 + 1):
            await during_a_turn(Shopper(http, url), timings)
        timings.print("During a turn")
        if not shoppers:
            return
        crowd = await journeys(url, model, shoppers * 2, shoppers)
        print(
            f"{shoppers} shoppers at once, 500 ms model: {crowd['completed']} journeys,"
            f" {crowd['errors']} errors, {crowd['model_calls_per_journey']} model calls each,"
            f" {crowd['journeys_per_s']} a second"
        )
        model.set(delay_ms=0)
        print("Approvals:", await pending_approvals(http, url, model, shoppers))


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
    add_options(parser, products=1000, runs=50)
    parser.add_argument("--crowd", type=int, default=500, help="0 leaves out crowds and start-up")
    given = parser.parse_args()
    with scratch_folder(), stand_in(free_port()) as model:
        stock(given.database_url, given.products)
        variables = {
            "SHOPKEEPER_DATABASE_URL": given.database_url,
            "SHOPKEEPER_APPROVAL__OVER": "5000",
            "SHOPKEEPER_MERCHANT_API_KEY": MERCHANT_KEY,
        }
        with ServerProcess(command=INSTALLED, **variables, **model.variables) as server:
            if given.crowd:
                start_up(server)
            asyncio.run(measure(server.url, model, given.runs, given.crowd))


if __name__ == "__main__":
    main()
