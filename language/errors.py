"""The words for each of the store's refusals."""

from language.addresses import place_name
from language.checkouts import standing
from language.orders import aftersale
from language.orders.status import status_label
from language.say import ENGLISH, Language, sentences
from store import basket
from store.card_numbers import without_card_numbers
from store.catalog import errors as catalog
from store.checkout import errors as checkout
from store.checkout.model import AgeUnconfirmed, Cause, NotCharged, PayThere
from store.conversations import errors as conversations
from store.db.idempotency import KeyReused
from store.errors import ShopError
from store.inventory import errors as inventory
from store.money import Money
from store.orders import errors as orders
from store.payments import errors as payments
from store.pricing.errors import CodeFault, CodeRefused, QuoteChanged
from store.text import CardNumberGiven, TooLong


def describe(error: ShopError, say: Language = ENGLISH) -> str:
    """An error with no facts brings its own message. Either kind can quote what was typed."""
    for topic in (_basket, _details, _payment, _order, aftersale.refusal, _request):
        if words := topic(error, say):
            return without_card_numbers(words)
    return without_card_numbers(str(error))


def _basket(error: ShopError, say: Language) -> str | None:
    match error:
        case inventory.OutOfStock(title, available) if available > 0:
            return say(
                "{title}: only {count} left. Choose fewer or another item.",
                title=title,
                count=available,
            )
        case inventory.OutOfStock(title):
            return say("{title} is sold out: 0 left. Choose another item.", title=title)
        case inventory.CatalogChanged():
            return say("The catalog has just changed. Try again.")
        case catalog.UnknownItem(variant_id):
            return say("The shop sells nothing with the id {id}.", id=variant_id)
        case catalog.NoLongerSold(title):
            return say("{title} is no longer sold. Remove it.", title=title)
        case checkout.NoTaxRate(title) | checkout.Withheld(title):
            return say("{title} cannot be sold just now. Remove it.", title=title)
        case basket.BadQuantity(least, most):
            return say(
                "The quantity must be a whole number from {least} to {most}.",
                least=least,
                most=most,
            )
        case basket.TooManyLines(most):
            return say("A checkout holds at most {most} different items.", most=most)
        case basket.TooManyCodes(most):
            return say("A checkout takes at most {most} discount codes.", most=most)
        case basket.NotInBasket(variant_id):
            return say("{id} is not in the basket.", id=variant_id)
        case checkout.EmptyBasket() | checkout.NoCheckout("conversation"):
            return say("The basket is empty.")
        case checkout.NoCheckout("cart"):
            return say("There is no such cart.")
        case checkout.NoCheckout():
            return say("There is no such checkout.")
        case checkout.CheckoutLocked(status):
            return say("This checkout cannot change. {why}", why=standing(status, say))
        case checkout.CheckedOutMeanwhile():
            return say(
                "You checked out while I was answering, so I did not make that change."
                " Ask again to start a new basket."
            )
        case CodeRefused(words=words) | checkout.ShopObjects(words) if words:
            return words
        case AgeUnconfirmed(title, age):
            return say(
                "{title} is for buyers aged {age} or over. Confirm your age in the checkout.",
                title=title,
                age=age,
            )
        case checkout.AtMost(title, most):
            return say("{title}: at most {most} in one order.", title=title, most=most)
        case CodeRefused(code, CodeFault.USED_BEFORE):
            return say("The code {code} is for one order only, and you have used it.", code=code)
        case CodeRefused(code, CodeFault.NOTHING_COVERED):
            return say("The code {code} is not for anything in this basket.", code=code)
        case CodeRefused(code, CodeFault.TOO_FEW):
            return say("The code {code} needs more of the items in its offer.", code=code)
        case CodeRefused(code, CodeFault.TOO_LITTLE_COVERED, _, Money(amount, currency)):
            return say(
                "The code {code} needs {minimum} of the items in its offer.",
                code=code,
                minimum=say.money(amount, currency),
            )
        case CodeRefused(code, _, _, Money(amount, currency)):
            minimum = say.money(amount, currency)
            return say("The code {code} needs items worth {minimum}.", code=code, minimum=minimum)
        case CodeRefused(code, CodeFault.EXPIRED):
            return say("The code {code} has expired.", code=code)
        case CodeRefused(code, CodeFault.USED_UP):
            return say("The code {code} has been used up.", code=code)
        case CodeRefused(code, CodeFault.NOT_COMBINED):
            return say(
                "The code {code} cannot be combined with another. Remove that one to use it.",
                code=code,
            )
        case CodeRefused(code):
            return say("The code {code} is not a valid code.", code=code)
    return None


def _details(error: ShopError, say: Language) -> str | None:
    match error:
        case CardNumberGiven(name):
            return say(
                "The {field} looks like a card number, so nothing was saved."
                " Give card details only when you pay.",
                field=_field(name, say),
            )
        case TooLong(name, most):
            return say(
                "The {field} is longer than {most} characters.", field=_field(name, say), most=most
            )
        case checkout.DetailMissing("email"):
            return say("An email address is needed.")
        case checkout.DetailMissing("first_name"):
            return say("The recipient's name is needed.")
        case checkout.DetailMissing("address"):
            return say("A shipping address is needed.")
        case checkout.DetailMissing(name):
            return say("The {field} is needed.", field=_field(name, say))
        case checkout.DetailInvalid(typed, "email" | "address_country" as name):
            return say("{typed} is not a valid {field}.", typed=typed, field=_field(name, say))
        case checkout.DetailInvalid(typed, name):
            return say(
                "{typed} is not a valid {field} for this address.",
                typed=typed,
                field=_field(name, say),
            )
        case checkout.NotServed(address, by_postcode):
            postcode = f"{address.postal_code}, " if by_postcode else ""
            place = postcode + place_name(address, say)
            return say("The shop does not ship to {place}.", place=place)
        case checkout.TooHeavy():
            return say(
                "This basket is too heavy for the shop's shipping options. Remove something."
            )
        case checkout.UnknownShippingOption(option, offered) if offered:
            return say(
                "There is no shipping option {option}. Choose from: {offered}.",
                option=option,
                offered=", ".join(offered),
            )
        case checkout.UnknownShippingOption():
            return say(
                "Shipping options appear once there are items and an address that the shop serves."
            )
        case checkout.MethodNotOffered(is_pickup=True):
            return say("The shop does not offer pickup.")
        case checkout.MethodNotOffered():
            return say("The shop does not deliver. Its orders are picked up.")
        case checkout.PlaceNeeded(offered):
            return say("Choose where to pick it up: {offered}.", offered=", ".join(offered))
        case checkout.UnknownPlace(offered):
            return say(
                "There is no pickup at that place. Choose from: {offered}.",
                offered=", ".join(offered),
            )
        case checkout.ShippingOptionGone(option):
            return say(
                "The shipping option {option} is not offered now. Choose another.", option=option
            )
    return None


def _payment(error: ShopError, say: Language) -> str | None:
    match error:
        case PayThere():
            return say(
                "You pay at the shop's own checkout, which shows the final shipping and tax."
            )
        case checkout.ShopUnreachable():
            return say(
                "The shop's order system is not answering, so you cannot pay right now."
                " Your basket is kept. Try again in a few minutes."
            )
        case NotCharged(Cause.SENT_BEFORE as cause):
            return _cause(cause, say)
        case NotCharged(cause, note):
            return sentences(_cause(cause, say), say("Nothing was charged."), note)
        case QuoteChanged():
            return say("The checkout has changed since it was last shown. Review it to go on.")
        case checkout.NotReady():
            return say("The order cannot be placed yet. Nothing was charged.")
        case payments.UnknownHandler(offered):
            return say(
                "That payment handler is not offered. Use: {offered}.", offered=", ".join(offered)
            )
        case payments.NotATestToken(tokens):
            return say(
                "This shop takes test payments only. Use one of these tokens: {tokens}.",
                tokens=", ".join(tokens),
            )
        case payments.WrongCredential(handler, provider, kind):
            return say(
                "The credential for {handler} must be a {provider} {kind}.",
                handler=handler,
                provider=provider,
                kind=kind,
            )
        case payments.TooMuchHeld(most):
            return say("A guest can have at most {most} items in unfinished payments.", most=most)
        case payments.TooManyTries():
            return say("Too many payments have failed. Nothing was charged. Try again in an hour.")
        case payments.NothingToWithdraw():
            return say("No payment is waiting, so there is nothing to withdraw.")
    return None


def _order(error: ShopError, say: Language) -> str | None:
    match error:
        case orders.ManagedThere(reference):
            return say(
                "Order {reference} is handled in your own shop. Do this there.", reference=reference
            )
        case orders.NoOrder():
            return say("There is no such order.")
        case orders.OrderClosed(reference, status):
            return say(
                "Order {reference} is already {status}.",
                reference=reference,
                status=status_label(status, say).lower(),
            )
        case orders.OrderChanged(reference):
            return say(
                "Order {reference} has changed since it was shown, so this was not done."
                " Look at it again.",
                reference=reference,
            )
        case orders.Disputed():
            return say("The payment is disputed, so it cannot be refunded until the bank decides.")
        case orders.IsForPickup():
            return say("This order is for pickup, so it has no address to change.")
        case orders.NotForPickup():
            return say("That order is not one to be picked up.")
        case orders.EmptyParcel():
            return say("A parcel needs at least one item.")
        case orders.PricedForElsewhere():
            return say("That address has other shipping rates or tax. It needs a new order.")
        case orders.NotPaid(has_failed=True):
            return say("The payment could not be captured, so this order is unpaid.")
        case orders.NotPaid():
            return say("The payment has not been captured yet. Try again in a minute.")
        case orders.RefundTooFine(Money(amount, currency)):
            return say("A refund must be a multiple of {step}.", step=say.money(amount, currency))
        case orders.RefundOutOfRange(Money(amount, currency)):
            return say(
                "A refund must be more than zero and at most the {left} left.",
                left=say.money(amount, currency),
            )
        case orders.LineOutOfRange(line_id, left):
            return say(
                "The quantity for {line} must be more than zero and at most the {left} left.",
                line=line_id,
                left=left,
            )
        case orders.BadTrackingLink():
            return say("The tracking link must start with https://.")
    return None


def _request(error: ShopError, say: Language) -> str | None:
    match error:
        case catalog.QueryTooLong(most):
            return say("Search with at most {most:,} characters.", most=most)
        case catalog.TooManyCategories(most):
            return say("Search in at most {most} categories.", most=most)
        case catalog.PageOutOfRange(most):
            return say("Ask for a page within the first {most:,} results.", most=most)
        case conversations.NoConversation():
            return say("There is no such conversation.")
        case conversations.Busy():
            return say("This conversation is still busy with another message. Send it again.")
        case conversations.MessageIdReused():
            return say("This messageId was already used for another message.")
        case KeyReused():
            return say("That idempotency key came with another request. Use a new key.")
    return None


def _cause(cause: Cause, say: Language) -> str:
    return {
        Cause.FAILED: say("The payment did not go through."),
        Cause.DECLINED: say("The card was declined."),
        Cause.CARD_EXPIRED: say("The card has expired."),
        Cause.WRONG_SECURITY_CODE: say("The card's security code is wrong."),
        Cause.BANK_DID_NOT_CONFIRM: say("The bank could not confirm the payment."),
        Cause.UNUSABLE_CREDENTIAL: say("The payment credential cannot be used."),
        Cause.AMOUNT_TOO_SMALL: say(
            "The total is below the smallest amount that can be charged to a card."
        ),
        Cause.AMOUNT_TOO_LARGE: say(
            "The total is above the largest amount that can be charged to a card."
        ),
        Cause.SOLD_OUT: say("An item sold out while the payment was waiting."),
        Cause.DISCOUNT_USED_UP: say("A discount was used up while the payment was waiting."),
        Cause.SENT_BEFORE: say(
            "This checkout may have been paid already, so it was not charged again. Ask the shop."
        ),
        Cause.SHOP_UNREACHABLE: say("The shop's order system did not answer."),
        Cause.PRICE_OR_STOCK_CHANGED: say("The price or stock has changed since it was shown."),
        Cause.NOT_AS_SHOWN: say("The shop could not take the order as it was shown."),
        Cause.WITHDRAWN: say("The order was withdrawn."),
        Cause.APPROVAL_REJECTED: say("The shop did not approve this order."),
        Cause.APPROVAL_CHANGES_REQUESTED: say(
            "The shop asks for changes before it can approve this order."
        ),
        Cause.APPROVAL_EXPIRED: say("The shop did not approve this order in time."),
    }[cause]


def _field(name: str, say: Language) -> str:
    labels = {
        "first_name": say("first name"),
        "last_name": say("last name"),
        "email": say("email address"),
        "phone_number": say("phone number"),
        "street_address": say("street address"),
        "extended_address": say("apartment"),
        "address_locality": say("city"),
        "address_region": say("state or region"),
        "postal_code": say("postal code"),
        "address_country": say("country"),
        "discount_code": say("discount code"),
        "search": say("search"),
    }
    # The rest are fields of an API or of the staff console.
    return labels.get(name, name.replace("_", " "))
