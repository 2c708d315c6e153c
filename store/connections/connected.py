"""A shop that the merchant already runs, which owns the catalog, the prices and the orders."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy import Connection

from store.addresses import address_faults
from store.basket import Basket
from store.catalog.errors import NoLongerSold
from store.catalog.model import Variant
from store.catalog.repository import variants_by_id
from store.checkout import readiness
from store.checkout.errors import (
    AtMost,
    NotServed,
    ShippingOptionGone,
    ShopUnreachable,
)
from store.checkout.model import Cause, Checkout, PayThere
from store.checkout.pricer import Priced
from store.connections import repository
from store.connections.errors import BasketRefused, ShopFailed
from store.connections.interface import Hints, Remote
from store.connections.model import Offer
from store.connections.offers import QUOTING, Offers, Question, items_of
from store.connections.orders.following import FOLLOW, ORDER_POLL, Following
from store.connections.orders.model import hand_over_reference
from store.connections.orders.opening import SWEEP, OrderOpening
from store.connections.orders.writing import Writing
from store.connections.sync import SYNC, CatalogSync
from store.db import jobs
from store.db.database import Database
from store.db.jobs import Handler, Job
from store.errors import ShopError
from store.inventory.errors import OutOfStock
from store.orders.model import Order
from store.orders.service import Orders
from store.orders.subscribers import OUTSIDE_ORDER
from store.payments.model import Attempt
from store.pricing.model import Quote
from store.pricing.service import price
from store.settings.model import ConnectionSettings
from store.settings.rates import Rates

HAND_OVER_SECONDS = 7 * 86400  # How long we look out for the order.
HINTS, HINT_PATH = "catalog_webhooks", "/connection/webhook"
HINT_SECONDS = 2  # So that a burst of changes costs one poll.
LOOK_UP_SECONDS = 8
RECURRING = (SYNC, ORDER_POLL, HINTS)


@dataclass(frozen=True)
class Connected:
    settings: ConnectionSettings
    db: Database
    clock: Callable[[], float]
    no_rates: Rates  # For the catalog's prices alone, while the shop has given no quote.
    home_country: str
    remote: Remote
    offers: Offers
    sync: CatalogSync
    opening: OrderOpening | None  # None for a kind that takes no orders from us.

    def jobs(self, orders: Orders, public_url: str | None) -> dict[str, Handler]:
        following = Following(self.db, self.remote, orders.refunds)
        handlers: dict[str, Handler] = {
            SYNC: self.sync.run_job,
            QUOTING: self.offers.check,
            ORDER_POLL: following.poll,
            FOLLOW: following.follow,
        }
        if self.opening:
            writing = Writing(self.db, self.opening.writer, orders, following)
            handlers |= {SWEEP: self.opening.sweep, OUTSIDE_ORDER: writing.tell}
        if public_url and self.remote.hints:
            handlers[HINTS] = partial(_subscribe, self.remote.hints, public_url + HINT_PATH)
        return handlers

    @property
    def pays_there(self) -> bool:
        return self.settings.pay == "there"

    @property
    def takes_note(self) -> bool:
        return not self.pays_there or self.remote.hands_over_note

    def price(
        self, connection: Connection, basket: Basket, variants: Mapping[str, Variant]
    ) -> Priced:
        problems = list(readiness.line_problems(basket, variants))
        offer = (
            Offer() if problems else self.offers.get(connection, Question.about(basket, variants))
        )
        quote = offer.quote or price(
            replace(basket, codes=()), variants, self.no_rates, {}, self.clock()
        )
        problems += _objections(basket, offer)
        # The catalog's own prices are never charged.
        if self.pays_there or offer.only_there or not (offer.quote or problems):
            problems = problems or [PayThere()]
        else:
            problems += _missing_details(basket, offer, quote)
        return Priced(quote, tuple(problems))

    def real_codes(
        self, connection: Connection, basket: Basket, variants: Mapping[str, Variant]
    ) -> set[str]:
        is_on_sale = basket.lines and variants.keys() >= basket.quantities.keys()
        offer = is_on_sale and self.offers.kept(connection, Question.about(basket, variants))
        refused = offer.quote.warnings if offer and offer.quote else ()
        return {code.casefold() for code in basket.codes} - {r.typed.casefold() for r in refused}

    async def open_order(self, attempt: Attempt) -> str | None:
        if attempt.is_test and not self.settings.test_orders:
            return None
        assert self.opening is not None  # The settings allow no payment here without one.
        return await self.opening.open_order(attempt)

    async def obstacle(self, attempt: Attempt) -> Cause | None:
        return await self.opening.obstacle(attempt) if self.opening and attempt.outside_id else None

    async def release(self, attempt: Attempt) -> None:
        if self.opening and attempt.outside_id:
            await self.opening.release(attempt)

    async def take_hint(self, headers: Mapping[str, str], body: bytes) -> None:
        if self.remote.hints and self.remote.hints.is_signed(headers, body):
            await self.db.write(jobs.hurry, SYNC, SYNC, self.clock() + HINT_SECONDS)

    async def hand_over(self, checkout: Checkout) -> str:
        """A link to the shop's own checkout, with a new cart that holds this basket."""
        basket, reference = checkout.basket, hand_over_reference(checkout.id)
        variants = await self.db.read(variants_by_id, basket.quantities, self.clock())
        if gone := [line for line in basket.lines if line.variant_id not in variants]:
            raise NoLongerSold(gone[0].title)
        question = Question.about(basket, variants)
        profile, items = await self.db.read(items_of, basket, question.variants)
        try:
            sent = replace(question.basket, note=basket.note)
            link = await self.remote.hand_over(profile, sent, items, reference)
        except BasketRefused as error:
            await self.offers.keep(question, error.offer)
            raise
        except ShopFailed as error:
            await self.offers.failed(question, error)
            raise ShopUnreachable from None
        expires_at = self.clock() + HAND_OVER_SECONDS
        await self.db.write(repository.save_hand_over, reference, checkout.id, expires_at)
        return link

    async def was_paid_by(self, order: Order, email: str) -> bool:
        """The payer's address stays in the shop, so only the shop can say."""
        assert order.outside_id is not None
        profile = await self.db.read(repository.profile)
        try:
            async with asyncio.timeout(LOOK_UP_SECONDS):
                theirs = await self.remote.order(profile, order.outside_id)
                if not (theirs and theirs.is_same_as(order)):
                    return False
                return (await self.remote.payer_email(theirs.id)).casefold() == email
        except (ShopFailed, TimeoutError):
            return False

    async def synced_at(self) -> float:
        state = await self.db.read(repository.state)
        return state.synced_at if state else 0

    async def aclose(self) -> None:
        await self.remote.aclose()


async def _subscribe(hints: Hints, url: str, job: Job) -> float:
    with suppress(ShopFailed):  # Polls work without, as with a key that may only read.
        await hints.subscribe(url)
    return 86400


def _objections(basket: Basket, offer: Offer) -> Iterator[ShopError]:
    if offer.is_unanswered:
        yield ShopUnreachable()
    yield from offer.objections
    for index, line in enumerate(basket.lines):
        if (most := offer.limits.get(line.variant_id)) is not None:
            error = AtMost(line.title, most) if most else OutOfStock(line.title, 0)
            yield error.at(f"lines[{index}]")
    for name in offer.invalid_fields:
        part = basket.buyer if name == "email" else basket.address
        yield readiness.field_problem(part, name, "invalid" if getattr(part, name) else "required")
    if not offer.is_served:
        yield NotServed(basket.address)


def _missing_details(basket: Basket, offer: Offer, quote: Quote) -> Iterator[ShopError]:
    """Unless they are picked up, its orders have an address, even with nothing to ship."""
    yield from readiness.email_problems(basket)
    if readiness.is_for_pickup(basket, quote):
        yield from readiness.pickup_problems(basket, quote)
        return
    yield from readiness.recipient_problems(basket)
    is_placed = not address_faults(basket.address) and offer.is_served and not offer.invalid_fields
    if is_placed and offer.quote and quote.ships and not quote.shipping:
        option = basket.shipping_option
        yield NotServed(basket.address) if option is None else ShippingOptionGone(option)
