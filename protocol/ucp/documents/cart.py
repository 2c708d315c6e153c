"""A cart as a UCP document."""

from protocol.ucp.capabilities import CART, DISCOUNT
from protocol.ucp.documents.checkout import links, notice_message
from protocol.ucp.documents.envelope import filled, timestamp, ucp_member
from protocol.ucp.documents.notices import disclosures
from protocol.ucp.documents.pricing import discounts, line_item, totals
from protocol.ucp.documents.shapes import CartDocument
from protocol.ucp.terms import Terms
from store.checkout.model import Checkout
from store.shop import Shop


def cart_document(cart_id: str, checkout: Checkout, shop: Shop, terms: Terms) -> CartDocument:
    basket, quote = checkout.basket, checkout.quote
    document: CartDocument = {
        "ucp": ucp_member(terms, CART),
        "id": cart_id,
        "currency": quote.currency,
        "line_items": [line_item(line, terms) for line in quote.lines],
        "totals": totals(quote, terms),
        "links": links(shop),
        "expires_at": timestamp(checkout.expires_at),
    }
    if not checkout.status.is_finished:
        document["continue_url"] = terms.continue_url(checkout)
    if buyer := filled(basket.buyer):
        document["buyer"] = buyer
    if (basket.codes or quote.discounts) and DISCOUNT in terms.capabilities:
        document["discounts"] = discounts(basket, quote, terms)
    # A cart needs no buyer or address yet, so only its lines can have problems.
    errors = [checkout.refusal, *(p for p in checkout.problems if p.about.startswith("lines["))]
    if messages := [
        *(notice_message(error, terms) for error in errors if error),
        *(notice_message(warning, terms, "warning") for warning in quote.warnings),
        *disclosures(quote.lines),
    ]:
        document["messages"] = messages
    return document
