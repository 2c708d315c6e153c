"""The two interfaces: what the store asks of any shop, and what each outside kind provides."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from typing import Protocol

from store.basket import Basket
from store.checkout.pricer import Pricer
from store.connections.model import CatalogPage, Item, Listing, Offer, Profile


class Backend(Pricer, Protocol):
    """Whoever owns the catalog, prices and orders: `BuiltIn`, or `Connected` to a `Remote`."""


class Remote(Protocol):
    """One kind of outside shop. It never touches the database. Any call may raise ShopFailed."""

    name: str

    async def profile(self) -> Profile:
        """Also proves that the keys work, and that the shop's version is one we can use."""

    def catalog(self, profile: Profile, since: float | None) -> AsyncIterator[CatalogPage]:
        """What changed after `since`, or everything. There is always at least one page."""

    async def listings(
        self, profile: Profile, ids: Collection[str]
    ) -> Mapping[str, Listing | None]:
        """These products as they are now, with an entry for each id."""

    async def quote(self, profile: Profile, basket: Basket, items: Sequence[Item]) -> Offer:
        """The basket holds only what a price can depend on, and an address only if it is usable."""

    async def hand_over(
        self, profile: Profile, basket: Basket, items: Sequence[Item], reference: str
    ) -> str:
        """A link to the shop's own checkout, whose order should carry the reference."""

    async def aclose(self) -> None: ...
