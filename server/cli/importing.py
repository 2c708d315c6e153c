"""The terminal side of `shopkeeper import`."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from rich.console import Console
from rich.progress import Progress
from rich.prompt import Confirm

from store.importing.report import ImportReport
from store.maintenance import import_file
from store.money import format_money
from store.settings.model import StoreSettings


def run_import(
    settings: StoreSettings,
    path: Path,
    *,
    encoding: str = "utf-8-sig",
    dry_run: bool = False,
    update: bool = False,
    recount: bool = False,
    as_json: bool = False,
    yes: bool = False,
) -> None:
    # The bar and the question go to stderr, so that stdout holds only the result.
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading", total=1)

        def may_retire(retiring: int, total: int) -> bool:
            if yes or not (sys.stdin.isatty() and console.is_terminal):
                return yes
            bar.stop()
            question = f"This takes {retiring:,} of your {total:,} variants off sale. Go on?"
            return Confirm.ask(question, default=False, console=console)

        report = import_file(
            settings,
            path,
            encoding=encoding,
            dry_run=dry_run,
            update=update,
            recount=recount,
            may_retire=may_retire,
            progress=lambda step, done: bar.update(task, description=step, completed=done),
        )
    print(json.dumps(asdict(report)) if as_json else "\n".join(_summary(report)))


def _summary(report: ImportReport) -> list[str]:
    """Skipped rows come first, so that a long list does not push the outcome off the screen."""
    currency = report.currency
    prices = [
        f"{change.id} {format_money(change.old, currency)} to {format_money(change.new, currency)}"
        for change in report.repriced_examples
    ]
    counts = [f"{d.id} {d.here:,} here, {d.in_file:,} in the file" for d in report.stock_examples]
    recount = "If the file's figures already include what was sold here, import it with --recount."
    return [
        *(f"Skipped row {skipped.row}: {skipped.reason}" for skipped in report.skipped),
        *(f"Note: {note}" for note in report.notes),
        f"{'Would import' if report.dry_run else 'Imported'} {_count(report.products, 'product')} "
        f"with {_count(report.variants, 'variant')} in {currency} ({report.format}).",
        *_change("New", report.added, report.added_examples if report.dry_run else ()),
        *_change("Repriced", report.repriced, prices),
        *_change("Otherwise changed", report.changed - report.repriced),
        *_change("Unchanged", report.variants - report.added - report.changed),
        *_change("Left as they were", report.kept),
        *_change("Retired", report.retired, report.retired_examples),
        *_change("Skipped rows", len(report.skipped)),
        *_change("Stock differs from the file", report.stock_differs, counts),
        *([recount] if report.stock_differs else []),
        *(["This was a dry run: nothing was changed."] if report.dry_run else []),
    ]


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _change(label: str, count: int, examples: Sequence[str] = ()) -> list[str]:
    more = [f"and {count - len(examples):,} more"] if 0 < len(examples) < count else []
    return (
        [f"  {label}: {count:,}", *(f"    {line}" for line in [*examples, *more])] if count else []
    )
