"""The built-in shop, whose prices come from the settings and whose orders stay here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from store.basket import Basket
from store.catalog.model import Variant
from store.catalog.repository import categories_of
from store.checkout import readiness
from store.checkout.pricer import Priced
from store.payments.model import Attempt
from store.pricing import repository as discount_uses
from store.pricing.model import customer_key
from store.pricing.service import price
from store.settings.rates import Rates


@dataclass(frozen=True)
class BuiltIn:
    rates: Rates
    clock: Callable[[], float]
    pays_there = False

    def price(
        self, connection: Connection, basket: Basket, variants: Mapping[str, Variant]
    ) -> Priced:
        given, email = {code.casefold() for code in basket.codes}, basket.buyer.email
        wanted = [d for d in self.rates.discounts if not d.code or d.key in given]
        keys = [d.key for d in wanted if d.max_uses is not None]
        keys += [customer_key(email) + d.key for d in wanted if d.once_per_customer and email]
        uses = discount_uses.counts(connection, keys) if keys else {}
        by_category = any(named.categories for d in wanted for named in d.named_goods)
        categories = categories_of(connection, variants) if by_category else {}
        quote = price(basket, variants, self.rates, uses, self.clock(), categories)
        return Priced(quote, tuple(readiness.problems(basket, quote, variants, self.rates)))

    def real_codes(
        self, connection: Connection, basket: Basket, variants: Mapping[str, Variant]
    ) -> set[str]:
        return {discount.key for discount in self.rates.discounts if discount.code}

    async def open_order(self, attempt: Attempt) -> None:
        """The ledger holds the stock and places the order, in its own transactions."""

    async def obstacle(self, attempt: Attempt) -> None:
        return

    async def release(self, attempt: Attempt) -> None:
        return
