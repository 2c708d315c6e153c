"""Shopify as a connected shop."""

import time
from collections.abc import AsyncIterator, Collection, Mapping, Sequence

from store.basket import Basket
from store.connections.errors import BasketRefused, reading_replies
from store.connections.model import CatalogPage, Item, Listing, Offer, Profile
from store.connections.orders.model import OrderChanges, OutsideOrder
from store.connections.shopify import access, cart, orders
from store.connections.shopify.catalog import CatalogReader
from store.connections.shopify.client import Client
from store.settings.model import ConnectionSettings

# The `updated_at` filter is answered by a search index, which may be behind.
INDEX_LAG_SECONDS = 60


class Shopify:
    name = "Shopify"
    # A poll never shows a product that was taken off sale.
    hands_over_note = True
    full_pass_seconds = 30 * 60
    writer = hints = None

    def __init__(self, settings: ConnectionSettings) -> None:
        access.check(settings)
        self._with_tests = settings.test_orders
        secrets = (settings.storefront_token, settings.key, settings.secret)
        self._client = Client(settings.url, *(s.get_secret_value() if s else "" for s in secrets))

    async def profile(self) -> Profile:
        with reading_replies(self.name):
            return await access.read_profile(self._client)

    async def catalog(self, profile: Profile, since: float | None) -> AsyncIterator[CatalogPage]:
        with reading_replies(self.name):
            reader = CatalogReader(self._client, profile)
            async for page in reader.pages(since and since - INDEX_LAG_SECONDS):
                yield page

    async def listings(
        self, profile: Profile, ids: Collection[str]
    ) -> Mapping[str, Listing | None]:
        with reading_replies(self.name):
            return await CatalogReader(self._client, profile).by_id(ids)

    async def quote(self, profile: Profile, basket: Basket, items: Sequence[Item]) -> Offer:
        with reading_replies(self.name):
            created = await cart.create(self._client, profile, basket, items)
            return cart.offer_of(created, profile, basket, items)

    async def hand_over(
        self, profile: Profile, basket: Basket, items: Sequence[Item], reference: str
    ) -> str:
        with reading_replies(self.name):
            created = await cart.create(self._client, profile, basket, items, reference)
            offer = cart.offer_of(created, profile, basket, items)
            if offer.objections or offer.limits:
                raise BasketRefused(offer)
            return str(created["cart"]["checkoutUrl"])

    async def changed_orders(self, since: float) -> OrderChanges:
        if not self._client.has_admin:
            return OrderChanges({}, time.time())
        with reading_replies(self.name):
            return await orders.changed_orders(self._client, since - INDEX_LAG_SECONDS)

    async def order(self, profile: Profile, order_id: str) -> OutsideOrder | None:
        if not self._client.has_admin:
            return None
        with reading_replies(self.name):
            return await orders.read_order(self._client, profile, order_id, self._with_tests)

    async def payer_email(self, order_id: str) -> str:
        with reading_replies(self.name):
            return await orders.payer_email(self._client, order_id)

    def admin_url(self, order_id: str) -> str:
        return f"{self._client.url}/admin/orders/{order_id}"

    async def aclose(self) -> None:
        await self._client.aclose()
