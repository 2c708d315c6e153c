"""The one checkout interface: what its forms do, and what it shows afterwards.

The storefront and the hosted page both draw it, with the macros in `templates/checkout/`.
"""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from language.pages import without_ids
from language.say import Language
from server.pages import details
from server.pages.details import DetailsForm
from server.pages.forms import Form, whole_number
from store import basket
from store.basket import Basket, Line, NotInBasket
from store.checkout.errors import EmptyBasket
from store.checkout.model import Access, Checkout, PayThere, Status
from store.errors import InvalidInput, ShopError
from store.ids import digest
from store.payments.provider import Payment
from store.shop import Shop

# Where a notice is shown: beside what was pressed, or else above the pay button.
Place = Literal["lines", "codes", "pay"]
_PLACES: dict[str, Place] = {
    "add": "lines",
    "quantity": "lines",
    "note": "codes",
    "add_code": "codes",
    "remove_code": "codes",
}


@dataclass(frozen=True, slots=True)
class Pressed:
    """A form that was sent, and what came of it."""

    form: Form
    error: ShopError | None = None
    removed: tuple[int, Line] | None = None  # With where it stood, for the button that undoes it.


@dataclass(frozen=True, slots=True)
class Notice:
    text: str
    is_refusal: bool


@dataclass(frozen=True, slots=True)
class CheckoutView:
    checkout: Checkout
    is_hosted: bool
    edit: str  # Why the details form is open: "new", "change" or "sent".
    form: DetailsForm | None
    lacks_details: bool
    notices: dict[Place, list[Notice]]
    removed: tuple[int, Line] | None

    @property
    def can_pay(self) -> bool:
        """Never while the form is open, since the order would ignore what is typed there."""
        return self.checkout.status is Status.READY and not self.form


async def press(shop: Shop, access: Access, form: Form) -> Pressed:
    """Do what the form says. Sending it again with the same `nonce` has no second effect."""
    try:
        match form["do"]:
            case "show":
                pass
            case "pay":
                await shop.payments.complete(access, _payment(shop, access, form))
            case "refresh":
                await shop.payments.refresh(access)
            case "withdraw":
                await shop.payments.withdraw(access)
            case _:
                removed = await _line_to_remove(shop, access, form)
                key = digest("page", form["nonce"]) if form["nonce"] else None
                await shop.checkouts.edit(access, partial(_edited, form=form), key)
                return Pressed(form, removed=removed)
    except ShopError as error:
        return Pressed(form, error)
    return Pressed(form)


def view(
    shop: Shop, checkout: Checkout, pressed: Pressed, say: Language, *, is_hosted: bool
) -> CheckoutView:
    form, faults = pressed.form, details.faults(checkout)
    was_sent = form["do"] == "details"
    edit = "sent" if was_sent else form["edit"]
    typed = {} if was_sent and not pressed.error else details.typed_in(form)
    is_asked = bool(typed or edit == "change" or (faults and (edit or is_hosted)))
    fields = None
    if is_asked and checkout.status.is_open and checkout.quote.lines:
        fields = details.details_form(checkout, typed, edit == "sent", shop, say)

    notices: dict[Place, list[Notice]] = {"lines": [], "codes": [], "pay": []}
    if error := pressed.error:
        notices[_PLACES.get(form["do"], "pay")].append(Notice(without_ids(error, say), True))
    for notice in checkout.notices:
        if notice != error and notice not in (*faults.values(), EmptyBasket(), PayThere()):
            place: Place = "codes" if notice in checkout.warnings else "pay"
            notices[place].append(Notice(without_ids(notice, say), False))
    return CheckoutView(checkout, is_hosted, edit, fields, bool(faults), notices, pressed.removed)


def _payment(shop: Shop, access: Access, form: Form) -> Payment:
    return Payment(
        shop.provider.handlers[0].id,
        form["credential"],
        # Another card is another payment, even from a page that never heard of the decline.
        request_key=digest("page", access.key, form["nonce"], form["credential"]),
        fingerprint=form["fingerprint"],
    )


async def _line_to_remove(shop: Shop, access: Access, form: Form) -> tuple[int, Line] | None:
    if (form["do"], form["quantity"]) != ("quantity", "0"):
        return None
    lines = enumerate((await shop.checkouts.get(access)).basket.lines)
    return next(((index, line) for index, line in lines if line.id == form["line"]), None)


def _edited(now: Basket, form: Form) -> Basket:
    match form["do"]:
        case "add":
            quantity = whole_number("The quantity", form["quantity"] or "1")
            return basket.add(now, form["product_id"], quantity)
        case "quantity":
            line = next((line for line in now.lines if line.id == form["line"]), None)
            if line is None:
                raise NotInBasket(form["line"])
            quantity = whole_number("The quantity", form["quantity"])
            return basket.set_quantity(now, line.variant_id, quantity)
        case "details":
            return details.with_typed(now, details.typed_in(form))
        case "age":
            return basket.with_confirmed_age(now, whole_number("The age", form["age"]))
        case "shipping" if not form["option"]:
            return basket.with_method(now, wants_pickup=False)
        case "shipping":
            return basket.with_shipping_option(now, form["option"])
        case "note":
            return basket.with_note(now, form["note"])
        case "add_code":
            return basket.with_codes(now, [*now.codes, form["code"]])
        case "remove_code":
            return basket.with_codes(now, [code for code in now.codes if code != form["code"]])
    raise InvalidInput("The form did not say what to do. Reload the page.")
