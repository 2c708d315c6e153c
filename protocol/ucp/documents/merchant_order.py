"""An order for the merchant's own systems: UCP's document, with the buyer, note and SKUs."""

from protocol import Json
from protocol.ucp.documents.checkout import buyer_document
from protocol.ucp.documents.order import order_document
from protocol.ucp.terms import Terms
from store.orders.model import Order


def merchant_order(order: Order, terms: Terms) -> Json:
    document = order_document(order, terms)
    for entry, line in zip(document["line_items"], order.quote.lines, strict=True):
        if line.sku:
            entry["item"]["sku"] = line.sku
    note = {"note": order.note} if order.note else {}
    return {**document, "buyer": buyer_document(order.buyer, order.consent, terms), **note}
