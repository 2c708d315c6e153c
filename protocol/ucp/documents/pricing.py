"""A quote's lines, totals and discounts, which carts, checkouts and orders share."""

from language.receipts import discount_title, sums
from protocol import Json
from protocol.ucp.documents.shapes import Discounts, Item, LineItem, Total
from protocol.ucp.terms import Terms
from store.basket import Basket
from store.pricing.model import Quote, QuotedLine

_TOTAL_TYPES = {"shipping": "fulfillment", "shipping_discount": "discount"}


def signed(amount: int, terms: Terms) -> int:
    """For an amount or quantity that may be negative."""
    return amount if terms.dialect.signs_amounts else abs(amount)


def line_item(line: QuotedLine, terms: Terms) -> LineItem:
    item: Item = {"id": line.variant_id, "title": line.title, "price": line.unit_price}
    if line.image:
        item["image_url"] = terms.link(line.image)
    amounts: list[Total] = [{"type": "subtotal", "amount": line.subtotal}]
    if line.discount:
        amounts.append({"type": "items_discount", "amount": signed(-line.discount, terms)})
    amounts.append({"type": "total", "amount": line.net})
    return {"id": line.id, "item": item, "quantity": line.quantity, "totals": amounts}


def totals(quote: Quote, terms: Terms) -> list[Total]:
    return [
        {
            "type": _TOTAL_TYPES.get(row.kind, row.kind),
            "display_text": row.label,
            "amount": signed(row.amount, terms),
        }
        for row in sums(quote, terms.say)
    ]


def discounts(basket: Basket, quote: Quote, terms: Terms) -> Discounts:
    applied = []
    for priority, discount in enumerate(quote.discounts, start=1):
        title = discount_title(discount, terms.say)
        entry: Json = {"title": title, "amount": discount.amount, "priority": priority}
        entry |= {"code": discount.code} if discount.code else {"automatic": True}
        if discount.shares:
            entry["method"] = "across"
            entry["allocations"] = [
                {"path": f"$.line_items[{index}]", "amount": share}
                for index, share in enumerate(discount.shares)
                if share
            ]
        applied.append(entry)
    return {"codes": list(basket.codes), "applied": applied}
