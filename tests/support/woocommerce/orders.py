"""The stand-in's orders. As in WooCommerce, nothing is deduplicated and no stock is checked."""

from decimal import Decimal

from tests.support.woocommerce.pricing import VAT, cents, price_lines, rate
from tests.support.woocommerce.records import WooError, now

_HOLDS_STOCK = ("processing", "on-hold", "completed")


def euros(amount):
    return f"{Decimal(amount) / 100:.2f}"


def create(records, body):
    number = next(records.ids)
    order = records.orders[number] = {
        "id": number,
        "number": str(number),
        "status": "checkout-draft",
        "currency": "EUR",
        "created_via": body.get("created_via", "rest-api"),
        "customer_note": body.get("customer_note", ""),
        "billing": body.get("billing", {}),
        "shipping": body.get("shipping", {}),
        "meta_data": body.get("meta_data", []),
        "line_items": [_line(records, line) for line in body["line_items"]],
        "shipping_lines": [{"id": next(records.ids), **s} for s in body.get("shipping_lines", ())],
        **{name: [] for name in ("coupon_lines", "fee_lines", "refunds", "notes", "fulfillments")},
        "transaction_id": "",
        "date_paid_gmt": None,
        "date_modified_gmt": now(),
        "is_stock_reduced": False,
    }
    try:
        email = order["billing"].get("email", "")
        coupons = [records.usable_coupon(c["code"], email) for c in body.get("coupon_lines", ())]
    except WooError as error:
        error.body["data"]["new_draft_order_id"] = number
        raise
    order |= {"status": "pending", "coupon_lines": [{"code": c["code"]} for c in coupons]}
    goods = [(records.product(_sold(line)), line["quantity"]) for line in order["line_items"]]
    priced, _ = price_lines(goods, _taxed_in(order), coupons)
    priced[0].total += records.order_rounding if coupons else 0
    for line, amounts in zip(order["line_items"], priced, strict=True):
        line |= {name: euros(amount) for name, amount in vars(amounts).items()}
    _add_up(order)
    return update(records, order, {k: body[k] for k in ("status", "set_paid") if k in body})


def update(records, order, body):
    for line, change in zip(order["line_items"], body.get("line_items", ()), strict=False):
        due = rate(_taxed_in(order), records.products[_sold(line)]["tax_class"])
        net = Decimal(change["total"])
        line |= {"total": euros(cents(net)), "total_tax": euros(cents(net * due))}
        _add_up(order)
    for change in body.get("shipping_lines", ()):
        order["shipping_lines"][0]["total"] = change["total"]
        _add_up(order)
    order |= {
        name: body[name] for name in ("status", "transaction_id", "meta_data") if name in body
    }
    if body.get("set_paid") and order["status"] in ("pending", "failed") and cents(order["total"]):
        order["status"] = "processing"
    if order["status"] in ("processing", "completed"):
        order["date_paid_gmt"] = order["date_paid_gmt"] or now()
    if body.get("status") == "refunded" and _left(order):
        refund(records, order, {"amount": euros(_left(order)), "api_refund": False})
    if order["status"] in ("cancelled", *_HOLDS_STOCK):
        _move_stock(records, order, order["status"] != "cancelled")
    order["date_modified_gmt"] = now()
    return order


def refund(records, order, body):
    if body.get("api_refund", True) or cents(body["amount"]) > _left(order):
        raise WooError(500, "woocommerce_rest_cannot_create_order_refund", "Cannot refund.")
    made = {"id": next(records.ids), "reason": body.get("reason", "")}
    order["refunds"].insert(0, made | {"total": euros(-cents(body["amount"]))})
    order |= {"status": order["status"] if _left(order) else "refunded", "date_modified_gmt": now()}
    return made


def _left(order):
    return cents(order["total"]) + sum(cents(made["total"]) for made in order["refunds"])


def _taxed_in(order):
    return order["shipping"].get("country") or "DE"


def _sold(line):
    return line["variation_id"] or line["product_id"]


def _line(records, asked):
    product = records.products[asked["product_id"]]
    parent = records.products.get(product["parent_id"])
    return {
        "id": next(records.ids),
        "name": (parent or product)["name"],
        "sku": product["sku"],
        "product_id": (parent or product)["id"],
        "variation_id": product["id"] if parent else 0,
        "quantity": asked["quantity"],
        "taxes": [{"id": product["tax_class"], "total": "1"}],
        "meta_data": asked.get("meta_data", []),
    }


def _add_up(order):
    country = _taxed_in(order)
    due = rate(country)
    order["tax_lines"] = [
        {"rate_id": c, "rate_percent": n} for (at, c), n in VAT.items() if at == country
    ]
    for line in order["shipping_lines"]:
        line["total_tax"] = euros(cents(Decimal(line["total"]) * due))
    parts = order["line_items"] + order["shipping_lines"]
    net, tax = (sum(cents(part[name]) for part in parts) for name in ("total", "total_tax"))
    order |= {"total": euros(net + tax), "total_tax": euros(tax)}


def _move_stock(records, order, is_reduced):
    if is_reduced != order["is_stock_reduced"]:
        order["is_stock_reduced"] = is_reduced
        for line in order["line_items"]:
            holder = records.stock_holder(records.products[_sold(line)])
            if holder["manage_stock"]:
                holder["stock_quantity"] += line["quantity"] * (-1 if is_reduced else 1)
                records.touch(holder)
