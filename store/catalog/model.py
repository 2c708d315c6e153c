"""What the catalog holds, as the rest of the shop sees it."""

from dataclasses import dataclass
from typing import Literal

STANDARD_TAX = "standard"
NO_TAX = "none"

Sort = Literal["price_asc", "price_desc"]


@dataclass(frozen=True, slots=True)
class ConsumerNotice:
    """A warning that the buyer must see beside the item, in the merchant's words."""

    kind: str  # Such as "prop_65".
    text: str  # Plain text.


@dataclass(frozen=True, slots=True)
class Variant:
    """Something buyable, with today's price and stock."""

    id: str
    product_id: str
    title: str  # The product's title with the option values: "Camisole (Navy / M)".
    price: int
    available: int | None = None  # None when stock is not tracked.
    options: tuple[tuple[str, str], ...] = ()
    list_price: int | None = None  # The higher, crossed-out price.
    image: str | None = None  # An http(s) URL, or a path on this server.
    sku: str | None = None
    barcode: str | None = None
    grams: int = 0
    ships: bool = True
    tax_class: str = STANDARD_TAX
    tags: tuple[str, ...] = ()
    most: int | None = None  # In one order, together with its product's other variants.
    min_age: int | None = None
    # For buyers who have paid. With no link staff must send it, and None is not sent by email.
    downloads: tuple[str, ...] | None = None
    notices: tuple[ConsumerNotice, ...] = ()
    withheld_from_google: bool = False  # Its feed has `native_commerce`, and not as true.

    @property
    def in_stock(self) -> bool:
        return self.available is None or self.available > 0

    @property
    def label(self) -> str:
        return " / ".join(value for _, value in self.options)


@dataclass(frozen=True, slots=True)
class Product:
    id: str
    title: str
    variants: tuple[Variant, ...]  # From a search, the best match in stock comes first.
    description: str = ""
    brand: str | None = None
    category: str | None = None
    url: str | None = None
    pictures: tuple[str, ...] = ()  # Besides those of its variants, which it may repeat.
    attributes: tuple[tuple[str, str], ...] = ()  # Facts that are no choice, such as material.
    variant_named: bool = False  # The query singled out the first variant.

    @property
    def notices(self) -> list[str]:
        """Each once. One that only some variants have says which."""
        labels: dict[str, list[str]] = {}
        for variant in self.variants:
            for text in dict.fromkeys(notice.text for notice in variant.notices):
                labels.setdefault(text, []).append(variant.label or variant.title)
        return [
            text if len(which) == len(self.variants) else f"{', '.join(which)}: {text}"
            for text, which in labels.items()
        ]


@dataclass(frozen=True, slots=True)
class Search:
    text: str = ""
    min_price: int | None = None
    max_price: int | None = None
    categories: tuple[str, ...] = ()  # Any of these.
    in_stock_only: bool = False
    on_sale_only: bool = False  # Below its list price.
    sort: Sort | None = None  # Otherwise the best match is first.
    offset: int = 0
    limit: int = 6


@dataclass(frozen=True, slots=True)
class SearchPage:
    products: tuple[Product, ...]
    has_more: bool = False
    corrected: str | None = None  # What was searched for instead, after a typo.
    partial: bool = False  # Nothing had all the words, so these have only some.
    categories: tuple[str, ...] = ()  # Offered when nothing matches.
    whole_range: tuple[str, ...] = ()  # A small catalog's titles, when nothing matches in full.
