"""What `shopkeeper doctor --for google` adds. It reads the settings, and asks Google nothing."""

from collections.abc import Awaitable, Callable

from server.settings import Settings
from store.checkout.model import GOOGLE
from store.errors import SetupError
from store.payments.provider import GOOGLE_PAY
from store.shop import Shop

PROFILE_URL = "https://ucp.goog/.well-known/ucp.json"


async def _address(settings: Settings, shop: Shop) -> str:
    if not settings.public_url:
        raise SetupError("Set public_url, so that Google can reach the shop.")
    return f"give Google {settings.public_url}/.well-known/ucp."


async def _links(settings: Settings, shop: Shop) -> str:
    required = ("privacy_policy", "terms_of_service")
    if missing := [f"links.{kind}" for kind in required if kind not in settings.links]:
        raise SetupError(f"Set {' and '.join(missing)}, which Google requires in every checkout.")
    return "the privacy policy and the terms of service are set."


async def _caller(settings: Settings, shop: Shop) -> str:
    platform = next((one for one in settings.platforms if one.name == GOOGLE), None)
    if platform is None:
        raise SetupError(
            f'Add [[platforms]] with name = "{GOOGLE}", profile_url = "{PROFILE_URL}" and an'
            " api_key to give to Google. Only that platform gets Google's codes and webhooks."
        )
    ways = {"its API key": platform.api_key, "its signature": platform.profile_url}
    return f"known by {' or '.join(way for way, is_set in ways.items() if is_set)}."


async def _webhooks(settings: Settings, shop: Shop) -> str:
    if settings.google is None:
        raise SetupError(
            "Set google.partner_id and SHOPKEEPER_GOOGLE__WEBHOOK_KEY. Google issues both."
        )
    return f"go to {settings.google.webhook_url}. The first order will show if the key works."


async def _google_pay(settings: Settings, shop: Shop) -> str:
    handler = next((one for one in shop.payments.handlers if one.name == GOOGLE_PAY), None)
    if not shop.payments.handlers:
        raise SetupError(
            "Buyers pay at the connected shop's own checkout, and Google must take the payment."
            ' With WooCommerce, set connection.pay = "here".'
        )
    if settings.payment.provider != "stripe":
        raise SetupError('It needs payment.provider = "stripe". Test keys will do for a trial.')
    if handler is None:
        raise SetupError("Set payment.google_merchant_id, from the Google Pay & Wallet Console.")
    merchant_id = settings.payment.google_merchant_id or "TEST"
    if not (merchant_id.isascii() and merchant_id.isalnum()):
        raise SetupError("payment.google_merchant_id may have only letters and digits.")
    return f"version {handler.version}, in {handler.config['environment']}."


async def _shipping(settings: Settings, shop: Shop) -> str:
    if not (shop.connected or any(zone.rates for zone in settings.shipping or ())):
        raise SetupError("Add a [[shipping]] zone with rates, since Google's orders are shipped.")
    return "has rates."


async def _merchant_center(settings: Settings, shop: Shop) -> str:
    return (
        "not checked. It needs a return policy, a support contact, native_commerce on each"
        " product, and feed ids that this shop sells. See docs/google.md."
    )


CHECKS: dict[str, Callable[[Settings, Shop], Awaitable[str]]] = {
    "Google's way in": _address,
    "Google's links": _links,
    "Google as a caller": _caller,
    "Google's webhooks": _webhooks,
    "Google Pay": _google_pay,
    "Google's shipping": _shipping,
    "Merchant Center": _merchant_center,
}
