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
