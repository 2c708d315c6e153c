"""The built-in shop, whose prices come from the settings and whose orders stay here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from store.basket import Basket
from store.catalog.model import Variant
from store.checkout import readiness
from store.checkout.pricer import Priced
from store.payments.model import Attempt
from store.pricing import repository as discount_uses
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
        is_limited = any(discount.max_uses is not None for discount in self.rates.discounts)
        uses = discount_uses.counts(connection) if is_limited else {}
        quote = price(basket, variants, self.rates, uses, self.clock())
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
