"""Reading Shopify's orders, through the Admin API."""

import re
from dataclasses import replace

from store.connections.model import Profile
from store.connections.orders.model import OrderChanges, OutsideOrder, OutsideRefund, Parcel, Stage
from store.connections.shopify import queries
from store.connections.shopify.client import Client, all_of, pages
from store.connections.shopify.values import (
    REFERENCE_ATTRIBUTE,
    Json,
    global_id,
    minor,
    number_of,
    updated_since,
)
from store.importing.values import link, one_line
from store.orders.events import Tracking
from store.pricing.model import AppliedDiscount, Fee, Quote, QuotedLine, ShippingOption, TaxAtRate
from store.text import MAX_FIELD_LENGTH

_WAS_PAID = ("PAID", "PARTIALLY_REFUNDED", "REFUNDED")


async def changed_orders(client: Client, since: float) -> OrderChanges:
    """Orders cannot be searched by attribute, so each changed one is looked at."""
    asked = pages(client.admin, queries.CHANGED_ORDERS, "orders", query=updated_since(since))
    found = [page async for page in asked]
    orders = (order for nodes, _ in found for order in nodes)
    return OrderChanges({o["legacyResourceId"]: _reference(o) for o in orders}, found[0][1].at)


async def read_order(
    client: Client, profile: Profile, order_id: str, with_tests: bool
) -> OutsideOrder | None:
    key, currency = global_id("Order", order_id), profile.currency
    order = (await client.admin(queries.ORDER, id=key)).data["order"]
    if (
        not order
        or order["presentmentCurrencyCode"] != currency
        or (order["test"] and not with_tests)
    ):
        return None
    lines = await all_of(client.admin, queries.ORDER_LINES, "order.lineItems", id=key)
    sent = [parcel for parcel in order["fulfillments"] if parcel["status"] == "SUCCESS"]
    return OutsideOrder(
        id=order_id,
        number=one_line(order["name"]).removeprefix("#"),
        reference=_reference(order),
        stage=Stage.CANCELED if order["cancelledAt"] else Stage.PLACED,
        is_paid=order["displayFinancialStatus"] in _WAS_PAID,
        quote=_quote(order, lines, currency),
        parcels=tuple([await _parcel(client, parcel) for parcel in sent]),
        refunds=tuple(
            OutsideRefund(number_of(refund), _paid(refund["totalRefundedSet"], currency))
            for refund in order["refunds"]
        ),
    )


async def payer_email(client: Client, order_id: str) -> str:
    order = (await client.admin(queries.PAYER, id=global_id("Order", order_id))).data["order"]
    return str(order["email"] or "") if order else ""


def _reference(order: Json) -> str | None:
    """Anyone can put anything in a cart's attributes."""
    values = (a["value"] for a in order["customAttributes"] if a["key"] == REFERENCE_ATTRIBUTE)
    return next((value for value in values if re.fullmatch("[0-9a-f]{32}", value or "")), None)


def _paid(amounts: Json | None, currency: str) -> int:
    return minor(amounts["presentmentMoney"], currency) if amounts else 0


def _line_id(line: Json) -> str:
    return f"item_{number_of(line)}"


async def _parcel(client: Client, parcel: Json) -> Parcel:
    path = "fulfillment.fulfillmentLineItems"
    packed = await all_of(client.admin, queries.PARCEL_LINES, path, id=parcel["id"])
    lines = {_line_id(item["lineItem"]): item["quantity"] for item in packed if item["quantity"]}
    # Several numbers do not say what is in which box, so they are given together.
    boxes = parcel["trackingInfo"]
    carrier, number = (
        one_line(", ".join(dict.fromkeys(b[name] for b in boxes if b[name])))[:MAX_FIELD_LENGTH]
        for name in ("company", "number")
    )
    url = (len(boxes) == 1 and link(boxes[0]["url"] or "")) or ""
    tracking = Tracking(carrier, number, url if url.startswith("http") else "")
    return Parcel(f"shipment_{number_of(parcel)}", lines, tracking)


def _line(item: Json, currency: str) -> QuotedLine:
    subtotal, quantity = _paid(item["originalTotalSet"], currency), item["quantity"]
    return QuotedLine(
        id=_line_id(item),
        variant_id=number_of(item["variant"] or item),
        title=one_line(item["name"]),
        quantity=quantity,
        unit_price=subtotal // quantity,
        rounding=subtotal % quantity,
        discount=sum(_paid(d["allocatedAmountSet"], currency) for d in item["discountAllocations"]),
        ships=item["requiresShipping"],
        image=item["image"] and link(item["image"]["url"]),
        sku=item["sku"] or None,
    )


def _quote(order: Json, items: list[Json], currency: str) -> Quote:
    lines = tuple(_line(item, currency) for item in items if item["quantity"])
    shares, codes = (
        tuple(line.discount for line in lines),
        one_line(", ".join(order["discountCodes"])),
    )
    discount = AppliedDiscount(codes, codes, codes or None, sum(shares), shares)
    shipping = None
    if postage := order["shippingLine"]:
        price = _paid(postage["discountedPriceSet"], currency)
        shipping = ShippingOption("shipping", one_line(postage["title"]), "", price)
    tax = _paid(order["totalTaxSet"], currency)
    quote = Quote(
        currency=currency,
        lines=lines,
        shipping_options=(),
        shipping=shipping,
        discounts=(discount,) if discount.amount else (),
        taxes=(TaxAtRate(tax),) if tax else (),
        tax_included=order["taxesIncluded"],
    )
    rest = _paid(order["totalPriceSet"], currency) - quote.total  # Such as duties or a tip.
    return replace(quote, fees=(Fee("", rest),)) if rest else quote
