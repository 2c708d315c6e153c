"""Reading WooCommerce's orders."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from store.connections.model import Profile
from store.connections.orders.model import (
    OrderChanges,
    OutsideOrder,
    OutsideRefund,
    Parcel,
    Stage,
)
from store.connections.woocommerce.catalog import moment
from store.connections.woocommerce.client import JOB_SECONDS, REST, Client, Json, Refused, minor
from store.connections.woocommerce.totals import is_pickup
from store.importing.values import link, plain, prose
from store.orders.events import Tracking
from store.pricing.model import AppliedDiscount, Fee, Quote, QuotedLine, ShippingOption, TaxAtRate

# These begin an order's `created_via` and a refund's reason, before our reference. Both are saved
# with the record itself, whereas meta data follows a moment later.
ORDER_MARK, REFUND_MARK = "shopkeeper-", "Shopkeeper "
LINE_ID = "_shopkeeper_line"  # Its value is a list of one, since the admin shows any plain value.
UNPAID = ("pending", "failed", "checkout-draft")
_HAND_OVER = "_wc_order_attribution_utm_content"
_TRACKING = "_wc_shipment_tracking_items"  # Of Shipment Tracking and Advanced Shipment Tracking.


async def changed_orders(client: Client, since: float) -> OrderChanges:
    query = moment(since) | {"_fields": "id,meta_data", "orderby": "id", "order": "asc"}
    replies = [reply async for reply in client.pages(f"{REST}orders", **query)]
    orders = (order for reply in replies for order in reply.body)
    return OrderChanges({str(o["id"]): _hand_over(o) for o in orders}, replies[0].at)


async def fetch(client: Client, order_id: str, seconds: float = JOB_SECONDS) -> Json | None:
    """None if it is erased or in the trash."""
    try:
        order: Json = await client.get(f"{REST}orders/{order_id}", seconds=seconds)
    except Refused as error:
        if error.code.endswith("_invalid_id"):
            return None
        raise
    return None if order["status"] == "trash" else order


async def read_order(client: Client, profile: Profile, order_id: str) -> OutsideOrder | None:
    if not (order := await fetch(client, order_id)) or order["currency"] != profile.currency:
        return None
    path, status, via = f"{REST}orders/{order_id}", order["status"], order["created_via"]
    notes = await client.get(f"{path}/notes", type="customer", _fields="id,note")
    has_parcels = profile.details.get("has_fulfillments")
    fulfillments = await client.get(f"{path}/fulfillments") if has_parcels else []
    stage = Stage.CANCELED if status == "cancelled" else Stage.PLACED
    return OutsideOrder(
        id=order_id,
        number=plain(str(order["number"])),
        reference=_after(ORDER_MARK, via) or _hand_over(order),
        stage=Stage.PENDING if status in UNPAID else stage,
        is_paid=bool(order["date_paid_gmt"]),
        quote=_quote(order, profile, await _attributes(client, order)),
        parcels=tuple(_parcels(order, fulfillments)),
        refunds=tuple(
            OutsideRefund(
                str(refund["id"]),
                -minor(refund["total"], profile.currency),
                _after(REFUND_MARK, refund["reason"]),
            )
            for refund in sorted(order["refunds"], key=lambda refund: refund["id"])
        ),
        notes=tuple((str(n["id"]), prose(n["note"])) for n in sorted(notes, key=lambda n: n["id"])),
    )


async def payer_email(client: Client, order_id: str) -> str:
    order = await fetch(client, order_id)
    return str(order["billing"].get("email") or "") if order else ""


def _after(mark: str, text: str) -> str | None:
    found = re.fullmatch(rf"{mark}(\w{{5}}-\w{{5}})", text)
    return found[1] if found else None


def _meta(record: Json) -> dict[str, Any]:
    return {entry["key"]: entry["value"] for entry in record["meta_data"]}


def _hand_over(order: Json) -> str | None:
    """Anyone can put anything in a link to the shop."""
    value = str(_meta(order).get(_HAND_OVER))
    return value if re.fullmatch("[0-9a-f]{32}", value) else None


def _line_id(line: Json) -> str:
    match _meta(line).get(LINE_ID):
        case [str(ours)]:
            return ours
    return f"item_{line['id']}"


def _tracking(carrier: object, number: object, url: object) -> Tracking:
    address = link(str(url or "")) or ""
    name, code = (plain(str(text or ""))[:254] for text in (carrier, number))
    return Tracking(name, code, address if address.startswith("http") else "")


def _parcels(order: Json, fulfillments: list[Json]) -> Iterator[Parcel]:
    ids = {line["id"]: _line_id(line) for line in order["line_items"]}
    for fulfillment in fulfillments:
        if fulfillment["is_fulfilled"]:
            meta = _meta(fulfillment)
            packed = ((int(item["item_id"]), int(item["qty"])) for item in meta["_items"])
            facts = map(meta.get, ("_shipment_provider", "_tracking_number", "_tracking_url"))
            lines = {ids[line]: count for line, count in packed if line in ids and count > 0}
            yield Parcel(f"shipment_{fulfillment['id']}", lines, _tracking(*facts))
    if order["status"] == "completed":
        # The extensions do not say what is in which parcel, so their numbers are given together.
        items = _meta(order).get(_TRACKING) or [{}]
        items = list(items.values()) if isinstance(items, dict) else items
        carrier = items[0].get("custom_tracking_provider") or items[0].get("tracking_provider")
        numbers = ", ".join(str(item.get("tracking_number") or "") for item in items)
        url = items[0].get("custom_tracking_link") if len(items) == 1 else ""
        yield Parcel("shipment", None, _tracking(carrier, numbers, url))


async def _attributes(client: Client, order: Json) -> dict[int, list[Json]]:
    """What can be chosen, for each variable product in the order."""
    ids = {str(line["product_id"]) for line in order["line_items"] if line["variation_id"]}
    query = {"include": ",".join(sorted(ids)), "_fields": "id,attributes"}
    products = await client.all_of(f"{REST}products", **query) if ids else []
    return {p["id"]: [a for a in p["attributes"] if a["variation"]] for p in products}


def _title(line: Json, attributes: list[Json]) -> str:
    """An "any" choice is only in the meta data, whose other entries may be the payer's words."""
    name = plain(line["name"])
    named = name.partition(" - ")[2].replace(" - ", ", ").split(", ")
    keys = {attribute[key].casefold() for attribute in attributes for key in ("slug", "name")}
    choices = (
        plain(str(entry.get("display_value", entry["value"])))
        for entry in line["meta_data"]
        if keys & {entry["key"].casefold(), entry.get("display_key", "").casefold()}
    )
    missing = ", ".join(choice for choice in choices if choice not in named)
    return f"{name} ({missing})" if missing else name


def _quote(order: Json, profile: Profile, attributes: dict[int, list[Json]]) -> Quote:
    currency = profile.currency

    def shown(amounts: Json, name: str) -> int:
        tax = amounts[f"{name}_tax"] if profile.tax_included else 0
        return minor(Decimal(amounts[name]) + Decimal(tax), currency)

    def line(item: Json) -> QuotedLine:
        subtotal, quantity = shown(item, "subtotal"), int(item["quantity"])
        return QuotedLine(
            id=_line_id(item),
            variant_id=str(item["variation_id"] or item["product_id"]),
            title=_title(item, attributes.get(item["product_id"], [])),
            quantity=quantity,
            unit_price=subtotal // quantity,
            rounding=subtotal % quantity,
            discount=max(subtotal - shown(item, "total"), 0),
            tax=minor(item["total_tax"], currency),
            ships=bool(order["shipping_lines"]),
            image=link((item.get("image") or {}).get("src") or ""),
            sku=item["sku"] or None,
        )

    lines = tuple(line(item) for item in order["line_items"] if item["quantity"] >= 1)
    shares = tuple(one.discount for one in lines)
    codes = ", ".join(plain(coupon["code"]) for coupon in order["coupon_lines"])
    postage = order["shipping_lines"]
    title = ", ".join(plain(one["method_title"]) for one in postage)
    price = sum(shown(one, "total") for one in postage)
    shipping = ShippingOption("shipping", title, "", price, all(map(is_pickup, postage)))
    tax = minor(order["total_tax"], currency)
    quote = Quote(
        currency=currency,
        lines=lines,
        shipping_options=(),
        shipping=shipping if postage else None,
        discounts=(AppliedDiscount(codes, codes, codes or None, sum(shares), shares),)
        if any(shares)
        else (),
        taxes=(TaxAtRate(tax),) if tax else (),
        tax_included=profile.tax_included,
        fees=tuple(Fee(plain(fee["name"]), shown(fee, "total")) for fee in order["fee_lines"]),
    )
    rest = minor(order["total"], currency) - quote.total
    return replace(quote, fees=(*quote.fees, Fee("", rest))) if rest else quote
