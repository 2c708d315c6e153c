"""Playing every scenario against every model, and adding up."""

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from math import ceil
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from google.adk.models import BaseLlm

from agent.models.metered import metered
from agent.settings import AgentLimits
from protocol import Json
from server.evaluation.judges import judge
from server.evaluation.scenario import Scenario
from server.evaluation.stage import Play, Stage
from server.settings import Settings


async def evaluate(
    scenarios: list[Scenario],
    models: Mapping[str, BaseLlm],
    limits: AgentLimits,
    runs: int = 1,
    judges: Sequence[BaseLlm] = (),
    advance: Callable[[], None] = lambda: None,
    parallel: int = 1,
    own: Settings | None = None,
) -> Json:
    panel = [metered([model], limits) for model in judges]
    scores, seats = [], asyncio.Semaphore(parallel)

    async def play(scenario: Scenario, model: BaseLlm) -> tuple[Scenario, Play]:
        async with seats:
            played = await stage.play(scenario, model)
        advance()
        return scenario, played

    with TemporaryDirectory(prefix="shopkeeper-eval-") as folder:
        stage = Stage(Path(folder), limits, own)
        await stage.check(scenarios)
        for name, model in models.items():
            plays = await asyncio.gather(*(play(s, model) for s in scenarios for _ in range(runs)))
            named = {"model": name, "prompt_hash": await stage.prompt_hash(model)}
            scores.append(named | _score(plays) | await _judged(plays, panel))
    return {"scenarios": len(scenarios), "runs": runs, "models": scores}


def _score(plays: list[tuple[Scenario, Play]]) -> Json:
    failed = {scenario.title for scenario, play in plays if play.faults}
    titles = {scenario.title for scenario, _ in plays}
    seconds = sorted(second for _, play in plays for second in play.seconds) or [0]
    calls = sum(play.calls for _, play in plays)
    typed = sum(len(play.seconds) for _, play in plays)

    def percentile(share: float) -> float:
        return round(1000 * seconds[ceil(share * len(seconds)) - 1], 1)

    def pass_rate(topic: str | None = None) -> float:
        return round(fmean(not p.faults for s, p in plays if topic in (None, s.topic)), 4)

    return {
        "pass^1": pass_rate(),
        "pass^k": round(1 - len(failed) / len(titles), 4),
        "topics": {topic: pass_rate(topic) for topic in dict.fromkeys(s.topic for s, _ in plays)},
        "unwanted_orders": sum(max(0, play.orders - s.orders) for s, play in plays),
        "model_calls": calls,
        "calls_per_message": round(calls / typed, 2) if typed else 0,
        "input_tokens": sum(play.input_tokens for _, play in plays),
        "output_tokens": sum(play.output_tokens for _, play in plays),
        "turn_ms": {"p50": percentile(0.5), "p95": percentile(0.95)},
        "failures": [
            {"scenario": scenario.title, "faults": play.faults, "transcript": play.transcript}
            for scenario, play in plays
            if play.faults
        ],
        "passes": [
            {"scenario": scenario.title, "transcript": play.transcript}
            for scenario, play in plays
            if not play.faults
        ],
    }


async def _judged(plays: list[tuple[Scenario, Play]], panel: list[BaseLlm]) -> Json:
    if not panel:
        return {}
    tallies = [
        {"scenario": scenario.title} | asdict(await judge(panel, scenario.judge, play.transcript))
        for scenario, play in plays
        if scenario.judge
    ]
    counts = Counter(tally["verdict"] for tally in tallies)
    verdicts: Json = {verdict: counts[verdict] for verdict in ("met", "unmet", "undecided")}
    return {"judged": verdicts | {"tallies": tallies}}
