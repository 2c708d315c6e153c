"""What matching products offer at this moment: the price and stock of the variants asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from pyroaring import BitMap
from sqlalchemy import BigInteger, ColumnElement, Connection, Executable, bindparam, func, select

from store.catalog.model import Product, Search, Variant
from store.catalog.repository import (
    available,
    current_price,
    products_by_number,
    variants_with_stock,
)
from store.catalog.search.language import Language
from store.catalog.search.query import Concept
from store.catalog.search.terms import option_words
from store.catalog.search.words import code
from store.catalog.tables import products, variants
from store.money import MAX_AMOUNT

ANY_PRICE = (0, MAX_AMOUNT)


class Offer(NamedTuple):
    number: int
    title: str
    in_stock: bool
    price: int = 0  # Only when sorting.


@dataclass(frozen=True, slots=True)
class Offers:
    conn: Connection
    language: Language
    search: Search
    now: float
    concepts: Sequence[Concept] = ()
    by_variant: BitMap | None = None  # The products with an option that the query names.

    def of(self, numbers: Sequence[int]) -> list[Offer]:
        """Those that pass the filters, in no order."""
        search = self.search
        whole = [n for n in numbers if search.sort or (self.by_variant and n in self.by_variant)]
        offers = self._of_any_variant(list(set(numbers).difference(whole)))
        if whole:
            for number, product in products_by_number(self.conn, whole, self.now).items():
                fits = self._fits(product)
                most = max(fits.values())
                asked = [v for v in product.variants if fits[v.id] == most and self._passes(v)]
                if best := min(asked, key=lambda v: (not v.in_stock, self._cost(v)), default=None):
                    offers.append(Offer(number, product.title, best.in_stock, best.price))
        return [offer for offer in offers if offer.in_stock or not search.in_stock_only]

    def best_variant_first(self, product: Product) -> Product:
        if len(product.variants) == 1:
            return product
        fits = self._fits(product)
        first, *others = sorted(
            product.variants,
            key=lambda v: (not self._passes(v), not v.in_stock, -fits[v.id], self._cost(v)),
        )
        named = all(fits[first.id] > fits[other.id] for other in others)
        return replace(product, variants=(first, *others), variant_named=named)

    def _of_any_variant(self, numbers: list[int]) -> list[Offer]:
        if not numbers:
            return []
        low, high = price_range(self.search)
        statement = _statement((low, high) != ANY_PRICE, self.search.on_sale_only)
        values = {"numbers": numbers, "now": int(self.now), "low": low, "high": high}
        return [Offer(*row) for row in self.conn.execute(statement, values).all()]

    def _fits(self, product: Product) -> dict[str, int]:
        """How much of the query each variant has."""
        if not self.concepts:
            codes = {code(self.search.text), *map(code, self.search.text.split())} - {""}
            return {
                v.id: bool(codes) and any(code(c) in codes for c in (v.id, v.sku, v.barcode) if c)
                for v in product.variants
            }
        fits, asked = {}, self._spaced(self.search.text)
        for variant in product.variants:
            texts = (variant.title.removesuffix(f" ({variant.label})"), variant.label)
            written = (word for text in texts for word in option_words(text, self.language))
            present = set(map(self.language.stem, written))
            # Word by word, "32 x 32" fits a 24 x 32 just as well, and "32 x 30" a 30 x 32.
            phrases = (self._spaced(value) for _, value in variant.options)
            whole = sum(phrase in asked for phrase in phrases if " " in phrase.strip())
            fits[variant.id] = whole + sum(concept.is_in(present) for concept in self.concepts)
        return fits

    def _spaced(self, text: str) -> str:
        return f" {' '.join(self.language.words(text))} "

    def _passes(self, variant: Variant) -> bool:
        low, high = price_range(self.search)
        is_reduced = variant.list_price is not None
        return low <= variant.price <= high and (is_reduced or not self.search.on_sale_only)

    def _cost(self, variant: Variant) -> int:
        return {None: 0, "price_asc": variant.price, "price_desc": -variant.price}[self.search.sort]


def price_range(search: Search) -> tuple[int, int]:
    high = MAX_AMOUNT if search.max_price is None else search.max_price
    return min(max(search.min_price or 0, 0), MAX_AMOUNT + 1), min(max(high, 0), MAX_AMOUNT)


@cache
def _statement(priced: bool, on_sale: bool) -> Executable:
    filters: list[ColumnElement[bool]] = []
    if priced:
        low, high = bindparam("low", type_=BigInteger), bindparam("high", type_=BigInteger)
        filters.append(current_price.between(low, high))
    if on_sale:
        filters.append(func.coalesce(variants.c.list_price, variants.c.price) > current_price)
    in_stock = _has_variant(*filters, func.coalesce(available, 1) > 0)
    offers = select(products.c.number, products.c.title, in_stock)
    offers = offers.where(products.c.number.in_(bindparam("numbers", expanding=True)))
    return offers.where(_has_variant(*filters)) if filters else offers


def _has_variant(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    own = select(variants.c.position).select_from(variants_with_stock)
    own = own.where(variants.c.product_number == products.c.number, *conditions)
    # Not EXISTS, which PostgreSQL likes to answer by reading every variant.
    return own.limit(1).scalar_subquery().is_not(None)
