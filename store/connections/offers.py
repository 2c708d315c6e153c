"""Asking a connected shop about a basket, and keeping its answer while the basket is unchanged."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy import Connection

from store.addresses import Address, Buyer, address_faults, is_email
from store.basket import Basket, Line
from store.catalog.model import Variant
from store.checkout.pricer import PriceNeeded
from store.connections import repository
from store.connections.errors import ShopFailed
from store.connections.interface import Remote
from store.connections.model import Item, Offer, Profile
from store.db import jobs
from store.db.database import Database
from store.db.jobs import Job
from store.ids import digest

QUOTING = "quoting"  # The job that shows staff a shop that prices no basket.
KEPT_SECONDS = 30 * 60
REFUSAL_SECONDS = 60  # Stock comes back, and coupons start.
PAUSE_SECONDS = 15  # After a failure, so that not every shopper waits for a timeout.

_PLACE = {"address_country", "address_region", "postal_code"}


@dataclass(frozen=True, slots=True)
class Question:
    """All that a price can depend on. Names and streets stay here until there is an order."""

    basket: Basket
    variants: tuple[Variant, ...]

    @classmethod
    def about(cls, basket: Basket, variants: Mapping[str, Variant]) -> "Question":
        place = replace(basket.address, street_address="", extended_address="")
        is_placed = _PLACE.isdisjoint(address_faults(place))
        # A coupon can be for one address only.
        email = basket.buyer.email if basket.codes and is_email(basket.buyer.email) else ""
        asked = Basket(
            lines=tuple(Line(line.id, line.variant_id, line.quantity) for line in basket.lines),
            buyer=Buyer(email=email),
            address=place if is_placed else Address(),
            shipping_option=basket.shipping_option,
            wants_pickup=basket.wants_pickup,
            codes=basket.codes,
        )
        goods = (replace(variants[line.variant_id], available=None) for line in basket.lines)
        return cls(asked, tuple(goods))

    @property
    def goods_alone(self) -> "Question":
        return replace(self, basket=Basket(lines=self.basket.lines))

    @property
    def key(self) -> str:
        return digest(self.basket, self.variants)


class Offers:
    def __init__(self, db: Database, remote: Remote, clock: Callable[[], float]) -> None:
        self._db, self._remote, self._clock = db, remote, clock
        self._asking: dict[str, asyncio.Task[None]] = {}
        self._paused_until = 0.0

    def kept(self, connection: Connection, question: Question) -> Offer | None:
        return repository.offer(connection, question.key, self._clock())

    def get(self, connection: Connection, question: Question) -> Offer:
        if offer := self.kept(connection, question):
            return offer
        if self._clock() < self._paused_until:
            return Offer(is_unanswered=True)
        raise PriceNeeded(partial(self._fetch_once, question))

    async def ask(self, question: Question) -> Offer:
        """The shop's answer at this moment, which is not kept."""
        profile, items = await self._db.read(items_of, question.basket, question.variants)
        return await self._remote.quote(profile, question.basket, items)

    async def keep(self, question: Question, offer: Offer) -> None:
        is_settled = offer.quote and not (offer.objections or offer.quote.warnings)
        seconds = KEPT_SECONDS if is_settled else REFUSAL_SECONDS

        def write(connection: Connection) -> None:
            repository.save_offer(connection, question.key, offer, self._clock() + seconds)
            jobs.remove(connection, QUOTING, QUOTING)

        await self._db.write(write)

    async def forget(self, question: Question) -> None:
        await self._db.write(repository.save_offer, question.key, Offer(), 0)

    async def failed(self, question: Question, error: ShopFailed) -> None:
        self._paused_until = until = self._clock() + PAUSE_SECONDS

        def write(connection: Connection) -> None:
            repository.save_offer(connection, question.key, Offer(is_unanswered=True), until)
            jobs.report(connection, QUOTING, QUOTING, f"Shoppers cannot check out. {error}")

        await self._db.write(write)

    async def check(self, job: Job | None = None) -> None:
        """Prove that the shop opens a cart."""
        await self.ask(Question(Basket(), ()))

    async def _fetch_once(self, question: Question) -> None:
        """Two requests about one basket share one call, which outlives either of them."""
        if (key := question.key) not in self._asking:
            self._asking[key] = asyncio.create_task(self._fetch(question))
            self._asking[key].add_done_callback(lambda _: self._asking.pop(key))
        await asyncio.shield(self._asking[key])

    async def _fetch(self, question: Question) -> None:
        try:
            await self.keep(question, await self.ask(question))
        except ShopFailed as error:
            await self.failed(question, error)


def items_of(
    connection: Connection, basket: Basket, variants: Sequence[Variant]
) -> tuple[Profile, list[Item]]:
    listings = repository.listings_by_id(connection, {variant.product_id for variant in variants})
    choices = {v.id: v.choices for listing in listings.values() for v in listing.variants}
    pairs = zip(basket.lines, variants, strict=True)
    return repository.profile(connection), [Item(*p, choices.get(p[1].id, {})) for p in pairs]
