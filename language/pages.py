"""Words for a person in the chat or on a page, where a program would want more detail."""

from language.errors import describe
from language.say import Language
from store.basket import NotInBasket
from store.catalog.errors import UnknownItem
from store.checkout.errors import ShippingOptionGone, UnknownShippingOption
from store.errors import ShopError


def without_ids(error: ShopError, say: Language) -> str:
    """An id helps the program that sent it, but a shopper never saw it."""
    match error:
        case UnknownItem():
            return say("That item is not in the shop’s catalog.")
        case NotInBasket():
            return say("That item is not in the basket.")
        case ShippingOptionGone() | UnknownShippingOption(offered=[_, *_]):  # Others are on offer.
            return say("That shipping option is not offered now. Choose another.")
    return describe(error, say)


def script_words(say: Language) -> dict[str, str]:
    """All that the scripts say by themselves, since they must say it when the shop cannot."""
    return {
        "codeFirst": say("Trying your code first. Check the total, then press again."),
        "reconnecting": say("Reconnecting… Nothing will be done twice."),
        "failed": say("Something went wrong at the shop. It is safe to try again."),
        "noCardForm": say("The card form could not be loaded. Reload the page to try again."),
        "working": say("Working on it…"),
        "writing": say("Writing…"),
        "tryAgain": say("Try again"),
        "startOver": say("Start over, and leave this basket behind?"),
    }
