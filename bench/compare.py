"""The five-step journey on Shopkeeper and, side by side, on a peer that is already running.

Start the peer with GOOGLE_API_KEY=dummy and GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:18101.
"""

import argparse
import asyncio
import statistics
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import aiohttp

from bench import journey
from bench.harness import Model, print_table, scratch_folder, stand_in
from tests.support.databases import free_port
from tests.support.servers import INSTALLED, ServerProcess

ROUNDS = 3


@dataclass(frozen=True)
class Contender:
    name: str
    url: str
    pid: int
    sets_last_step: bool
    calls: int | None  # What a journey must take, unless the offline model stepped in.
    memory_journeys: int


@dataclass(frozen=True)
class Bench:
    http: aiohttp.ClientSession
    model: Model
    profile_url: str

    async def journeys(
        self, who: Contender, count: int, shoppers: int = 1, delay_ms: int = 0
    ) -> journey.Json:
        self.model.set(delay_ms=delay_ms, sets_last_step=who.sets_last_step)
        options = argparse.Namespace(
            url=who.url,
            pid=who.pid,
            model_url=self.model.url,
            query="cookies",
            journeys=count,
            concurrency=shoppers,
            warmup=0 if delay_ms else shoppers + 4,
            max_seconds=3600,
        )
        report = await journey.measure(options, self.http, self.profile_url)
        if report["errors"] or who.calls not in (None, report["model_calls_per_journey"]):
            raise SystemExit(f"The run of {who.name} is void: {report}")
        return report

    async def one_round(self, who: Contender) -> dict[str, float]:
        alone, crowd = await self.journeys(who, 100), await self.journeys(who, 200, shoppers=16)
        slow = await self.journeys(who, 2, delay_ms=500)
        return {
            "Model calls": alone["model_calls_per_journey"],
            "KB sent to the model": alone["prompt_bytes_per_journey"] / 1000,
            "Wall time with a 500 ms model, s": slow["latency_ms"]["journey"]["p50"] / 1000,
            "Server CPU, ms": alone["cpu_ms_per_journey"],
            "Journeys a second, 16 shoppers": crowd["journeys_per_s"],
            **await self.long_conversation(who),
        }

    async def long_conversation(self, who: Contender) -> dict[str, float]:
        self.model.set(delay_ms=0)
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

    async def memory(self, who: Contender) -> float:
        rss = (await self.journeys(who, who.memory_journeys, shoppers=16))["rss_mb"]
        return float(rss["after"] - rss["before"]) * 1000 / who.memory_journeys


async def compare(contenders: list[Contender], model: Model) -> None:
    async with journey.serve_profile(free_port()) as profile_url, aiohttp.ClientSession() as http:
        bench = Bench(http, model, profile_url)
        results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        # In turns, so that a busy minute on the machine falls on everyone.
        for _ in range(ROUNDS):
            for who in contenders:
                for row, value in (await bench.one_round(who)).items():
                    results[row][who.name].append(value)
        for who in contenders:
            results["Memory growth, KB a journey"][who.name].append(await bench.memory(who))
    rows = [
        [row, *(f"{statistics.median(values):.3g}" for values in by_name.values())]
        for row, by_name in results.items()
    ]
    print_table([["Five-step journey", *(who.name for who in contenders)], *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-url")
    parser.add_argument("--peer-pid", type=int)
    parser.add_argument("--catalog", type=Path, help="one that sells cookies; default: the demo's")
    parser.add_argument("--database-url", default="", help="default: SQLite")
    parser.add_argument("--model-port", type=int, default=18101)
    parser.add_argument("--memory-journeys", type=int, default=5000)
    given = parser.parse_args()
    if bool(given.peer_url) != bool(given.peer_pid):
        parser.error("give --peer-url and --peer-pid together")
    catalog = ["--catalog", given.catalog.resolve()] if given.catalog else []
    with (
        scratch_folder(),
        stand_in(given.model_port) as model,
        ServerProcess(
            *catalog,
            command=INSTALLED,
            SHOPKEEPER_DATABASE_URL=given.database_url,
            **model.variables,
        ) as ours,
    ):
        contenders = [
            Contender(
                f"Shopkeeper, `last_step` {name}",
                ours.url,
                ours.process.pid,
                sets,
                calls,
                given.memory_journeys,
            )
            for name, sets, calls in (("on", True, 2), ("off", False, 4))
        ]
        if given.peer_url:
            # Its growth shows long before 5,000 journeys.
            contenders.insert(0, Contender("Peer", given.peer_url, given.peer_pid, True, None, 500))
        asyncio.run(compare(contenders, model))


if __name__ == "__main__":
    main()
