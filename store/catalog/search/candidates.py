"""Fetch a few products that match and pass the filters, with what ranking needs to know."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from sqlalchemy import (
    BigInteger,
    Boolean,
    ColumnElement,
    Connection,
    Executable,
    Integer,
    bindparam,
    func,
    literal_column,
    select,
    true,
)

from store.catalog.model import Search
from store.catalog.repository import available, current_price, variants_with_stock
from store.catalog.search.fulltext import AllOf, AnyOf, Match, render
from store.catalog.search.terms import CATEGORY
from store.catalog.search.words import stems
from store.catalog.tables import SLOT_SIZE, product_indexes, products, variants
from store.db.database import is_postgres
from store.money import MAX_AMOUNT

MAX_CATEGORIES = 50


class Candidate(NamedTuple):
    number: int
    title_stems: str
    label_stems: str
    kind_stems: str
    in_stock: bool


@dataclass(frozen=True, slots=True)
class Candidates:
    """One search's view of one slot."""

    conn: Connection
    slot: int
    search: Search
    now: float

    def fetch(
        self, match: Match | None, limit: int, *, in_stock: bool = False, after: int = -1
    ) -> list[Candidate]:
        """The first matches by number, so the database can stop early. None matches all."""
        search, postgres = self.search, is_postgres(self.conn)
        wanted = [match] if match else []
        if search.categories:
            wanted.append(AnyOf([_category(name) for name in search.categories]))
        priced = search.min_price is not None or search.max_price is not None
        priced = priced or search.on_sale_only
        in_stock = in_stock or search.in_stock_only
        statement = _statement(postgres, self.slot, bool(wanted), priced, in_stock, limit)
        values = {"match": render(AllOf(wanted), postgres), "after": after}
        if priced:
            low, high = price_range(search)
            values |= {"now": int(self.now), "low": low, "high": high, "sale": search.on_sale_only}
        return [Candidate._make(row) for row in self.conn.execute(statement, values).all()]


def price_range(search: Search) -> tuple[int, int]:
    high = MAX_AMOUNT if search.max_price is None else search.max_price
    return min(max(search.min_price or 0, 0), MAX_AMOUNT + 1), min(max(high, 0), MAX_AMOUNT)


def _category(name: str) -> Match:
    # A name with no words gives the bare prefix, which no product has.
    return AllOf([CATEGORY + part for part in stems(name[:200]) or [""]])


@cache
def _statement(
    postgres: bool, slot: int, indexed: bool, priced: bool, in_stock: bool, limit: int
) -> Executable:
    """Shaped so that prices and stock are looked up one match at a time, until the limit."""
    index = product_indexes[slot]
    if indexed:
        source = select(index.table.c.rowid.label("number")).where(index.matches(postgres))
    else:
        in_slot = products.c.number.between(slot * SLOT_SIZE, (slot + 1) * SLOT_SIZE - 1)
        source = select(products.c.number).where(in_slot)
    source = source.where(source.selected_columns[0] > bindparam("after"))
    if postgres:
        # An offset keeps the planner from moving the lookups below the sort.
        source = source.order_by(source.selected_columns[0]).offset(_constant(0))
    matches = source.subquery()
    passing = select(matches.c.number).order_by(matches.c.number).limit(_constant(limit))
    if priced or in_stock:
        passing = passing.where(_has_variant(matches.c.number, priced, in_stock))
    window = passing.subquery()
    return (
        select(
            products.c.number,
            products.c.title_stems,
            products.c.label_stems,
            products.c.kind_stems,
            true() if in_stock else _has_variant(window.c.number, priced, True),
        )
        .join_from(window, products, products.c.number == window.c.number)
        .order_by(window.c.number)
    )


def _has_variant(number: ColumnElement[int], priced: bool, in_stock: bool) -> ColumnElement[bool]:
    own = select(variants.c.position).where(variants.c.product_number == number)
    if priced:
        low, high = bindparam("low", type_=BigInteger), bindparam("high", type_=BigInteger)
        own = own.where(current_price.between(low, high))
        reduced = func.coalesce(variants.c.list_price, variants.c.price) > current_price
        own = own.where(reduced | ~bindparam("sale", type_=Boolean))
    if in_stock:
        own = own.select_from(variants_with_stock).where(func.coalesce(available, 1) > 0)
    # Not EXISTS, which PostgreSQL likes to answer by reading every variant.
    return own.limit(_constant(1)).scalar_subquery().is_not(None)


def _constant(number: int) -> ColumnElement[int]:
    """Written into the SQL, so that a prepared statement's plan can count on it."""
    return literal_column(str(number), Integer)
