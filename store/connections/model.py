"""What a connected shop tells us, in one shape for every kind. Amounts are in minor units."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from store.basket import Line
from store.catalog.model import Variant
from store.checkout.errors import ShopObjects
from store.pricing.model import Quote


@dataclass(frozen=True, slots=True)
class Profile:
    """The shop's own settings, read again with each full pass over the catalog."""

    name: str
    currency: str
    version: str
    tax_included: bool  # In the prices that its shoppers see.
    details: Mapping[str, Any] = field(default_factory=dict)  # JSON, for that kind alone.
    country: str = ""  # Where it is.


@dataclass(frozen=True, slots=True)
class ListedVariant:
    id: str
    price: int
    list_price: int | None = None
    stock: int | None = None  # None when there is no limit, or none that the shop tells.
    pool: str | None = None  # Variants with the same pool share one stock figure.
    options: tuple[tuple[str, str], ...] = ()
    image: str | None = None
    sku: str | None = None
    barcode: str | None = None
    ships: bool = True
    choices: Mapping[str, str] = field(default_factory=dict)  # What its cart needs beside the id.


@dataclass(frozen=True, slots=True)
class Listing:
    """A product that is for sale. Its text is plain, with no HTML."""

    id: str
    title: str
    variants: tuple[ListedVariant, ...]
    description: str = ""
    brand: str | None = None
    categories: tuple[str, ...] = ()  # Paths such as "Tea > Green", the main one first.
    tags: tuple[str, ...] = ()
    url: str | None = None
    pictures: tuple[str, ...] = ()
    attributes: tuple[tuple[str, str], ...] = ()  # Facts that are no choice.

    @property
    def without_figures(self) -> "Listing":
        bare = (replace(v, price=0, list_price=None, stock=None) for v in self.variants)
        return replace(self, variants=tuple(bare))


@dataclass(frozen=True, slots=True)
class CatalogPage:
    listings: Mapping[str, Listing | None]  # By product id. None is not for sale.
    read_at: float  # By the shop's own clock.
    share_done: float


@dataclass(frozen=True, slots=True)
class Item:
    """A basket's line, with what the shop needs to know it by."""

    line: Line
    variant: Variant
    choices: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Offer:
    """The shop's answer about one basket."""

    quote: Quote | None = None  # Without one, the catalog's prices are shown.
    objections: tuple[ShopObjects, ...] = ()
    limits: Mapping[str, int] = field(default_factory=dict)  # Exceeded ones, by variant id.
    invalid_fields: tuple[str, ...] = ()  # Of the address.
    is_served: bool = True  # The shop sells and delivers to the address.
    only_there: bool = False  # Only the shop's own checkout can take this order.
    is_unanswered: bool = False


@dataclass(frozen=True, slots=True)
class SyncState:
    url: str
    profile: Profile
    is_indexed: bool = False  # Search has every listing's current text.
    changed_since: float | None = None  # Where the next poll starts, by the shop's clock.
    passed_at: float = 0  # The last full pass.
    synced_at: float = 0
