"""Reading the catalog, at this moment's prices and stock."""

from collections.abc import Callable
from dataclasses import dataclass

from store.catalog import repository
from store.catalog.model import Product, Search, SearchPage
from store.catalog.search.finder import CatalogSearch
from store.db.database import Database


@dataclass(frozen=True)
class Catalog:
    db: Database
    clock: Callable[[], float]
    finder: CatalogSearch

    async def search(self, search: Search) -> SearchPage:
        return await self.db.read(self.finder.find, search, self.clock())

    async def products(self, *ids: str) -> dict[str, Product]:
        """By product or variant id. Unknown ids are left out."""
        return await self.db.read(repository.products_by_id, ids, self.clock())

    async def categories(self) -> tuple[str, ...]:
        """The largest first."""
        return await self.db.read(repository.top_categories)

    async def tax_classes(self) -> list[str]:
        return await self.db.read(repository.tax_classes)
