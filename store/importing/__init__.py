"""Replace the catalog with the contents of a merchant's file."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

from store.db.database import Database
from store.importing.report import ImportReport, Progress
from store.inventory.model import Figures

__all__ = ["ImportReport", "import_catalog", "refuse"]


def refuse(retiring: int, total: int) -> bool:
    return False


def import_catalog(
    db: Database,
    path: Path,
    *,
    currency: str | None,
    language: str | None = None,
    encoding: str = "utf-8-sig",
    columns: Mapping[str, str] | None = None,
    dry_run: bool = False,
    update: bool = False,
    recount: bool = False,
    may_retire: Callable[[int, int], bool] = refuse,
    progress: Progress | None = None,
    clock: Callable[[], float] = time.time,
) -> ImportReport:
    """Apply the whole file or none of it, while the shop keeps selling.

    With `update`, what the file does not give stays as it is.
    With `recount`, the file's stock figures already include what was sold here.
    `may_retire(retiring, total)` is asked when more than half of the variants would go.
    """
    # The parsers load on first use, so that starting the server does not pay for them.
    from store.importing.run import run

    return run(
        db,
        path,
        currency=currency,
        language=language,
        encoding=encoding,
        columns=columns or {},
        dry_run=dry_run,
        is_update=update,
        figures=Figures(recount, clock, set()),
        may_retire=may_retire,
        progress=progress or (lambda *_: None),
    )
