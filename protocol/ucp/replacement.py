"""A create or update request as a change to a basket.

What the request leaves out is dropped. The exceptions are consent, and whatever belongs to an
extension that the platform lacks: the buyer may have given that on the shop's own page.
"""

from collections import Counter
from dataclasses import fields, replace

from protocol.ucp.capabilities import BUYER_CONSENT, DISCOUNT, FULFILLMENT
from protocol.ucp.consent import read_consent
from protocol.ucp.documents.checkout import UnusableDestination
from protocol.ucp.documents.fulfillment import PICKUP_METHOD
from protocol.ucp.payment import chosen_instrument
from protocol.ucp.requests import Buyer as GivenBuyer
from protocol.ucp.requests import CartRequest, CheckoutRequest, Destination, Method, Person
from protocol.ucp.terms import Terms
from store.addresses import Address, Buyer, Recipient, normalized
from store.basket import MAX_QUANTITY, Basket, with_codes, with_consent, with_items, with_method
from store.card_numbers import without_card_numbers
from store.checkout.errors import AtMost
from store.errors import InvalidInput
from store.text import one_line

_BLANK = Basket()


def replaced(given: CartRequest, terms: Terms, basket: Basket) -> Basket:
    for line in given.line_items:
        # C62 is UN/CEFACT's code for "one". Read as whole items, 500 grams would be 500 packs.
        if (unit := line.item.quantity_unit) and (unit.unit, unit.scale) != ("C62", 0):
            raise InvalidInput("This shop sells whole items only. Leave quantity_unit out.")
    items = [(line.item.id, line.quantity) for line in given.line_items]
    _refuse_too_many(items, basket)
    basket = with_items(basket, items)
    basket = _with_discounts(_with_buyer(basket, given, terms), given, terms)
    if isinstance(given, CheckoutRequest):
        basket = _with_payment(_with_fulfillment(basket, given, terms), given)
    return basket


def added_to_cart(given: CheckoutRequest, terms: Terms, cart: Basket) -> Basket:
    """A create that names a cart. What the cart holds stands, and the request gives the rest."""
    basket = cart
    if cart.buyer == _BLANK.buyer:
        basket = _with_buyer(basket, given, terms)
    if not cart.codes:
        basket = _with_discounts(basket, given, terms)
    if given.fulfillment:
        basket = _with_fulfillment(basket, given, terms)
    return _with_payment(basket, given) if given.payment else basket


def consent_in(buyer: GivenBuyer | None, terms: Terms) -> dict[str, bool]:
    if buyer and buyer.consent and BUYER_CONSENT in terms.capabilities:
        return read_consent(buyer.consent)
    return {}


def _refuse_too_many(items: list[tuple[str, int]], basket: Basket) -> None:
    """A refused update is answered with the old lines, so its path points among those."""
    wanted: Counter[str] = Counter()
    listed = [*basket.quantities] or [item_id for item_id, _ in items]
    for item_id, quantity in items:
        wanted[item_id] += quantity
        if wanted[item_id] > MAX_QUANTITY:
            name = without_card_numbers(one_line("product_id", item_id))
            place = f"lines[{listed.index(item_id)}]" if item_id in listed else "lines"
            raise AtMost(name, MAX_QUANTITY).at(place)


def _with_buyer(basket: Basket, given: CartRequest, terms: Terms) -> Basket:
    basket = replace(basket, buyer=Buyer(**_fields(given.buyer)))
    return with_consent(basket, consent_in(given.buyer, terms))


def _with_discounts(basket: Basket, given: CartRequest, terms: Terms) -> Basket:
    if DISCOUNT not in terms.capabilities:
        return basket
    return with_codes(basket, (given.discounts.codes if given.discounts else None) or ())


def _with_payment(basket: Basket, given: CheckoutRequest) -> Basket:
    chosen = chosen_instrument(given.payment.model_dump()) if given.payment else None
    return replace(basket, instrument=chosen)


def _with_fulfillment(basket: Basket, given: CheckoutRequest, terms: Terms) -> Basket:
    if FULFILLMENT not in terms.capabilities:
        return basket
    methods = (given.fulfillment.methods if given.fulfillment else None) or [Method()]
    method = methods[0]
    # In 2026-01-11, an update names its method only by id.
    kind = method.type or ("pickup" if method.id == PICKUP_METHOD else None)
    if len(methods) > 1 or kind not in (None, "shipping", "pickup"):
        raise UnusableDestination("This shop ships an order whole, to one address.", "type")
    if kind == "pickup":
        return with_method(basket, True, _place(method))
    wants_pickup = None if method == Method() else False
    return with_method(_with_destination(basket, method), wants_pickup, _option(method))


def _place(method: Method) -> str | None:
    """Its one option follows from the place, so a selected option is not read."""
    listed = method.destinations or []
    if method.selected_destination_id or not listed:
        return method.selected_destination_id or None
    if not all(destination.id for destination in listed):
        text = "Choose one of the shop's places for pickup by its id."
        raise UnusableDestination(text, "selected_destination_id")
    return listed[0].id if len(listed) == 1 else None


def _fields(given: Person | None) -> dict[str, str]:
    texts = vars(given).items() if given else ()
    found = {n: one_line(n, text) for n, text in texts if isinstance(text, str) and n != "id"}
    first, _, last = found.pop("full_name", "").partition(" ")
    if found.get("first_name") or found.get("last_name"):
        return found
    return found | {"first_name": first, "last_name": last}


def _with_destination(basket: Basket, method: Method) -> Basket:
    selected, listed = method.selected_destination_id, method.destinations or []
    if not listed and selected == basket.address_id and _has_destination(basket):
        return basket
    chosen = _chosen(listed, selected) if listed or selected else Destination()
    address_id = one_line("destination_id", selected or chosen.id or _BLANK.address_id)
    postal = _fields(chosen)
    recipient = Recipient(*(postal.pop(part.name, "") for part in fields(Recipient)))
    address = normalized(Address(**postal))
    return replace(basket, named_recipient=recipient, address=address, address_id=address_id)


def _has_destination(basket: Basket) -> bool:
    return (basket.address, basket.named_recipient) != (_BLANK.address, _BLANK.named_recipient)


def _chosen(listed: list[Destination], selected: str | None) -> Destination:
    if not selected or (len(listed) == 1 and not listed[0].id):
        return listed[0]
    matches = [destination for destination in listed if destination.id == selected]
    if len(matches) != 1:
        text = "selected_destination_id must be the id of exactly one of the destinations."
        raise UnusableDestination(text, "selected_destination_id")
    return matches[0]


def _option(method: Method) -> str | None:
    options = {
        group.selected_option_id for group in method.groups or () if group.selected_option_id
    }
    if len(options) > 1:
        raise UnusableDestination("This shop ships an order with one option.", "groups")
    return next(iter(options), None)
