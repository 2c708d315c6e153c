"""The UCP capabilities that the shop offers."""

from dataclasses import dataclass

from protocol.ucp.versions import DIALECTS, NATIVE, Dialect, Feature, always

CHECKOUT = "dev.ucp.shopping.checkout"
FULFILLMENT = "dev.ucp.shopping.fulfillment"
DISCOUNT = "dev.ucp.shopping.discount"
BUYER_CONSENT = "dev.ucp.shopping.buyer_consent"
ORDER = "dev.ucp.shopping.order"
CART = "dev.ucp.shopping.cart"
CATALOG_SEARCH = "dev.ucp.shopping.catalog.search"
CATALOG_LOOKUP = "dev.ucp.shopping.catalog.lookup"


@dataclass(frozen=True, slots=True)
class Offer:
    page: str  # Under the version's specification/.
    schema: str  # Under the version's schemas/shopping/.
    extends: tuple[str, ...] = ()
    is_in: Feature = always


def _with_carts_and_catalog(dialect: Dialect) -> bool:
    return dialect.has_carts_and_catalog


OFFERS = {
    CHECKOUT: Offer("checkout", "checkout"),
    FULFILLMENT: Offer("fulfillment", "fulfillment", (CHECKOUT,)),
    DISCOUNT: Offer("discount", "discount", (CHECKOUT, CART)),
    BUYER_CONSENT: Offer("buyer-consent", "buyer_consent", (CHECKOUT,)),
    ORDER: Offer("order", "order"),
    CART: Offer("cart", "cart", is_in=_with_carts_and_catalog),
    CATALOG_SEARCH: Offer("catalog/search", "catalog_search", is_in=_with_carts_and_catalog),
    CATALOG_LOOKUP: Offer("catalog/lookup", "catalog_lookup", is_in=_with_carts_and_catalog),
}


def offered_in(version: str) -> dict[str, Offer]:
    return {name: offer for name, offer in OFFERS.items() if offer.is_in(DIALECTS[version])}


def shared_with(theirs: set[str], version: str = NATIVE) -> frozenset[str]:
    """What both sides list, less the extensions that are left without a parent."""
    both = theirs & offered_in(version).keys()
    return frozenset(n for n in both if not OFFERS[n].extends or both & set(OFFERS[n].extends))
