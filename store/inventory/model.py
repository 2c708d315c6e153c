"""Stock as the rest of the shop sees it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

Reserved = Mapping[str, int]  # Counts by stock id, which variants may share.


@dataclass(frozen=True, slots=True)
class StockLevel:
    stock_id: str
    title: str
    on_hand: int | None  # None when stock is not tracked.
    held: int  # Part of on_hand, reserved by payments under way.


@dataclass(frozen=True, slots=True)
class Count:
    """The shop's own count of one stock id. Named after the columns of the stock table."""

    imported: int | None
    on_hand: int | None
    ceiling: int | None
    counted_at: float
    oversold: int = 0  # How far below zero the file's changes would have taken on_hand.

    def set_to(self, on_hand: int | None, now: float) -> "Count":
        """A count that agrees with ours shows that our sales are out of it, and changes nothing."""
        if on_hand == self.on_hand:
            return replace(self, oversold=0)
        return Count(self.imported, on_hand, on_hand, now)

    def after_import(self, figure: int | None, is_recount: bool, now: float) -> "Count":
        """A file may know nothing of what was sold here, so only its change is applied."""
        if figure == self.imported and not is_recount:
            return self
        if is_recount:
            return replace(self.set_to(figure, now), imported=figure)
        if figure is None or self.imported is None or self.on_hand is None:
            return Count(figure, figure, figure, now)  # There is no change to work out.
        change = figure - self.imported
        balance = self.on_hand - self.oversold + change
        ceiling = None if self.ceiling is None else max(self.ceiling + change, 0)
        if not figure:  # Sold out, even if staff had counted more than the file.
            balance, ceiling = min(balance, 0), 0
        return Count(figure, max(balance, 0), ceiling, self.counted_at, max(-balance, 0))

    def room_for(self, units: int, sold_at: float) -> int:
        """How many of a canceled sale's units go back. A later count may already include them."""
        if self.on_hand is None or self.counted_at > sold_at:
            return 0
        spare = max(units - self.oversold, 0)
        return spare if self.ceiling is None else max(min(spare, self.ceiling - self.on_hand), 0)

    def still_oversold(self, units: int, sold_at: float) -> int:
        """A canceled sale first makes up for what was sold both here and elsewhere."""
        return self.oversold if self.counted_at > sold_at else max(self.oversold - units, 0)


@dataclass(frozen=True, slots=True)
class Figures:
    """How an import's stock figures are to be read."""

    is_recount: bool  # They already include what was sold here.
    clock: Callable[[], float]
    carried_over: set[str]  # Stock ids for which the file gave no figure.

    def applied(self, stock_id: str, figure: int | None, count: Count) -> Count:
        is_recount = self.is_recount and stock_id not in self.carried_over
        return count.after_import(figure, is_recount, self.clock())


@dataclass(frozen=True, slots=True)
class Restocked:
    """What became of a canceled order's units. Those whose stock is not tracked are in neither."""

    returned: int
    left_out: int  # A later count or figure may already include them.
