"""An order for the merchant's own systems: UCP's document, with what their books need."""

from decimal import Decimal

from protocol import Json
from protocol.ucp.documents.checkout import buyer_document
from protocol.ucp.documents.envelope import filled
from protocol.ucp.documents.order import order_document
from protocol.ucp.terms import Terms
from store.orders.model import Order
from store.settings.model import Seller


def merchant_order(order: Order, seller: Seller, terms: Terms) -> Json:
    document = order_document(order, terms)
    lines = []
    for entry, line in zip(document["line_items"], order.quote.lines, strict=True):
        if line.sku:
            entry["item"]["sku"] = line.sku
        lines.append({**entry, "tax": line.tax, "tax_percent": _number(line.tax_percent)})
    note = {"note": order.note} if order.note else {}
    pickup: Json = {}
    if order.is_pickup and (place := order.quote.shipping):
        address = filled(order.delivery.address)
        pickup["pickup"] = {"id": place.id, "name": place.title, "address": address}
    return {
        **document,
        "line_items": lines,
        "buyer": buyer_document(order.buyer, order.consent, terms),
        "seller": seller.model_dump(),
        "tax_included": order.quote.tax_included,
        "taxes": [
            {"percent": _number(tax.percent), "base": tax.base, "amount": tax.amount}
            for tax in order.quote.taxes
        ],
        **note,
        **pickup,
    }


def _number(percent: Decimal | None) -> float | None:
    return None if percent is None else float(percent)
