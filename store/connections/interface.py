"""The two interfaces: what the store asks of any shop, and what each outside kind provides."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from typing import Protocol

from store.basket import Basket
from store.checkout.pricer import Pricer
from store.connections.model import CatalogPage, Item, Listing, Offer, Profile
from store.connections.orders.model import Opening, OrderChanges, OutsideOrder
from store.payments.model import Attempt
from store.payments.seller import Seller


class Backend(Pricer, Seller, Protocol):
    """Whoever owns the catalog, prices and orders: `BuiltIn`, or `Connected` to a `Remote`."""


class OrderWriter(Protocol):
    """For `pay = "here"`. Each call is safe to repeat, but not to make twice at once."""

    async def open_order(
        self, profile: Profile, attempt: Attempt, items: Sequence[Item]
    ) -> Opening:
        """Create it unpaid under the attempt's reference, and compare it with the quote."""

    async def awaits_payment(self, attempt: Attempt) -> bool:
        """Staff have neither canceled its order nor changed the total."""

    async def cancel_unpaid(self, reference: str) -> None: ...

    async def mark_paid(self, attempt: Attempt) -> None: ...

    async def cancel(self, attempt: Attempt) -> None: ...

    async def record_refund(self, order: OutsideOrder, amount: int, reference: str) -> None:
        """Moves no money. The caller has looked for the reference among the order's refunds."""


class Hints(Protocol):
    """Webhooks that say when the catalog has changed."""

    async def subscribe(self, url: str) -> None: ...

    def is_signed(self, headers: Mapping[str, str], body: bytes) -> bool: ...


class Remote(Protocol):
    """One kind of outside shop. It never touches the database. Any call may raise ShopFailed."""

    name: str
    full_pass_seconds: int  # Between reads of the whole catalog.
    hands_over_note: bool  # The buyer's note reaches the shop's own checkout.

    @property
    def writer(self) -> OrderWriter | None: ...

    @property
    def hints(self) -> Hints | None: ...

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

    async def changed_orders(self, since: float) -> OrderChanges: ...

    async def order(self, profile: Profile, order_id: str) -> OutsideOrder | None:
        """None if it is gone."""

    async def payer_email(self, order_id: str) -> str:
        """Empty if there is none. It is never stored."""

    def admin_url(self, order_id: str) -> str:
        """The order's page for staff."""

    async def aclose(self) -> None: ...
