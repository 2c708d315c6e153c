"""A shop that the merchant already runs, which owns the catalog, the prices and the orders."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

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
from store.checkout.model import Checkout, PayThere
from store.checkout.pricer import Priced
from store.connections import repository
from store.connections.errors import ShopFailed
from store.connections.interface import Remote
from store.connections.model import Offer
from store.connections.offers import Offers, Question, items_of
from store.connections.sync import CatalogSync
from store.db.database import Database
from store.errors import ShopError
from store.ids import digest
from store.pricing.model import Quote
from store.pricing.service import price
from store.settings.model import ConnectionSettings
from store.settings.rates import Rates

HAND_OVER_SECONDS = 7 * 86400  # How long we look out for the order.


@dataclass(frozen=True)
class Connected:
    settings: ConnectionSettings
    db: Database
    clock: Callable[[], float]
    no_rates: Rates  # For the catalog's prices alone, while the shop has given no quote.
    remote: Remote
    offers: Offers
    sync: CatalogSync

    @property
    def pays_there(self) -> bool:
        return self.settings.pay == "there"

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

    async def hand_over(self, checkout: Checkout) -> str:
        """A link to the shop's own checkout, with a new cart that holds this basket."""
        basket, reference = checkout.basket, digest("hand_over", checkout.id)
        variants = await self.db.read(variants_by_id, basket.quantities, self.clock())
        if gone := [line for line in basket.lines if line.variant_id not in variants]:
            raise NoLongerSold(gone[0].title)
        question = Question.about(basket, variants)
        profile, items = await self.db.read(items_of, basket, question.variants)
        try:
            link = await self.remote.hand_over(profile, question.basket, items, reference)
        except ShopFailed as error:
            await self.offers.failed(question, error)
            raise ShopUnreachable from None
        expires_at = self.clock() + HAND_OVER_SECONDS
        await self.db.write(repository.save_hand_over, reference, checkout.id, expires_at)
        return link

    async def synced_at(self) -> float:
        state = await self.db.read(repository.state)
        return state.synced_at if state else 0

    async def aclose(self) -> None:
        await self.remote.aclose()


def _objections(basket: Basket, offer: Offer) -> Iterator[ShopError]:
    if offer.is_unanswered:
        yield ShopUnreachable()
    yield from offer.objections
    for index, line in enumerate(basket.lines):
        if (most := offer.limits.get(line.variant_id)) is not None:
            yield AtMost(line.title, most).at(f"lines[{index}]")
    for name in offer.invalid_fields:
        part = basket.buyer if name == "email" else basket.address
        yield readiness.field_problem(part, name, "invalid" if getattr(part, name) else "required")
    if not offer.is_served:
        yield NotServed(basket.address)


def _missing_details(basket: Basket, offer: Offer, quote: Quote) -> Iterator[ShopError]:
    """Its orders have a billing address, even with nothing to ship."""
    yield from readiness.email_problems(basket)
    yield from readiness.recipient_problems(basket)
    is_placed = not address_faults(basket.address) and offer.is_served and not offer.invalid_fields
    if is_placed and offer.quote and quote.ships and not quote.shipping:
        yield ShippingOptionGone(basket.shipping_option or "")
