"""Recognising a Shopify store, and reading its settings."""

from contextlib import aclosing
from urllib.parse import urlsplit

from store.connections.errors import ShopFailed
from store.connections.model import Profile
from store.connections.shopify import queries
from store.connections.shopify.client import SHOPPER_SECONDS, Client
from store.errors import SetupError
from store.importing.values import one_line
from store.settings.model import ConnectionSettings

SCOPES = ("read_orders", "read_products")
KEYS = {"key": "Client ID", "secret": "Client secret", "storefront_token": "Storefront token"}


async def recognises(url: str) -> bool:
    """Even a refusal, as from a store with a password, comes with Shopify's headers."""
    async with aclosing(Client(url)) as client:
        try:
            response = await client.post_to_storefront(queries.SHOP, {}, SHOPPER_SECONDS)
        except ShopFailed:
            return False
    names = {"x-shopify-api-version", "x-shopid"} & set(response.headers)
    return bool(names) or response.headers.get("powered-by") == "Shopify"


def how_to_get_keys(url: str) -> str:
    return (
        "Each of these is optional: press Enter to go without.\n"
        "To follow orders, make an app at https://dev.shopify.com/dashboard with the scopes"
        f" {' and '.join(SCOPES)}, and install it.\n"
        "For tags and stock counts, or a store with a password, add the Headless channel and copy"
        " its private Storefront token."
    )


def check(settings: ConnectionSettings) -> None:
    if bool(settings.key) != bool(settings.secret):
        raise SetupError("Give both the Shopify app's client ID and its secret, or neither.")
    address = urlsplit(settings.url)
    # Plain HTTP is allowed only on this machine, as for a stand-in.
    if settings.key and address.scheme == "https" and not address.netloc.endswith(".myshopify.com"):
        raise SetupError(
            "Shopify takes an app's credentials only at the store's myshopify.com address, which"
            " is under Settings > Domains. Connect to that one."
        )


def caveat(settings: ConnectionSettings) -> str:
    if settings.key:
        return ""
    return (
        "Orders are not followed, so shoppers cannot ask about them here. To add that, run"
        " `shopkeeper connect https://STORE.myshopify.com --new-keys`."
    )


async def read_profile(client: Client) -> Profile:
    reply = await client.storefront(queries.SHOP)
    if client.has_admin:
        app = (await client.admin(queries.SCOPES)).data["currentAppInstallation"]
        granted = {scope["handle"].replace("write_", "read_") for scope in app["accessScopes"]}
        if missing := [scope for scope in SCOPES if scope not in granted]:
            raise ShopFailed(f"The Shopify app also needs the scope {' and '.join(missing)}.")
    # Every later query names this country, so that all prices are one market's.
    country = reply.data["localization"]["country"]
    return Profile(
        name=one_line(reply.data["shop"]["name"]),
        currency=country["currency"]["isoCode"],
        version=reply.headers.get("X-Shopify-API-Version", queries.VERSION),
        tax_included=False,  # The Storefront API does not say, and its carts show no tax.
        details={"country": country["isoCode"]},
        country=country["isoCode"],
    )
