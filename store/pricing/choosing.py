"""Which of the ways to get the goods a basket has chosen. Pure."""

from collections.abc import Sequence

from store.basket import Basket
from store.pricing.model import ShippingOption


def choose(
    options: Sequence[ShippingOption], basket: Basket, delivers: bool = True
) -> tuple[ShippingOption | None, bool]:
    """The option, and whether a place for pickup is still to be chosen.

    A choice that is no longer offered is not swapped for another: the shopper picks again.
    """
    wants_pickup = basket.wants_pickup
    if basket.shipping_option is not None:
        named = (o for o in options if o.id == basket.shipping_option)
        if found := next((o for o in named if wants_pickup in (None, o.is_pickup)), None):
            return found, False
    if wants_pickup is None:
        wants_pickup = not delivers
    fitting = [option for option in options if option.is_pickup == wants_pickup]
    if basket.shipping_option is not None or (wants_pickup and len(fitting) > 1):
        return None, wants_pickup and bool(fitting)
    return next(iter(fitting), None), False
