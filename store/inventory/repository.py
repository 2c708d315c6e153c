"""Reserve, sell and count stock, inside the caller's write transaction.

Rows are always written in order of id, so racing PostgreSQL workers cannot deadlock.
"""

import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, TextClause, bindparam, case, func, select, text, update

from store.catalog.errors import NoLongerSold
from store.catalog.repository import stock_id, variants_with_stock
from store.catalog.tables import live_slot, stock, variants
from store.db.database import is_postgres
from store.errors import InvalidInput, NotFound
from store.inventory.errors import CatalogChanged, OutOfStock, StockChanged
from store.inventory.model import Reserved, Restocked, StockLevel

MAX_STOCK = 10**9

_INSERT = (
    "INSERT INTO stock (id, imported, on_hand, held, counted_at) SELECT coalesce(pool, id), stock"
)
_FROM_LIVE_VARIANT = "FROM variants WHERE slot = (SELECT slot FROM catalog) AND id = :id"
_HOLD = text(
    f"{_INSERT}, stock, :count, 0 {_FROM_LIVE_VARIANT} "
    "ON CONFLICT (id) DO UPDATE SET held = stock.held + excluded.held"
)
_UNHOLD = "held = CASE WHEN held > :count THEN held - :count ELSE 0 END"
_RELEASE = text(f"UPDATE stock SET {_UNHOLD} WHERE id = :id")
_SELL = text(f"UPDATE stock SET {_UNHOLD}, on_hand = on_hand - :count WHERE id = :id")
_ADOPT_FIGURES = [
    text(
        "UPDATE stock SET (imported, on_hand, counted_at) = "
        f"(SELECT v.stock, v.stock, CAST(:now AS double precision) {figure} LIMIT 1) "
        f"WHERE EXISTS (SELECT 1 {figure} AND coalesce(v.stock, -1) <> coalesce(imported, -1))"
    )
    for figure in (
        f"FROM variants v WHERE slot = :slot AND v.{by} = stock.id" for by in ("id", "pool")
    )
]
_LEVELS = (
    select(
        variants.c.id,
        stock_id,
        variants.c.title,
        case((stock.c.id.is_(None), variants.c.stock), else_=stock.c.on_hand),
        func.coalesce(stock.c.held, 0),
    )
    .select_from(variants_with_stock)
    .where(variants.c.slot == live_slot, variants.c.id.in_(bindparam("ids", expanding=True)))
)


def hold(conn: Connection, quantities: Mapping[str, int]) -> Reserved:
    """Reserve these variants, or raise so that the transaction rolls back."""
    before = _levels_of_all(conn, quantities)
    reserved: Counter[str] = Counter()
    for variant_id, count in quantities.items():
        reserved[before[variant_id].stock_id] += count
    one_of = {level.stock_id: variant_id for variant_id, level in before.items()}
    # Writing locks the rows, so the levels read next cannot change under us.
    conn.execute(_HOLD, [{"id": one_of[key], "count": n} for key, n in sorted(reserved.items())])
    for variant_id, level in _levels_of_all(conn, quantities).items():
        if level.stock_id != before[variant_id].stock_id:
            raise CatalogChanged
        if level.on_hand is not None and level.held > level.on_hand:
            raise OutOfStock(level.title, level.on_hand - level.held + quantities[variant_id])
    return dict(reserved)


def release(conn: Connection, reserved: Reserved) -> None:
    _apply(conn, _RELEASE, reserved)


def sell(conn: Connection, reserved: Reserved) -> None:
    """Turn held stock into sold stock, even for a variant retired since."""
    _apply(conn, _SELL, reserved)


def restock(conn: Connection, reserved: Reserved, sold_at: float) -> Restocked:
    """Put a sale back, unless a count made since may already include its goods."""
    returned = left_out = 0
    for row in _locked(conn, reserved):
        if row.on_hand is not None:
            back = reserved[row.id] if row.counted_at <= sold_at else 0
            _set(conn, row.id, on_hand=row.on_hand + back)
            returned, left_out = returned + back, left_out + reserved[row.id] - back
    return Restocked(returned, left_out)


def set_on_hand(
    conn: Connection, variant_id: str, count: int | None, seen: int | None, now: float
) -> None:
    """Record a count, if the figure that the person saw still stands. None stops tracking."""
    if count is not None and not 0 <= count <= MAX_STOCK:
        raise InvalidInput(f"Stock must be a whole number from 0 to {MAX_STOCK:,}.")
    # Holding none makes the row and locks it.
    conn.execute(_HOLD, {"id": variant_id, "count": 0})
    if not (level := stock_levels(conn, [variant_id]).get(variant_id)):
        raise NotFound(f"Nothing for sale has the id {variant_id}.")
    if level.on_hand != seen:
        raise StockChanged(level.title, level.on_hand)
    if count != seen:
        _set(conn, level.stock_id, on_hand=count, counted_at=now)


def stock_levels(conn: Connection, ids: Collection[str]) -> dict[str, StockLevel]:
    rows = conn.execute(_LEVELS, {"ids": list(ids)}).all()
    return {variant_id: StockLevel(*level) for variant_id, *level in rows}


def adopt_new_figures(conn: Connection, slot: int) -> None:
    """As a slot goes live, restart the count of each variant whose figure in the file changed."""
    if is_postgres(conn):
        # Waits for holds under way, and keeps new ones out until the switch commits.
        conn.exec_driver_sql("LOCK TABLE stock IN EXCLUSIVE MODE")
    for statement in _ADOPT_FIGURES:
        conn.execute(statement, {"slot": slot, "now": time.time()})


def _levels_of_all(conn: Connection, ids: Collection[str]) -> dict[str, StockLevel]:
    levels = stock_levels(conn, ids)
    if gone := [variant_id for variant_id in ids if variant_id not in levels]:
        raise NoLongerSold(gone[0])
    return levels


def _locked(conn: Connection, ids: Collection[str]) -> Sequence[Any]:
    rows = select(stock).where(stock.c.id.in_(list(ids))).order_by(stock.c.id)
    return conn.execute(rows.with_for_update()).all()


def _set(conn: Connection, key: str, **values: float | None) -> None:
    conn.execute(update(stock).where(stock.c.id == key), values)


def _apply(conn: Connection, statement: TextClause, reserved: Reserved) -> None:
    conn.execute(statement, [{"id": key, "count": n} for key, n in sorted(reserved.items())])
