"""The kinds of shop that can be connected."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from store.connections.interface import Remote
from store.connections.woocommerce import access as woocommerce
from store.connections.woocommerce.shop import WooCommerce
from store.errors import SetupError
from store.settings.model import ConnectionSettings


@dataclass(frozen=True, slots=True)
class Kind:
    open: Callable[[ConnectionSettings], Remote]
    recognises: Callable[[str], Awaitable[bool]]  # By the shop's address, with no keys.
    how_to_get_keys: Callable[[str], str]
    approval_page: Callable[[str, str], str] | None = None  # By its address and our callback.


KINDS = {
    "woocommerce": Kind(
        WooCommerce, woocommerce.recognises, woocommerce.how_to_get_keys, woocommerce.approval_page
    ),
}


async def recognise(url: str) -> str:
    for name, kind in KINDS.items():
        if await kind.recognises(url):
            return name
    raise SetupError(
        f"No WooCommerce answers at {url}/wp-json/. Give the address of the shop's home page."
        " In WordPress, Settings > Permalinks must be anything but Plain."
    )
