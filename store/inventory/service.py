"""What staff do with stock. Payments hold and sell it inside their own transactions."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from sqlalchemy import Connection

from store.db import audit
from store.db.database import Database
from store.errors import Conflict
from store.inventory import repository
from store.inventory.model import StockLevel


@dataclass(frozen=True)
class Inventory:
    db: Database
    clock: Callable[[], float]
    is_copy: bool = False  # Of a connected shop's figures.

    async def levels(self, variant_ids: Collection[str]) -> dict[str, StockLevel]:
        return await self.db.read(repository.stock_levels, variant_ids)

    async def count(
        self, variant_id: str, on_hand: int | None, staff: str, *, seen: int | None
    ) -> None:
        """`seen` is the figure that the person was shown. None means not tracked, in both."""
        if self.is_copy:
            raise Conflict("Stock is counted in your connected shop. Change it there.")

        def write(connection: Connection) -> None:
            now = self.clock()
            repository.set_on_hand(connection, variant_id, on_hand, seen, now)
            change = {"before": seen, "after": on_hand}
            audit.record(connection, now, staff, "stock_counted", variant_id, **change)

        await self.db.write(write)
