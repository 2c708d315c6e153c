"""What an import tells the merchant."""

from collections.abc import Callable
from dataclasses import dataclass, field

# Called with the name of a step and how much of it is done, from 0 to 1.
Progress = Callable[[str, float], None]

MAX_EXAMPLES = 10


@dataclass(frozen=True, slots=True, order=True)
class Skipped:
    row: int  # As a spreadsheet numbers it. In XML and JSON, the item's place from 1.
    reason: str
    is_intended: bool = False  # The file keeps it off sale, and it was not on sale.


@dataclass(frozen=True, slots=True)
class PriceChange:
    id: str
    old: int
    new: int


@dataclass(frozen=True, slots=True)
class StockDifference:
    id: str
    in_file: int
    here: int  # After the import.


@dataclass(slots=True)
class ImportReport:
    """Changes count variants. Their examples stop at MAX_EXAMPLES."""

    format: str
    currency: str
    dry_run: bool
    products: int = 0
    variants: int = 0
    added: int = 0
    changed: int = 0
    repriced: int = 0  # Among the changed.
    retired: int = 0
    kept: int = 0  # Left as they were: not in an update, or in a row that cannot be read.
    stock_differs: int = 0  # The shop's count is not the file's figure.
    added_examples: list[str] = field(default_factory=list)
    repriced_examples: list[PriceChange] = field(default_factory=list)
    retired_examples: list[str] = field(default_factory=list)
    stock_examples: list[StockDifference] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
