"""The unpaid order that a connected shop holds while a payment here is under way."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from store.catalog.model import Variant
from store.catalog.repository import variants_by_id
from store.checkout.model import Cause, NotCharged
from store.connections.errors import ShopFailed
from store.connections.interface import OrderWriter
from store.connections.offers import Offers, Question, items_of
from store.db import jobs
from store.db.database import Database
from store.db.jobs import Job
from store.payments import repository as attempts
from store.payments.model import OPEN, Attempt, State

SWEEP = "stray_orders"
SWEEP_SECONDS = 60
STRAY_SECONDS = 600


@dataclass(frozen=True)
class OrderOpening:
    db: Database
    clock: Callable[[], float]
    writer: OrderWriter
    offers: Offers

    async def open_order(self, attempt: Attempt) -> str:
        if not (question := await self._question(attempt)):
            raise NotCharged(Cause.SOLD_OUT)
        await self.db.write(jobs.add, SWEEP, attempt.id, self.clock() + SWEEP_SECONDS)
        profile, items = await self.db.read(items_of, question.basket, question.variants)
        try:
            opening = await self.writer.open_order(profile, attempt, items)
            if opening.id:
                return opening.id
            if opening.was_paid_before:
                raise NotCharged(Cause.SENT_BEFORE)
            # First, since a pending order counts as a use of its coupon.
            await self.writer.cancel_unpaid(attempt.reference)
            offer = await self.offers.ask(question)
        except ShopFailed as error:
            await self.offers.failed(question, error)
            raise NotCharged(Cause.SHOP_UNREACHABLE) from None
        # If its cart stands by a price that its orders do not, trying again here cannot help.
        is_stuck = offer.quote == attempt.purchase.quote
        await self.offers.keep(question, replace(offer, only_there=offer.only_there or is_stuck))
        is_repriced = offer.quote and offer.quote.total != attempt.purchase.quote.total
        cause = Cause.PRICE_OR_STOCK_CHANGED if is_repriced or offer.limits else Cause.NOT_AS_SHOWN
        raise NotCharged(cause, opening.words)

    async def obstacle(self, attempt: Attempt) -> Cause | None:
        if not (question := await self._question(attempt)):
            return Cause.SOLD_OUT
        try:
            # An order takes any quantity, so only a cart can say whether the goods are there.
            awaits_payment, offer = await asyncio.gather(
                self.writer.awaits_payment(attempt), self.offers.ask(question.goods_alone)
            )
        except ShopFailed as error:
            await self.offers.failed(question, error)
            return Cause.SHOP_UNREACHABLE
        if offer.objections or offer.limits:
            await self.offers.forget(question)
            return Cause.SOLD_OUT
        return None if awaits_payment else Cause.NOT_AS_SHOWN

    async def release(self, attempt: Attempt) -> None:
        """At once, so that the next try can use the same coupon. `sweep` makes sure of it."""
        with suppress(ShopFailed):
            await self.writer.cancel_unpaid(attempt.reference)

    async def sweep(self, job: Job) -> float | None:
        attempt = await self.db.read(attempts.get, job.key)
        if attempt.state in OPEN:
            return 5 * SWEEP_SECONDS if attempt.state is State.IN_REVIEW else SWEEP_SECONDS
        if attempt.state is not State.CLOSED:
            return None
        await self.writer.cancel_unpaid(attempt.reference)
        # An order whose reply never came may still be on its way.
        is_recent = self.clock() < attempt.created_at + STRAY_SECONDS
        return STRAY_SECONDS / 2 if is_recent and not attempt.outside_id else None

    async def _question(self, attempt: Attempt) -> Question | None:
        """None if something in it is no longer sold."""
        basket = attempt.purchase.basket
        variants: Mapping[str, Variant] = await self.db.read(
            variants_by_id, basket.quantities, self.clock()
        )
        return Question.about(basket, variants) if len(variants) == len(basket.lines) else None
