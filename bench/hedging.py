"""Turn latency with and without hedging, when one model call in twenty is ten times slower.

    python -m bench.hedging

Whole A2A turns, in process, with Google's real client and the stand-in on loopback.
"""

import argparse
import asyncio
import os
import random
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

from aiohttp import web
from aiohttp.test_utils import TestServer

from agent.models.vendors import named_model
from agent.settings import AgentLimits
from bench.model_standin import StandIn
from server.evaluation.scenario import Scenario
from server.evaluation.stage import Stage


async def measure(turns: int, call_ms: float, hedge_ms: float | None) -> float:
    chance, app = random.Random(0), StandIn().app()

    @web.middleware
    async def delay(request, handler):
        await request.read()
        await asyncio.sleep(call_ms / 1000 * (10 if chance.random() < 1 / 20 else 1))
        return await handler(request)

    app.middlewares.append(delay)
    scenario = Scenario(topic="bench", name="search", turns=["show me cookies"] * (turns + 1))
    limits = AgentLimits(hedge_after_seconds=hedge_ms and hedge_ms / 1000)
    async with TestServer(app) as server:
        os.environ.update(GOOGLE_API_KEY="dummy", GOOGLE_GEMINI_BASE_URL=str(server.make_url("")))
        with TemporaryDirectory() as folder:
            play = await Stage(Path(folder), limits).play(scenario, named_model("gemini-3.8-flash"))
    assert not play.faults, play.faults
    # The first turn also builds the client.
    ms = [1000 * seconds for seconds in quantiles(play.seconds[1:], n=100)]
    label = f"hedged after {hedge_ms:.0f} ms" if hedge_ms else "not hedged"
    calls = play.calls / len(play.seconds)
    print(f"{label}: p50 {ms[49]:.0f} ms, p99 {ms[98]:.0f} ms, {calls:.2f} calls a turn")
    return ms[98]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=600)
    parser.add_argument("--call-ms", type=float, default=100)
    args = parser.parse_args()
    plain = asyncio.run(measure(args.turns, args.call_ms, None))
    hedged = asyncio.run(measure(args.turns, args.call_ms, 1.5 * args.call_ms))
    print(f"p99 is {plain / hedged:.1f} times lower")


if __name__ == "__main__":
    main()
