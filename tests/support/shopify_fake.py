"""A stateful stand-in for a Shopify store, written from Shopify's docs and schema.

With SHOPIFY_SCHEMAS set to a folder of Shopify's published schemas, every query and every answer
goes through them. Without it, a query only picks its fields from the same data.
"""

import gzip
import json
import os
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from pathlib import Path

import graphql
from aiohttp import web
from graphql.utilities import value_from_ast_untyped

from store.connections.shopify.queries import VERSION

SCHEMAS = os.environ.get("SHOPIFY_SCHEMAS") and Path(os.environ["SHOPIFY_SCHEMAS"]).resolve()
TOKEN, CLIENT_ID, SECRET = "dummy-storefront-token", "dummy-client-id", "dummy-client-secret"
MAX_COST = 1000


@cache
def published(api):
    found = json.loads(gzip.decompress((SCHEMAS / f"{api}_{VERSION}.json.gz").read_bytes()))
    return graphql.build_client_schema(found["data"], assume_valid=True)


class Query:
    def __init__(self, text, variables):
        self.document, self.variables = graphql.parse(text), variables
        self.operation, *rest = self.document.definitions
        self.fragments = {fragment.name.value: fragment for fragment in rest}

    def fields(self, node, kind=None):
        for part in node.selection_set.selections:
            if isinstance(part, graphql.FieldNode):
                given = {
                    a.name.value: value_from_ast_untyped(a.value, self.variables)
                    for a in part.arguments or ()
                }
                yield part, {k: v for k, v in given.items() if v is not graphql.Undefined}
            else:
                part = self.fragments[part.name.value] if hasattr(part, "name") else part
                if kind in (None, part.type_condition.name.value):
                    yield from self.fields(part, kind)

    def cost(self, node, size=1):
        """An object costs 1, a mutation 10, and a connection 2 and each node that it asks for."""
        total = 0
        for part, given in self.fields(node):
            name, first = part.name.value, given.get("first", 1)
            if not part.selection_set or name == "pageInfo":
                continue
            if any(inner.name.value == "pageInfo" for inner, _ in self.fields(part)):
                total += 2 + self.cost(part, first)
            else:
                count = len(given.get("ids", ())) or (size if name == "nodes" else first)
                total += count * ((10 if name == "cartCreate" else 1) + self.cost(part))
        return total

    def pick(self, node, value):
        if value is None or not node.selection_set:
            return value
        if isinstance(value, list):
            return [self.pick(node, item) for item in value]
        picked = {}
        for part, given in self.fields(node, value.get("__typename")):
            found = value[part.name.value]
            picked[part.name.value] = self.pick(
                part, found(None, **given) if callable(found) else found
            )
        return picked

    def faults(self, api):
        rules = [*graphql.specified_rules, graphql.NoDeprecatedCustomRule]
        return graphql.validate(published(api), self.document, rules) if SCHEMAS else []

    def answer(self, api, root):
        if errors := self.faults(api):
            return {"errors": [error.formatted for error in errors]}
        if not SCHEMAS:
            return {"data": self.pick(self.operation, root)}
        return graphql.execute_sync(
            published(api), self.document, root, variable_values=self.variables
        ).formatted


def gid(kind, number):
    return f"gid://shopify/{kind}/{number}"


def number(global_id):
    return int(global_id.rpartition("/")[2])


def failure(code, message, **more):
    return {"errors": [{"message": message, "extensions": {"code": code}}], **more}


def stamp(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


@dataclass
class Variant:
    id: int
    price: str
    stock: int | None = None
    size: str = ""
    compare_at: str | None = None
    backorders: bool = False


@dataclass
class Product:
    id: int
    title: str
    variants: list[Variant]
    subscription_only: bool = False
    updated_at: float = field(default_factory=lambda: time.time() - 3600)


class FakeShopify:
    def __init__(self, *products):
        self.products = {product.id: product for product in products}
        self.currency, self.has_password, self.most_paged = "USD", False, 25_000
        self.scopes = ["read_orders", "read_products"]
        self.carts, self.orders, self.admin_tokens, self.calls = [], {}, [], []
        self.next_replies = []  # Each is a status and a body, given in place of one answer.

    def app(self):
        app = web.Application()
        app.router.add_post(f"/api/{VERSION}/graphql.json", self._storefront)
        app.router.add_post(f"/admin/api/{VERSION}/graphql.json", self._admin)
        app.router.add_post("/admin/oauth/access_token", self._grant)
        return app

    # What the merchant and buyers do

    def variant(self, variant_id):
        pairs = ((p, v) for p in self.products.values() for v in p.variants if v.id == variant_id)
        return next(pairs, (None, None))

    def change(self, variant_id, **changes):
        product, variant = self.variant(variant_id)
        vars(variant).update(changes)
        product.updated_at = time.time()

    def throttle(self, times=1, **more):
        self.next_replies += [(200, failure("THROTTLED", "Throttled", **more))] * times

    def check_out(self, url, shipping="5.00", tax="2.00", **changes):
        cart, order_id = self.carts[number(url.partition("?")[0])], 5000 + len(self.orders)
        lines = [self._order_line(order_id * 10 + i, line) for i, line in enumerate(cart["lines"])]
        goods = sum(line["subtotal"] - sum(line["discounts"].values()) for line in cart["lines"])
        self.orders[order_id] = {
            "legacyResourceId": str(order_id),
            "name": f"#{1001 + len(self.orders)}",
            "test": False,
            "cancelledAt": None,
            "displayFinancialStatus": "PAID",
            "presentmentCurrencyCode": self.currency,
            "taxesIncluded": False,
            "discountCodes": cart["codes"],
            "customAttributes": cart["attributes"],
            "totalPriceSet": self._bag(goods + Decimal(shipping) + Decimal(tax)),
            "totalTaxSet": self._bag(tax),
            "shippingLine": {"title": "Standard", "discountedPriceSet": self._bag(shipping)},
            "lineItems": self._connection(lines),
            "lines": lines,
            "fulfillments": [],
            "refunds": [],
            "updated_at": time.time(),
            **changes,
        }
        return order_id

    def fulfil(self, order_id, quantity, tracking_number, status="SUCCESS"):
        order = self.orders[order_id]
        url = f"https://carrier.example/{tracking_number}"
        packed = [{"quantity": quantity, "lineItem": order["lines"][0]}]
        parcel = {
            "id": gid("Fulfillment", order_id * 10 + len(order["fulfillments"])),
            "status": status,
            "trackingInfo": [{"company": "UPS", "number": tracking_number, "url": url}],
            "fulfillmentLineItems": self._connection(packed),
        }
        order.update(fulfillments=[*order["fulfillments"], parcel], updated_at=time.time())

    def refund(self, order_id, amount):
        order = self.orders[order_id]
        refund_id = gid("Refund", order_id * 10 + len(order["refunds"]))
        order["refunds"].append({"id": refund_id, "totalRefundedSet": self._bag(amount)})
        order.update(displayFinancialStatus="PARTIALLY_REFUNDED", updated_at=time.time())

    # HTTP

    async def _storefront(self, request):
        body, token = await request.json(), request.headers.get("Shopify-Storefront-Private-Token")
        if token not in (None, TOKEN):
            return self._reply(403, failure("ACCESS_DENIED", ""))
        if not token and self.has_password:
            return self._reply(400, failure("BAD_REQUEST", "Online Store channel is locked."))
        if not token and (needs := re.search(r"\b(tags|quantityAvailable)\b", body["query"])):
            return self._reply(200, failure("ACCESS_DENIED", f"Access denied for {needs[0]}."))
        country = {"isoCode": "US", "currency": {"isoCode": self.currency}}
        root = {
            "shop": {"name": "Kettle & Co"},
            "localization": {"country": country},
            "products": self._search(self.products, lambda p: p.updated_at, self._product),
            "product": lambda _, **given: self._product_by_id(given["id"]),
            "nodes": lambda _, ids: list(map(self._product_by_id, ids)),
            "cartCreate": lambda _, **given: self._create_cart(given["input"], request.url),
        }
        return self._answer("storefront-graphql", body, root, None if token else MAX_COST)

    async def _grant(self, request):
        wanted = {"grant_type": "client_credentials", "client_id": CLIENT_ID}
        if dict(await request.post()) != wanted | {"client_secret": SECRET}:
            return self._reply(400, {"error": "invalid_client"})
        self.admin_tokens.append(token := f"dummy-admin-token-{len(self.calls)}")
        granted = {"access_token": token, "scope": ",".join(self.scopes), "expires_in": 86399}
        return self._reply(200, granted)

    async def _admin(self, request):
        if request.headers.get("X-Shopify-Access-Token") not in self.admin_tokens:
            return self._reply(401, {"errors": "[API] Invalid API key or access token"})
        parcels = {p["id"]: p for order in self.orders.values() for p in order["fulfillments"]}
        root = {
            "currentAppInstallation": {"accessScopes": [{"handle": s} for s in self.scopes]},
            "orders": self._search(self.orders, lambda order: order["updated_at"], dict),
            "order": lambda _, **given: self.orders.get(number(given["id"])),
            "fulfillment": lambda _, **given: parcels.get(given["id"]),
        }
        return self._answer("admin", await request.json(), root, MAX_COST)

    def _answer(self, api, body, root, max_cost):
        query = Query(body["query"], body["variables"])
        self.calls.append(query.operation.name.value)
        if self.next_replies:
            return self._reply(*self.next_replies.pop(0))
        if max_cost and query.cost(query.operation) > max_cost:
            return self._reply(200, failure("MAX_COMPLEXITY_EXCEEDED", "Complexity exceeded"))
        try:
            return self._reply(200, query.answer(api, root))
        except graphql.GraphQLError as error:
            return self._reply(200, {"errors": [error.formatted]})

    def _reply(self, status, body):
        return web.json_response(body, status=status, headers={"X-Shopify-API-Version": VERSION})

    # Data

    def _money(self, amount):
        return amount if amount is None else {"amount": str(amount), "currencyCode": self.currency}

    def _bag(self, amount):
        return {"presentmentMoney": self._money(amount)}

    def _connection(self, nodes):
        def page(_, first, after=None, **__):
            end = (start := int(after or 0)) + first
            if first > 250 or start >= self.most_paged:
                raise graphql.GraphQLError("Platform limit for pagination exceeded.")
            more = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
            return {"nodes": nodes[start:end], "pageInfo": more}

        return page

    def _search(self, records, updated_at, shown):
        def page(info, query=None, **given):
            since = re.fullmatch(r"updated_at:>='(.+)'", query)[1] if query else ""
            found = [record for record in records.values() if stamp(updated_at(record)) >= since]
            return self._connection(list(map(shown, sorted(found, key=updated_at))))(info, **given)

        return page

    def _product_by_id(self, global_id):
        product = self.products.get(number(global_id))
        return product and self._product(product)

    def _product(self, product):
        above = [("hg-11", "Kitchen & Dining"), ("hg", "Home & Garden")]
        return {
            "__typename": "Product",
            "id": gid("Product", product.id),
            "title": product.title,
            "descriptionHtml": "<p>Made <b>by hand</b>.</p>",
            "vendor": "Kettle & Co",
            "productType": "",
            "tags": ["gift"],
            "images": self._connection([{"url": f"https://cdn.example/{n}.jpg"} for n in (1, 2)]),
            "category": {
                "name": "Tableware",
                "ancestors": [{"id": gid("TaxonomyCategory", k), "name": n} for k, n in above],
            },
            "onlineStoreUrl": f"https://kettle.example/products/{product.id}",
            "requiresSellingPlan": product.subscription_only,
            "updatedAt": stamp(product.updated_at),
            "variants": self._connection(list(map(self._variant, product.variants))),
        }

    def _variant(self, variant):
        is_out = variant.stock is not None and variant.stock <= 0
        name, value = ("Size", variant.size) if variant.size else ("Title", "Default Title")
        return {
            "__typename": "ProductVariant",
            "id": gid("ProductVariant", variant.id),
            "sku": None,
            "barcode": None,
            "requiresShipping": True,
            "availableForSale": not is_out or variant.backorders,
            "currentlyNotInStock": is_out and variant.backorders,
            "quantityAvailable": variant.stock or 0,
            "price": self._money(variant.price),
            "compareAtPrice": self._money(variant.compare_at),
            "image": None,
            "selectedOptions": [{"name": name, "value": value}],
        }

    def _create_cart(self, given, url):
        """TEN takes a tenth off, and SHIP is for shipping. Every third cup is free."""
        codes, lines, warnings = given.get("discountCodes", []), [], []
        applied = ["TEN"] if "TEN" in map(str.upper, codes) else []
        for code in codes:
            if code.upper() != "TEN":
                cause = "NO_ENTITLED_SHIPPING_LINES" if code == "SHIP" else "NOT_FOUND"
                warnings.append({"code": f"DISCOUNT_{cause}", "message": "Enter a valid code"})
        for index, line in enumerate(given["lines"]):
            product, variant = self.variant(number(line["merchandiseId"]))
            if not variant:
                error = {
                    "code": "INVALID",
                    "field": ["input", "lines", str(index), "merchandiseId"],
                    "message": f"The merchandise with id {line['merchandiseId']} does not exist.",
                }
                return {"cart": None, "userErrors": [error], "warnings": []}
            count = line["quantity"]
            if variant.stock is not None and not variant.backorders and count > variant.stock:
                count = max(variant.stock, 0)
                cause = "NOT_ENOUGH_STOCK" if count else "OUT_OF_STOCK"
                warnings.append({"code": f"MERCHANDISE_{cause}", "message": "Not enough."})
            free, price = count // 3 if "Cup" in product.title else 0, Decimal(variant.price)
            parts = [(count - free, dict.fromkeys(applied, price * (count - free) / 10))]
            parts += [(free, {"Three for two": price * free})] if free else []
            lines += [
                {"of": (product, variant), "quantity": n, "subtotal": price * n, "discounts": off}
                for n, off in parts
            ]
        kept = {"attributes": given["attributes"], "note": given.get("note")}
        self.carts.append({"lines": lines, "codes": applied, **kept})
        cart = {
            "checkoutUrl": f"{url.origin()}/cart/c/{len(self.carts) - 1}?key=dummy",
            "discountCodes": [{"code": c, "applicable": c.upper() == "TEN"} for c in codes],
            "lines": self._connection(list(map(self._cart_line, reversed(lines)))),
        }
        return {"cart": cart, "userErrors": [], "warnings": warnings}

    def _cart_line(self, line):
        def allocation(name, amount):
            kind, key = ("Code", "code") if name == "TEN" else ("Automatic", "title")
            return {
                "__typename": f"Cart{kind}DiscountAllocation",
                key: name,
                "targetType": "LINE_ITEM",
                "discountedAmount": self._money(amount),
            }

        return {
            "__typename": "CartLine",
            "quantity": line["quantity"],
            "merchandise": self._variant(line["of"][1]),
            "cost": {"subtotalAmount": self._money(line["subtotal"])},
            "discountAllocations": [allocation(*pair) for pair in line["discounts"].items()],
        }

    def _order_line(self, line_id, line):
        product, variant = line["of"]
        return {
            "id": gid("LineItem", line_id),
            "name": product.title,
            "sku": None,
            "quantity": line["quantity"],
            "requiresShipping": True,
            "variant": {"id": gid("ProductVariant", variant.id)},
            "image": None,
            "originalTotalSet": self._bag(line["subtotal"]),
            "discountAllocations": [
                {"allocatedAmountSet": self._bag(amount)} for amount in line["discounts"].values()
            ],
        }
