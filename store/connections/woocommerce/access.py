"""Recognising a WooCommerce site, and asking its owner for keys."""

from contextlib import aclosing
from urllib.parse import urlencode

from store.connections.errors import ShopFailed
from store.connections.woocommerce.client import SHOPPER_SECONDS, Client, NotWordPress
from store.errors import SetupError


async def recognises(url: str) -> bool:
    async with aclosing(Client(url)) as client:
        try:
            site = await client.get("", _fields="namespaces", seconds=2 * SHOPPER_SECONDS)
        except NotWordPress:
            return False
        except ShopFailed as error:
            raise SetupError(str(error)) from None
    return isinstance(site, dict) and "wc/v3" in site.get("namespaces", ())


def how_to_get_keys(url: str) -> str:
    page = f"{url}/wp-admin/admin.php?page=wc-settings&tab=advanced&section=keys&create-key=1"
    return f"Make a key with Read/Write permissions, and paste its two parts here:\n  {page}"


def approval_page(url: str, callback_url: str) -> str:
    """Once the owner approves, WooCommerce posts the keys to the callback."""
    query = {
        "app_name": "Shopkeeper",
        "scope": "read_write",
        "user_id": "shopkeeper",
        "return_url": f"{url}/wp-admin/admin.php?page=wc-settings&tab=advanced&section=keys",
        "callback_url": callback_url,
    }
    return f"{url}/wc-auth/v1/authorize?{urlencode(query)}"
