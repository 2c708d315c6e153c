"""Writes each press into its conversation, where staff and the model read it."""

from language.pages import without_ids
from language.pickup import where_to_collect
from language.say import ENGLISH, sentences
from server.pages.checkout import Pressed
from store.checkout.model import Access, Checkout, Status
from store.conversations.model import Press, ToolCall
from store.ids import digest, new_id
from store.shop import Shop

_BUTTONS = {
    "add": "Add",
    "quantity": "a quantity button",
    "details": "Save details",
    "shipping": "a shipping option",
    "add_code": "Apply",
    "remove_code": "Remove the code",
    "pay": "Pay",
    "withdraw": "Withdraw the order",
}


async def note_press(
    shop: Shop, access: Access, pressed: Pressed, checkout: Checkout | None
) -> None:
    """`checkout` is as the press left it."""
    form, error = pressed.form, pressed.error
    if form["do"] not in _BUTTONS:
        return
    said, calls = without_ids(error, ENGLISH) if error else "", []
    if checkout and not error:
        said = _outcome(pressed, checkout)
        if form["do"] == "add":
            added = {"product_id": form["product_id"], "quantity": int(form["quantity"] or 1)}
            calls.append(ToolCall("add_to_checkout", added, None))
    # One pay form can be sent with several cards, and each may end differently.
    key = digest(form["nonce"] or new_id("press"), form["credential"], bool(error))
    press = Press(shop.clock(), f"(pressed {_BUTTONS[form['do']]})", said, calls)
    await shop.conversations.note_press(access, key, press)


def _outcome(pressed: Pressed, checkout: Checkout) -> str:
    form, quote = pressed.form, checkout.quote
    match form["do"]:
        case "quantity" if pressed.removed:
            return f"Removed {pressed.removed[1].title}."
        case "add" | "quantity":
            return " ".join(
                f"The basket now has {line.quantity} × {line.title}."
                for line in quote.lines
                if line.id == form["line"] or line.variant_id == form["product_id"]
            )
        case "details":
            return "The details were saved."
        case "shipping" if quote.shipping and quote.is_pickup:
            return where_to_collect(quote.shipping, ENGLISH)
        case "shipping":
            return f"Shipping is now {quote.shipping.title}." if quote.shipping else "Delivery."
        case "add_code" | "remove_code":
            faults = (without_ids(warning, ENGLISH) for warning in checkout.warnings)
            return sentences(f"Codes: {', '.join(checkout.basket.codes) or 'none'}.", *faults)
    if checkout.order:
        return f"Order {checkout.order.reference} was placed."
    if checkout.outcome:
        return without_ids(checkout.outcome, ENGLISH)
    if checkout.status is Status.IN_REVIEW:
        return "The order was sent for approval."
    return "The payment has not finished."
