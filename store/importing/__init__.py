"""Replace the catalog with the contents of a merchant's file."""

from collections.abc import Callable
from pathlib import Path

from store.db.database import Database
from store.importing.report import ImportReport, Progress

__all__ = ["ImportReport", "import_catalog", "refuse"]


def refuse(retiring: int, total: int) -> bool:
    return False


def import_catalog(
    db: Database,
    path: Path,
    *,
    currency: str | None,
    encoding: str = "utf-8-sig",
    dry_run: bool = False,
    may_retire: Callable[[int, int], bool] = refuse,
    progress: Progress | None = None,
) -> ImportReport:
    """Apply the whole file or none of it, while the shop keeps selling.

    `may_retire(retiring, total)` is asked when more than half of the variants would go.
    """
    # The parsers load on first use, so that starting the server does not pay for them.
    from store.importing.run import run

    return run(db, path, currency, encoding, dry_run, may_retire, progress or (lambda *_: None))
