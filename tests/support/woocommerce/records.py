"""What the stand-in stores, and how WooCommerce refuses."""

import time
from datetime import UTC, datetime
from itertools import count

PRODUCT = {
    "type": "simple",
    "name": "",
    "status": "publish",
    "catalog_visibility": "visible",
    "post_password": "",
    "description": "",
    "short_description": "",
    "sku": "",
    "global_unique_id": "",
    "regular_price": "",
    "sale_price": "",
    "tax_class": "",
    "virtual": False,
    "sold_individually": False,
    "manage_stock": False,
    "stock_quantity": None,
    "stock_status": "instock",
    "backorders": "no",
    "menu_order": 0,
    "parent_id": 0,
    "categories": [],
    "tags": [],
    "brands": [],
    "images": [],
    "attributes": [],
}


class WooError(Exception):
    def __init__(self, status, code, message, **data):
        self.status = status
        self.body = {"code": code, "message": message, "data": {"status": status, **data}}


def now():
    return datetime.fromtimestamp(time.time(), UTC).strftime("%Y-%m-%dT%H:%M:%S")


class Records:
    def __init__(self):
        self.ids = count(10)
        self.products, self.orders, self.coupons, self.categories = {}, {}, {}, {}
        self.attributes, self.webhooks = {}, {}
        self.order_rounding = 0  # Cents by which an order with a coupon differs from its cart.
        self.settings = {
            "currency": "EUR",
            "default_country": "DE:DE-BE",
            "calc_taxes": "yes",
            "prices_include_tax": "yes",
            "tax_display_shop": "incl",
            "allowed_countries": "all",
            "specific_allowed_countries": "",
            "all_except_countries": "",
            "checkout_page_id": "7",
        }

    def touch(self, product):
        for changed in (product, self.products.get(product["parent_id"], product)):
            changed["date_modified_gmt"] = now()

    def stock_holder(self, product):
        parent = self.products.get(product["parent_id"])
        is_shared = parent and parent["manage_stock"] and not product["manage_stock"]
        return parent if is_shared else product

    def product(self, number):
        """As the REST API shows it."""
        product = self.products[number]
        holder = self.stock_holder(product)
        allows_backorders = holder["backorders"] != "no"
        status = product["stock_status"]
        if holder["manage_stock"] and holder["stock_quantity"] <= 0:
            status = "onbackorder" if allows_backorders else "outofstock"
        children = [child for child in self.products.values() if child["parent_id"] == number]
        return product | {
            "price": product["sale_price"] or product["regular_price"],
            "permalink": f"https://shop.example/product/{number}/",
            "manage_stock": product["manage_stock"] if holder is product else "parent",
            "stock_quantity": holder["stock_quantity"],
            "stock_status": status,
            "backorders_allowed": allows_backorders,
            "variations": [child["id"] for child in children],
        }

    def usable_coupon(self, code, email=None):
        """Only an order knows of a guest's earlier uses."""
        if not (coupon := self.coupons.get(code.lower())):
            raise _coupon_error(
                f"Coupon &quot;{code}&quot; cannot be applied because it does not exist."
            )
        uses = [
            order["billing"].get("email")
            for order in self.orders.values()
            if {"code": coupon["code"]} in order["coupon_lines"] and order["status"] != "cancelled"
        ]
        limits = (len(uses), "usage_limit"), (uses.count(email), "usage_limit_per_user")
        if any(coupon.get(limit) and used >= coupon[limit] for used, limit in limits):
            raise _coupon_error(f"Usage limit for coupon &quot;{code}&quot; has been reached.")
        return coupon


def _coupon_error(message):
    return WooError(400, "woocommerce_rest_cart_coupon_error", message)
