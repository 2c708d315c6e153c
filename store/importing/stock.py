"""What a file's stock figures mean for the shop's own counts."""

from collections.abc import Mapping
from dataclasses import dataclass

from store.importing import values
from store.importing.entry import Entry
from store.importing.report import MAX_EXAMPLES, ImportReport, StockDifference
from store.importing.scratch import Staged
from store.inventory.model import Count, Figures

_KEPT = "Where the file gives no stock figure, the stock stays as it was."


@dataclass(frozen=True)
class StockReader:
    counts: Mapping[str, Count]  # As the import began.
    figures: Figures
    report: ImportReport

    def settle(
        self, staged: Staged, source: Entry, figure: int | None, pool: str | None
    ) -> tuple[int | None, str | None]:
        """The figure and pool to store. `source` is the row that the figure was read from."""
        if figure is None and not (source.untracked or _is_limitless(source)):
            figure, pool = self._carry_over(staged, source, pool)
        elif figure is not None and (count := self.counts.get(pool or staged.id)):
            here = self.figures.applied(pool or staged.id, figure, count).on_hand
            if here is not None and here != figure:
                self.report.stock_differs += 1
                if self.report.stock_differs <= MAX_EXAMPLES:
                    self.report.stock_examples.append(StockDifference(staged.id, figure, here))
        return figure, pool

    def leave(self, stock_id: str) -> None:
        """Not even a recount changes what the file gives no figure for."""
        if self.figures.is_recount:
            self.figures.carried_over.add(stock_id)

    def _carry_over(
        self, staged: Staged, source: Entry, pool: str | None
    ) -> tuple[int | None, str | None]:
        """Saying nothing about how many there are does not lift the limit."""
        pool = pool or staged.old_pool
        count = self.counts.get(pool or staged.id)
        figure = count.imported if count else staged.old_stock
        if figure == 0 and (source.availability or source.stock):
            return None, pool  # It was out of stock, and now the file says that it is in.
        self.leave(pool or staged.id)
        if figure is not None and _KEPT not in self.report.notes:
            self.report.notes.append(_KEPT)
        return figure, pool


def _is_limitless(entry: Entry) -> bool:
    return any(map(values.is_limitless, filter(None, (entry.availability, entry.stock))))
