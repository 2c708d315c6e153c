"""The kinds of shop that can be connected."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from store.connections.interface import Remote
from store.connections.shopify import access as shopify
from store.connections.shopify.shop import Shopify
from store.connections.woocommerce import access as woocommerce
from store.connections.woocommerce.shop import WooCommerce
from store.errors import SetupError
from store.settings.model import ConnectionSettings


@dataclass(frozen=True, slots=True)
class Kind:
    open: Callable[[ConnectionSettings], Remote]
    recognises: Callable[[str], Awaitable[bool]]  # By the shop's address, with no keys.
    how_to_get_keys: Callable[[str], str]
    keys: Mapping[str, str]  # What the merchant is asked for, by setting.
    needs_keys: bool = True
    caveat: Callable[[ConnectionSettings], str] = lambda _: ""  # What is lost without them.
    approval_page: Callable[[str, str], str] | None = None  # By its address and our callback.


# Shopify is asked first, since it may redirect WooCommerce's probe, which ends the search.
KINDS = {
    "shopify": Kind(
        Shopify,
        shopify.recognises,
        shopify.how_to_get_keys,
        shopify.KEYS,
        needs_keys=False,
        caveat=shopify.caveat,
    ),
    "woocommerce": Kind(
        WooCommerce,
        woocommerce.recognises,
        woocommerce.how_to_get_keys,
        {"key": "Key", "secret": "Secret"},
        approval_page=woocommerce.approval_page,
    ),
}


async def recognise(url: str) -> tuple[str, str]:
    """The kind of shop, and its home page, which may be above the page at this address."""
    home = url
    for _ in urlsplit(url).path.split("/"):
        for name, kind in KINDS.items():
            if await kind.recognises(home):
                return name, home
        home = home.rpartition("/")[0]
    raise SetupError(
        f"No WooCommerce answers at {url}/wp-json/, and no Shopify store is at {url}."
        " Give the address of the shop's home page, or its myshopify.com address."
        " In WordPress, Settings > Permalinks must be anything but Plain."
    )
