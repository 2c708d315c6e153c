"""Stock as the rest of the shop sees it."""

from collections.abc import Mapping
from dataclasses import dataclass

Reserved = Mapping[str, int]  # Counts by stock id, which variants may share.


@dataclass(frozen=True, slots=True)
class StockLevel:
    stock_id: str
    title: str
    on_hand: int | None  # None when stock is not tracked.
    held: int  # Part of on_hand, reserved by payments under way.


@dataclass(frozen=True, slots=True)
class Restocked:
    """What became of a canceled order's units. Those whose stock is not tracked are in neither."""

    returned: int
    left_out: int  # A later count or figure may already include them.
