"""The catalog, at this moment's prices and stock."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from sqlalchemy import Connection

from store.catalog import repository
from store.catalog.boilerplate import Boilerplate
from store.catalog.model import Product, Search, SearchPage
from store.catalog.search.finder import CatalogSearch
from store.db import audit
from store.db.database import Database
from store.errors import InvalidInput, NotFound
from store.money import MAX_AMOUNT


@dataclass(frozen=True)
class Catalog:
    db: Database
    clock: Callable[[], float]
    finder: CatalogSearch
    boilerplate: Boilerplate = field(default_factory=Boilerplate, kw_only=True)

    async def search(self, search: Search) -> SearchPage:
        finder, now = self.finder, self.clock()
        if finder.is_quick(search) and (
            page := await self.db.glance(finder.find_if_loaded, search, now)
        ):
            return page
        return await self.db.read(finder.find, search, now)

    async def products(self, *ids: str) -> dict[str, Product]:
        """By product or variant id. Unknown ids are left out."""
        return await self.db.read(repository.products_by_id, ids, self.clock())

    async def as_listed(self, *ids: str) -> list[Product]:
        """The same products, each once, with their variants in the catalog's order."""
        return await self.db.read(repository.products_as_listed, ids, self.clock())

    async def set_price(
        self, variant_id: str, price: int, list_price: int | None, staff: str
    ) -> None:
        """It stands until an import gives the variant a price."""
        if not 0 < price <= MAX_AMOUNT:
            raise InvalidInput(f"A price must be from 1 to {MAX_AMOUNT:,}, in minor units.")
        if list_price is not None and not price < list_price <= MAX_AMOUNT:
            raise InvalidInput(f"A list price must be above the price, and at most {MAX_AMOUNT:,}.")

        def write(connection: Connection) -> None:
            now = self.clock()
            before = repository.set_price(connection, variant_id, price, list_price, now)
            if before is None:
                raise NotFound(f"Nothing for sale has the id {variant_id}.")
            audit.record(
                connection, now, staff, "price_set", variant_id, before=before, after=price
            )

        await self.db.write(write)

    async def abridged(self, products: Sequence[Product]) -> tuple[Product, ...]:
        """For a short view: without the passages that many descriptions share."""
        texts = [product.description for product in products]
        if any(texts):
            texts = await self.boilerplate.strip(self.db, texts)
        return tuple(replace(p, description=text) for p, text in zip(products, texts, strict=True))

    async def categories(self) -> tuple[str, ...]:
        """The largest first."""
        return await self.db.glance(repository.top_categories)

    async def picture_sites(self) -> list[str]:
        """The origins that serve the most pictures, as counted at import."""
        return await self.db.glance(repository.picture_sites)

    async def known_ids(self, names: Sequence[str]) -> set[str]:
        return await self.db.read(repository.known_ids, names)

    async def labels(self, kind: Literal["categories", "tags"]) -> set[str]:
        """Every one that a product on sale has. It reads the whole catalog."""
        return await self.db.read(repository.labels, kind)

    async def tax_classes(self) -> list[str]:
        return await self.db.read(repository.tax_classes)
