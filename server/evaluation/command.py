"""`shopkeeper eval`, and its report."""

import asyncio
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from agent.models.vendors import configured_model, named_model
from agent.settings import AgentSettings
from protocol import Json
from server.evaluation.scenario import FOLDER, load_scenarios
from server.evaluation.scores import evaluate
from server.settings import Settings
from store.errors import SetupError

SHOWN_FAILURES = 10


def run_evaluation(
    names: list[str],
    runs: int,
    judges: list[str],
    folders: list[Path],
    topics: list[str],
    as_json: bool,
    parallel: int,
    own_catalog: bool,
) -> None:
    if own_catalog and not folders:
        raise SetupError("--own-catalog needs --scenarios: the built-in ones name other products.")
    settings, own = AgentSettings.load(), Settings.load() if own_catalog else None
    scenarios = load_scenarios(folders if own else [FOLDER / "scenarios", *folders])
    known = dict.fromkeys(scenario.topic for scenario in scenarios)
    if unknown := set(topics).difference(known):
        raise SetupError(f"There is no topic {min(unknown)}. Use one of: {', '.join(known)}.")
    if "offline" in judges:
        raise SetupError("The offline model cannot judge. Name a language model.")
    scenarios = [scenario for scenario in scenarios if scenario.topic in (topics or known)]
    models = {name: named_model(name, settings.agent.thinking) for name in names}
    if not models:
        model = configured_model(settings)
        models = {settings.model or model.model: model}
    panel = [named_model(name) for name in judges]
    aside = Console(stderr=True)
    with Progress(console=aside, transient=True, disable=not aside.is_terminal) as progress:
        task = progress.add_task("Playing", total=len(scenarios) * len(models) * runs)
        advance = partial(progress.advance, task)
        report = asyncio.run(
            evaluate(scenarios, models, settings.agent, runs, panel, advance, parallel, own)
        )
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        _show(report)


def _show(report: Json) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    scores, runs = report["models"], report["runs"]
    table = Table(f"{report['scenarios']} scenarios × {runs}")
    for score in scores:
        table.add_column(score["model"], justify="right", overflow="fold")
    columns = [dict(_cells(score, runs)) for score in scores]
    for label in columns[0]:
        table.add_row(label, *(column[label] for column in columns))
    console.print(table)
    for score in scores:
        failures = {failure["scenario"]: failure["faults"] for failure in score["failures"]}
        if failures:
            console.print(f"\n{score['model']} failed {len(failures)}:", style="bold")
        for title, faults in list(failures.items())[:SHOWN_FAILURES]:
            console.print(f"  {title}: {'; '.join(faults)}", soft_wrap=True)
        if len(failures) > SHOWN_FAILURES:
            console.print("  --json lists them all, with transcripts.")


def _cells(score: Json, runs: int) -> Iterator[tuple[str, str]]:
    yield "pass^1", f"{score['pass^1']:.0%}"
    if runs > 1:
        yield f"pass^{runs}", f"{score['pass^k']:.0%}"
    yield from ((f"  {topic}", f"{rate:.0%}") for topic, rate in score["topics"].items())
    for count in ("unwanted_orders", "model_calls", "input_tokens", "output_tokens"):
        yield count.replace("_", " ").capitalize(), f"{score[count]:,}"
    yield "Calls a typed message", f"{score['calls_per_message']:.2f}"
    yield "Turn p50 / p95", "{p50:,.0f} / {p95:,.0f} ms".format(**score["turn_ms"])
    if judged := score.get("judged"):
        yield "Judged met / unmet / undecided", "{met} / {unmet} / {undecided}".format(**judged)
    yield "Prompt hash", score["prompt_hash"]
