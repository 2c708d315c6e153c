"""How a call to a connected shop fails. The messages are for the merchant, and hold no secrets."""

from collections.abc import Iterator
from contextlib import contextmanager

from store.connections.model import Offer
from store.db.jobs import TryLater
from store.errors import Conflict


class ShopFailed(TryLater):
    """No usable answer came. A write may or may not have taken effect."""


class BasketRefused(Conflict):
    """Since its quote, the shop has stopped taking the basket as it is. The offer says why."""

    def __init__(self, offer: Offer) -> None:
        super().__init__("The shop no longer takes this basket.")
        self.offer = offer


@contextmanager
def reading_replies(shop: str) -> Iterator[None]:
    """A reply that we cannot read, as one that a plugin has changed, counts as no answer."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        cause = f"{type(error).__name__}: {str(error)[:60]}"
        raise ShopFailed(f"{shop}'s answer could not be read ({cause}).") from error
