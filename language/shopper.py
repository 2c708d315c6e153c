"""The language in which to write to a shopper who is not there to ask."""

from language.say import Language, first_language
from store.checkout.model import Purchase
from store.orders.model import Order
from store.shop import Shop


def language_of(bought: Order | Purchase, shop: Shop) -> Language:
    return first_language(bought.language, shop.settings.language)
