"""Why stock cannot be held."""

from dataclasses import dataclass

from store.errors import Conflict, ShopError


@dataclass
class OutOfStock(ShopError):
    code = "out_of_stock"

    title: str
    available: int


@dataclass
class CatalogChanged(Conflict):
    pass


class StockChanged(Conflict):
    """A count was typed over a figure that no longer stands. Only staff see it."""

    def __init__(self, title: str, on_hand: int | None) -> None:
        now = "is not tracked" if on_hand is None else f"is {on_hand:,}"
        super().__init__(
            f"The stock of {title} changed while this page was open, and {now} now."
            " Your count was not saved."
        )
        self.on_hand = on_hand
