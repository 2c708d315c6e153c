"""Reserve, sell and count stock, inside the caller's write transaction.

Rows are always written in order of id, so racing PostgreSQL workers cannot deadlock.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection, Select, TextClause, bindparam, case, func, select, text, update

from store.catalog.errors import NoLongerSold
from store.catalog.repository import stock_id, variants_with_stock
from store.catalog.tables import live_slot, stock, variants
from store.db.database import is_postgres
from store.errors import InvalidInput, NotFound
from store.inventory.errors import CatalogChanged, OutOfStock, StockChanged
from store.inventory.model import Count, Figures, Reserved, Restocked, StockLevel

MAX_STOCK = 10**9

_HOLD = text(
    "INSERT INTO stock (id, imported, on_hand, ceiling, held, counted_at) "
    "SELECT coalesce(pool, id), stock, stock, stock, :count, 0 "
    "FROM variants WHERE slot = (SELECT slot FROM catalog) AND id = :id "
    "ON CONFLICT (id) DO UPDATE SET held = stock.held + excluded.held"
)
_UNHOLD = "held = CASE WHEN held > :count THEN held - :count ELSE 0 END"
_RELEASE = text(f"UPDATE stock SET {_UNHOLD} WHERE id = :id")
_HOLD_AGAIN = text("UPDATE stock SET held = held + :count WHERE id = :id")
_SELL = text(
    f"UPDATE stock SET {_UNHOLD}, "
    "on_hand = CASE WHEN on_hand < :count THEN 0 ELSE on_hand - :count END WHERE id = :id"
)
_COUNTS = select(
    stock.c.id,
    stock.c.imported,
    stock.c.on_hand,
    stock.c.ceiling,
    stock.c.counted_at,
    stock.c.oversold,
)
_LOCK_COUNTS = (
    _COUNTS.where(stock.c.id.in_(bindparam("ids", expanding=True)))
    .order_by(stock.c.id)
    .with_for_update()
)
_LOCK_UNITS = _LOCK_COUNTS.with_only_columns(stock.c.id, stock.c.on_hand, stock.c.held)
_SAVE = update(stock).where(stock.c.id == bindparam("key"))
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


def hold_again(conn: Connection, reserved: Reserved) -> None:
    """Take back what was released. Ask `covers` first."""
    _apply(conn, _HOLD_AGAIN, reserved)


def covers(conn: Connection, reserved: Reserved, *, is_held: bool) -> bool:
    """Whether the goods are still there, since a count or a file may have lowered the stock."""
    return all(
        on_hand is None or on_hand - (0 if is_held else held) >= reserved[key]
        for key, on_hand, held in conn.execute(_LOCK_UNITS, {"ids": list(reserved)}).all()
    )


def restock(conn: Connection, reserved: Reserved, sold_at: float) -> Restocked:
    returned = left_out = 0
    for key, count in _locked_counts(conn, reserved).items():
        if count.on_hand is not None:
            back = count.room_for(reserved[key], sold_at)
            oversold = count.still_oversold(reserved[key], sold_at)
            conn.execute(_SAVE, {"key": key, "on_hand": count.on_hand + back, "oversold": oversold})
            returned, left_out = returned + back, left_out + reserved[key] - back
    return Restocked(returned, left_out)


def swap(
    conn: Connection, released: Reserved, sold_at: float, quantities: Mapping[str, int]
) -> Reserved:
    """Restock some of a sale and sell these variants in its place, or raise."""
    wanted = [level.stock_id for level in _levels_of_all(conn, quantities).values()]
    _locked_counts(conn, [*released, *wanted])
    restock(conn, released, sold_at)
    sell(conn, taken := hold(conn, quantities))
    return taken


def take_back(conn: Connection, returned: Reserved, sold_at: float) -> None:
    """Goods that staff have in their hands. No count can have included them."""
    for key, count in _locked_counts(conn, returned).items():
        if count.on_hand is not None:
            oversold = count.still_oversold(returned[key], sold_at)
            units = returned[key] - (count.oversold - oversold)
            extra = units - count.room_for(returned[key], sold_at)
            ceiling = None if count.ceiling is None else count.ceiling + extra
            figures = {"on_hand": count.on_hand + units, "ceiling": ceiling, "oversold": oversold}
            conn.execute(_SAVE, {"key": key, **figures})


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
    [before] = _locked_counts(conn, [level.stock_id]).values()
    conn.execute(_SAVE, {"key": level.stock_id, **asdict(before.set_to(count, now))})


def stock_levels(conn: Connection, ids: Collection[str]) -> dict[str, StockLevel]:
    rows = conn.execute(_LEVELS, {"ids": list(ids)}).all()
    return {variant_id: StockLevel(*level) for variant_id, *level in rows}


def all_counts(conn: Connection) -> dict[str, Count]:
    """Only what has been held or counted here has one."""
    return _counts(conn, _COUNTS)


def adopt_new_figures(conn: Connection, slot: int, figures: Figures) -> None:
    """As a slot goes live, bring the counts in line with its figures."""
    if is_postgres(conn):
        # Waits for holds under way, and keeps new ones out until the switch commits.
        conn.exec_driver_sql("LOCK TABLE stock IN EXCLUSIVE MODE")
    is_news = variants.c.stock.is_distinct_from(stock.c.imported)
    if figures.is_recount:
        is_news |= variants.c.stock.is_distinct_from(stock.c.on_hand - stock.c.oversold)
    is_its_own = (variants.c.id == stock.c.id) & variants.c.pool.is_(None)
    for is_counted in (is_its_own, variants.c.pool == stock.c.id):
        figure = select(variants.c.stock).where(variants.c.slot == slot, is_counted, is_news)
        rows = _COUNTS.add_columns(figure.limit(1).scalar_subquery()).where(figure.exists())
        if changed := [
            {"key": key, **asdict(figures.applied(key, given, Count(*count)))}
            for key, *count, given in conn.execute(rows)
        ]:
            conn.execute(_SAVE, changed)


def _levels_of_all(conn: Connection, ids: Collection[str]) -> dict[str, StockLevel]:
    levels = stock_levels(conn, ids)
    if gone := [variant_id for variant_id in ids if variant_id not in levels]:
        raise NoLongerSold(gone[0])
    return levels


def _locked_counts(conn: Connection, ids: Collection[str]) -> dict[str, Count]:
    return _counts(conn, _LOCK_COUNTS, ids=list(ids))


def _counts(conn: Connection, query: Select[*tuple[Any, ...]], **values: Any) -> dict[str, Count]:
    return {key: Count(*count) for key, *count in conn.execute(query, values)}


def _apply(conn: Connection, statement: TextClause, reserved: Reserved) -> None:
    conn.execute(statement, [{"id": key, "count": n} for key, n in sorted(reserved.items())])
