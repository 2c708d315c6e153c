"""The language in which to write to a shopper who is not there to ask."""

from language.say import ENGLISH, Language
from store.checkout.model import Checkout, Purchase
from store.orders.model import Order


def language_of(bought: Order | Checkout | Purchase) -> Language:
    return ENGLISH
