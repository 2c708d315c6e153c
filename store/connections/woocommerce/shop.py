"""WooCommerce as a connected shop."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from urllib.parse import urlencode

from store.basket import Basket
from store.connections.errors import BasketRefused
from store.connections.model import CatalogPage, Item, Listing, Offer, Profile
from store.connections.orders.model import OrderChanges, OutsideOrder
from store.connections.woocommerce import cart, orders
from store.connections.woocommerce.catalog import CatalogReader
from store.connections.woocommerce.client import REST, Client, understood
from store.connections.woocommerce.profile import read_profile
from store.connections.woocommerce.webhooks import Webhooks
from store.connections.woocommerce.writer import Writer
from store.errors import SetupError
from store.settings.model import ConnectionSettings


class WooCommerce:
    name = "WooCommerce"
    hands_over_note = False  # Its cart has no place for one.
    full_pass_seconds = 6 * 3600

    def __init__(self, settings: ConnectionSettings) -> None:
        key, secret = (v.get_secret_value() if v else "" for v in (settings.key, settings.secret))
        if not (key and secret):
            raise SetupError(
                f"WooCommerce's keys are missing. Run `shopkeeper connect {settings.url}`."
            )
        self._client = Client(settings.url, key, secret)
        self._needs_to_write = settings.pay == "here"
        self.writer, self.hints = Writer(self._client), Webhooks(self._client, secret)

    async def profile(self) -> Profile:
        if self._needs_to_write:
            await self._client.call("POST", f"{REST}orders/batch", {})  # It changes nothing.
        with understood():
            return await read_profile(self._client)

    async def catalog(self, profile: Profile, since: float | None) -> AsyncIterator[CatalogPage]:
        with understood():
            async for page in CatalogReader(self._client, profile).pages(since):
                yield page

    async def listings(
        self, profile: Profile, ids: Collection[str]
    ) -> Mapping[str, Listing | None]:
        with understood():
            return await CatalogReader(self._client, profile).by_id(ids)

    async def quote(self, profile: Profile, basket: Basket, items: Sequence[Item]) -> Offer:
        with understood():
            filled = await cart.fill(self._client, profile, basket, items)
            return cart.offer_of(filled, profile, basket, items)

    async def hand_over(
        self, profile: Profile, basket: Basket, items: Sequence[Item], reference: str
    ) -> str:
        with understood():
            filled = await cart.fill(self._client, profile, basket, items)
            offer = cart.offer_of(filled, profile, basket, items)
        if offer.objections or offer.limits:
            raise BasketRefused(offer)  # Its checkout would leave the line out, without a word.
        # Unlike a checkout link, a session keeps "any" choices and several coupons. WooCommerce's
        # order attribution copies the utm values to the order.
        query = {
            "page_id": profile.details["checkout_page"],
            "session": filled.token,
            "utm_source": "shopkeeper",
            "utm_medium": "assistant",
            "utm_content": reference,
        }
        return f"{self._client.url}/?{urlencode(query)}"

    async def changed_orders(self, since: float) -> OrderChanges:
        with understood():
            return await orders.changed_orders(self._client, since)

    async def order(self, profile: Profile, order_id: str) -> OutsideOrder | None:
        with understood():
            return await orders.read_order(self._client, profile, order_id)

    async def payer_email(self, order_id: str) -> str:
        with understood():
            return await orders.payer_email(self._client, order_id)

    def admin_url(self, order_id: str) -> str:
        # With order tables, WooCommerce redirects this to their own page.
        return f"{self._client.url}/wp-admin/post.php?post={order_id}&action=edit"

    async def aclose(self) -> None:
        await self._client.aclose()
