"""Journeys on Shopkeeper and, side by side, on a peer that is already running.

Start the peer with GOOGLE_API_KEY=dummy and GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:18101.
"""

import argparse
import asyncio
import statistics
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import aiohttp

from bench import journey
from bench.harness import Model, print_table, scratch_folder, stand_in
from tests.support.databases import free_port
from tests.support.servers import INSTALLED, ServerProcess

# Each buys the same. No words can pay, so each goes on to the address and the pay button.
IN_WORDS = {
    "From a list": ("add three oat cookies", "add some strawberries"),
    "Browsing first": (
        "show me cookies",
        "add two oat cookies",
        "add some strawberries",
        "make that three oat cookies",
    ),
}
CPU_ROUNDS, CPU_JOURNEYS = 120, 5
JOBS_SECONDS = 2  # For background work to end.
BOUGHT = [("oat cookies", 3), ("strawberries", 1)]


@dataclass(frozen=True)
class Contender:
    name: str
    url: str
    pid: int
    sets_last_step: bool
    calls: int | None  # What a journey must take, unless the offline model stepped in.


Measure = Callable[[Contender], Awaitable[dict[str, float]]]
Rows = dict[str, list[float]]  # A figure for each contender.


@dataclass(frozen=True)
class Bench:
    http: aiohttp.ClientSession
    model: Model
    profile_url: str
    journeys_alone: int

    async def journeys(
        self, who: Contender, count: int, shoppers: int = 1, delay_ms: int = 0, warmup: int = 0
    ) -> journey.Json:
        self.model.set(delay_ms=delay_ms, sets_last_step=who.sets_last_step)
        options = argparse.Namespace(
            url=who.url,
            pid=who.pid,
            model_url=self.model.url,
            query="cookies",
            journeys=count,
            concurrency=shoppers,
            warmup=warmup,
            max_seconds=3600,
        )
        report = await journey.measure(options, self.http, self.profile_url)
        if report["errors"] or who.calls not in (None, report["model_calls_per_journey"]):
            raise SystemExit(f"The run of {who.name} is void: {report}")
        return report

    async def one_round(self, who: Contender) -> dict[str, float]:
        alone = await self.journeys(who, self.journeys_alone, warmup=5)
        crowd = await self.journeys(who, 2 * self.journeys_alone, shoppers=16, warmup=20)
        slow = await self.journeys(who, 1, delay_ms=500)
        return {
            "Model calls": alone["model_calls_per_journey"],
            "KB sent to the model": alone["prompt_bytes_per_journey"] / 1000,
            "Wall time with a 500 ms model, s": slow["latency_ms"]["journey"]["p50"] / 1000,
            "Journeys a second, 16 shoppers": crowd["journeys_per_s"],
        }

    async def cpu(self, contenders: list[Contender]) -> Rows:
        """All that each process uses, background work included.

        The rounds are short, since a shared machine's speed drifts within seconds.
        """

        async def used() -> list[float]:
            await asyncio.sleep(JOBS_SECONDS)
            return [journey.process_usage(who.pid)["cpu_ms"] for who in contenders]

        before = await used()
        for _ in range(CPU_ROUNDS):
            for who in contenders:
                await self.journeys(who, CPU_JOURNEYS)
        spans = zip(before, await used(), strict=True)
        return {"Server CPU, ms": [(to - start) / CPU_ROUNDS / CPU_JOURNEYS for start, to in spans]}

    async def long_conversation(self, who: Contender) -> dict[str, float]:
        self.model.set(delay_ms=0, sets_last_step=who.sets_last_step)
        chat, seconds, sizes = journey.Conversation(self.http, who.url, self.profile_url), [], []
        for _ in range(103):
            started = time.perf_counter()
            await chat.step("search", journey.text("show me cookies"), journey.PRODUCTS)
            seconds.append(time.perf_counter() - started)
            sizes.append(self.model.count("last_prompt_bytes"))
        early, late = statistics.median(seconds[6:13]), statistics.median(seconds[96:103])
        return {
            "Prompt at turn 100 ÷ turn 10": sizes[99] / sizes[9],
            "Latency at turn 100 ÷ turn 10": late / early,
        }

    async def memory(self, who: Contender, count: int) -> dict[str, float]:
        rss = (await self.journeys(who, count, shoppers=16, warmup=20))["rss_mb"]
        return {"Memory growth, KB a journey": (rss["after"] - rss["before"]) * 1000 / count}

    async def in_words(self, who: Contender, typed: tuple[str, ...]) -> dict[str, float]:
        """The model calls that each message takes. They are the same every time."""
        self.model.set(delay_ms=500, sets_last_step=who.sets_last_step)
        chat, calls = journey.Conversation(self.http, who.url, self.profile_url), {}
        bytes_before = self.model.count("prompt_bytes")

        async def counted(name: str, parts: list[journey.Json], key: str) -> journey.Json:
            before = self.model.count("calls")
            shown = await chat.step(name, parts, key)
            calls[name] = self.model.count("calls") - before
            return shown

        for words in (*typed, journey.DETAILS):
            key = journey.PRODUCTS if words.startswith("show") else journey.CHECKOUT
            await counted(f'"{words.partition(",")[0]}"', journey.text(words), key)
        was_played = all(calls.values())
        done = await counted("The pay button", journey.payment(), journey.CHECKOUT)
        lines = [(line["item"]["title"].lower(), line["quantity"]) for line in done["line_items"]]
        is_right = len(lines) == len(BOUGHT) and all(
            name in title and count == quantity
            for (name, count), (title, quantity) in zip(BOUGHT, lines, strict=True)
        )
        if not (was_played and is_right and done["status"] == "completed" and done["order"]["id"]):
            raise SystemExit(f"The run of {who.name} is void: {calls} {done}")
        return calls | {
            "Model calls in all": sum(calls.values()),
            "KB sent to the model": (self.model.count("prompt_bytes") - bytes_before) / 1000,
            "Wall time with a 500 ms model, s": sum(chat.seconds.values()),
        }


async def compare(contenders: list[Contender], model: Model, given: argparse.Namespace) -> None:
    async def medians(*measures: Measure) -> Rows:
        results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        # In turns, so that a busy minute on the machine falls on everyone.
        for measure in measures:
            for who in contenders:
                for row, value in (await measure(who)).items():
                    results[row][who.name].append(value)
        return {row: [*map(statistics.median, each.values())] for row, each in results.items()}

    def show(heading: str, rows: Rows) -> None:
        body = ([row, *(f"{value:.3g}" for value in values)] for row, values in rows.items())
        print_table([[heading, *(who.name for who in contenders)], *body])

    async with journey.serve_profile(free_port()) as profile_url, aiohttp.ClientSession() as http:
        bench = Bench(http, model, profile_url, given.journeys)
        rows = await medians(*[bench.one_round] * given.rounds)
        rows |= await bench.cpu(contenders)
        memory = partial(bench.memory, count=given.memory_journeys)
        show("Five-step journey", rows | await medians(memory, bench.long_conversation))
        if given.catalog:  # The demo's strawberries are sold out.
            for name, typed in IN_WORDS.items():
                show(name, await medians(partial(bench.in_words, typed=typed)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-url")
    parser.add_argument("--peer-pid", type=int)
    parser.add_argument("--catalog", type=Path, help="the peer's products; default: the demo's")
    parser.add_argument("--database-url", default="", help="default: SQLite")
    parser.add_argument("--model-port", type=int, default=18101)
    parser.add_argument("--memory-journeys", type=int, default=400)
    parser.add_argument("--journeys", type=int, default=48, help="alone; twice that in a crowd")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    if bool(given.peer_url) != bool(given.peer_pid):
        parser.error("give --peer-url and --peer-pid together")
    catalog = ["--catalog", given.catalog.resolve()] if given.catalog else []
    with scratch_folder(), stand_in(given.model_port) as model, ExitStack() as servers:
        contenders = []
        # A server each, so that neither is charged for the other's background work.
        for name, sets, calls in (("on", True, 2), ("off", False, 4)):
            ours = ServerProcess(
                *catalog,
                command=INSTALLED,
                SHOPKEEPER_DATA_DIR=name,
                SHOPKEEPER_DATABASE_URL=given.database_url,
                **model.variables,
            )
            pid = servers.enter_context(ours).process.pid
            label = f"Shopkeeper, `last_step` {name}"
            contenders.append(Contender(label, ours.url, pid, sets, calls))
        if given.peer_url:
            contenders.insert(0, Contender("Peer", given.peer_url, given.peer_pid, True, None))
        asyncio.run(compare(contenders, model, given))


if __name__ == "__main__":
    main()
