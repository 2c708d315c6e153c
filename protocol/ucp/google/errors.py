"""Google shows "something went wrong" for a code that is not in its list, and wants a path."""

from protocol.ucp.documents.shapes import UcpMessage
from store.basket import BadQuantity, TooManyCodes, TooManyLines
from store.checkout.errors import AtMost, EmptyBasket, NoTaxRate, Withheld
from store.checkout.model import AgeUnconfirmed, Cause, NotCharged, PayThere
from store.errors import ItemUnavailable, PaymentRefused, ShopError
from store.inventory.errors import OutOfStock
from store.payments.errors import TooManyTries, TooMuchHeld, UnknownHandler
from store.pricing.errors import QuoteChanged

_LINES, _TOTALS, _PAYMENT = "$.line_items", "$.totals", "$.payment"
_VAGUE = ("invalid", "missing", "limit_exceeded")


def for_google(message: UcpMessage, notice: ShopError) -> UcpMessage:
    code, path = _code_and_path(notice, message.get("path", ""))
    return {**message, "code": code, "path": message.get("path", path)}


def _code_and_path(notice: ShopError, path: str) -> tuple[str, str]:
    """The path is for a notice that has none of its own."""
    match notice:
        case QuoteChanged() | NotCharged(
            Cause.PRICE_OR_STOCK_CHANGED | Cause.NOT_AS_SHOWN | Cause.DISCOUNT_USED_UP
        ):
            return "totals_changed", _TOTALS
        case NotCharged(Cause.AMOUNT_TOO_SMALL):
            return "totals_invalid_minimum_not_met", _TOTALS
        case OutOfStock() | NotCharged(Cause.SOLD_OUT):
            return "out_of_stock", _LINES
        case AtMost() | BadQuantity() | TooManyLines() | TooMuchHeld():
            return "quantity_invalid_limit_exceeded", _LINES
        case EmptyBasket():
            return "quantity_invalid_minimum_not_met", _LINES
        case AgeUnconfirmed() | PayThere() | NoTaxRate() | Withheld():
            return "item_ineligible", _LINES
        case ItemUnavailable():
            return "item_unavailable", _LINES
        case UnknownHandler():
            return "payment_ineligible", _PAYMENT
        case NotCharged() | PaymentRefused() | TooManyTries():
            return "payment_failed", _PAYMENT
        case TooManyCodes():
            return "discount_code_invalid", "$.discounts.codes"
        case _ if notice.code not in _VAGUE:
            return notice.code, "$"
        case _ if path.startswith("$.buyer"):
            return "missing_buyer_info", path
        case _ if path.startswith("$.fulfillment"):
            is_wrong = notice.code != "missing" and ".destinations" in path
            return "address_unverifiable" if is_wrong else "missing_fulfillment_info", path
    return "item_ineligible", _LINES
