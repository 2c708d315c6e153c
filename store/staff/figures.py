"""Sales, conversion and model use, by UTC day."""

from dataclasses import dataclass

from sqlalchemy import Connection, Double, bindparam, func, select

from store.checkout.tables import checkouts
from store.conversations.tables import DAY, day_of, model_usage
from store.orders.tables import orders


@dataclass(frozen=True, slots=True)
class Figures:
    start: float
    orders: int
    sales: int  # Less refunds and lost disputes, which count against the day of their order.
    baskets: int
    model_calls: int
    tokens: int

    @property
    def conversion(self) -> float:
        """Orders for each basket begun. A basket begun the day before could take it past 1."""
        return self.orders / max(self.baskets, self.orders, 1)


_start, _end = bindparam("start", type_=Double[float]), bindparam("end", type_=Double[float])
_usage = select(model_usage).where(model_usage.c.day == bindparam("day"))
_ONE_DAY = select(
    func.count(),
    func.sum(orders.c.total - orders.c.refunded),
    select(func.count())
    .where(checkouts.c.created_at >= _start, checkouts.c.created_at < _end)
    .scalar_subquery(),
    _usage.with_only_columns(func.sum(model_usage.c.calls)).scalar_subquery(),
    _usage.with_only_columns(
        func.sum(model_usage.c.input_tokens + model_usage.c.output_tokens)
    ).scalar_subquery(),
).where(
    orders.c.created_at >= _start,
    orders.c.created_at < _end,
    orders.c.is_test == bindparam("is_test"),
    orders.c.status.not_in(["canceled", "unpaid"]),
)


def daily_figures(connection: Connection, now: float, days: int, is_test: bool) -> list[Figures]:
    """Oldest first, for test orders or for real ones. A range a day is faster than grouping."""
    today, found = day_of(now), []
    for day in range(today - days + 1, today + 1):
        start = float(day * DAY)
        asked = {"day": day, "start": start, "end": start + DAY, "is_test": is_test}
        row = connection.execute(_ONE_DAY, asked).one()
        found.append(Figures(start, *(int(value or 0) for value in row)))
    return found


def added_up(days: list[Figures]) -> Figures:
    names = ("orders", "sales", "baskets", "model_calls", "tokens")
    return Figures(days[0].start, *(sum(getattr(day, name) for day in days) for name in names))
