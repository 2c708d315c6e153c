"""What a checkout needs from whoever sets the prices."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from sqlalchemy import Connection

from store.basket import Basket
from store.catalog.model import Variant
from store.errors import ShopError
from store.pricing.model import Quote


@dataclass(frozen=True, slots=True)
class Priced:
    quote: Quote
    problems: tuple[ShopError, ...]  # What stands between the basket and a payment here.


@dataclass
class PriceNeeded(Exception):
    """The price is a network call away. Leave the transaction, await `fetch`, and start again."""

    fetch: Callable[[], Awaitable[None]]


class Pricer(Protocol):
    @property
    def pays_there(self) -> bool:
        """No payment is ever taken here."""

    def price(
        self, connection: Connection, basket: Basket, variants: Mapping[str, Variant]
    ) -> Priced:
        """Makes no network call, and may raise PriceNeeded."""

    def real_codes(
        self, connection: Connection, basket: Basket, variants: Mapping[str, Variant]
    ) -> set[str]:
        """Those of the basket's codes that are known to exist, casefolded."""
