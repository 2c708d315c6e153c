"""Products as the catalog stores them, and reading them back for an import that keeps some."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple
from zlib import crc32

from sqlalchemy import ColumnElement, select

from store.catalog.repository import pairs
from store.catalog.tables import SLOT_SIZE, live_slot, products, variants
from store.db.database import Database

PRODUCTS_PER_READ = 1000


class VariantRow(NamedTuple):
    """Named after the columns of the variants table."""

    id: str
    price: int
    list_price: int | None
    sale_price: int | None
    sale_starts: int | None
    sale_ends: int | None
    stock: int | None
    pool: str | None
    title: str
    options: str
    image: str | None
    sku: str | None
    barcode: str | None
    grams: int
    ships: bool
    tax_class: str
    mark: str
    most: int | None = None
    min_age: int | None = None
    downloads: str | None = None
    notices: str | None = None
    withheld_from_google: bool | None = None


@dataclass(frozen=True, slots=True)
class Assembled:
    id: str
    title: str
    description: str
    brand: str | None
    categories: list[str]
    tags: list[str]
    url: str | None
    variants: list[VariantRow]
    pictures: Sequence[str] = ()
    attributes: Sequence[tuple[str, str]] = ()

    def digests(self) -> list[int]:
        """One for each variant, which changes with anything about it or its product."""
        shared = (self.id, self.title, self.description, self.brand, self.categories, self.tags)
        seed = crc32(repr((shared, self.url, *self.pictures, *self.attributes)).encode())
        return [crc32(repr(tuple(row)).encode(), seed) for row in self.variants]


def live_product(db: Database, product_id: str) -> Assembled | None:
    found = _page(db, products.c.slot == live_slot, products.c.id == product_id)
    return found[0][1] if found else None


def live_products(db: Database) -> Iterator[Assembled]:
    """A page at a time, so that no read stays open while the import writes."""
    with db.engine.connect() as conn:
        slot = conn.execute(select(live_slot)).scalar_one()
    last, end = slot * SLOT_SIZE - 1, (slot + 1) * SLOT_SIZE - 1
    while page := _page(db, products.c.number > last, products.c.number <= end):
        last = page[-1][0]
        yield from (product for _, product in page)


def merged(old: Assembled, new: Assembled) -> Assembled:
    """What the new one leaves empty stays as it was."""
    names = ("title", "description", "brand", "categories", "tags", "url", "pictures")
    given = {name: value for name in names if (value := getattr(new, name))}
    attributes = list((dict(old.attributes) | dict(new.attributes)).items())
    return replace(old, **given, attributes=attributes, variants=new.variants)


def _page(db: Database, *which: ColumnElement[bool]) -> list[tuple[int, Assembled]]:
    with db.engine.connect() as conn:
        page = select(products).where(*which).order_by(products.c.number)
        rows = {row.number: row for row in conn.execute(page.limit(PRODUCTS_PER_READ))}
        members = conn.execute(
            select(variants.c.product_number, *variants.c[VariantRow._fields])
            .where(variants.c.product_number.in_(list(rows)))
            .order_by(variants.c.product_number, variants.c.position)
        ).all()
    found = []
    for number, own in groupby(members, lambda member: member[0]):
        row = rows[number]
        product = Assembled(
            id=row.id,
            title=row.title,
            description=row.description,
            brand=row.brand,
            categories=row.categories.splitlines(),
            tags=row.tags.splitlines(),
            url=row.url,
            variants=[VariantRow(*member[1:]) for member in own],
            pictures=row.pictures.splitlines(),
            attributes=pairs(row.attributes),
        )
        found.append((number, product))
    return found
