"""A stateful stand-in for a WooCommerce site. tests/connections holds it to the real one's ways."""

import hmac
import re
from base64 import b64encode
from html import escape
from math import ceil
from urllib.parse import quote, unquote
from uuid import uuid4

from aiohttp import web

from tests.support.woocommerce import orders
from tests.support.woocommerce.carts import Cart, amounts
from tests.support.woocommerce.pricing import HOME, cents, rate
from tests.support.woocommerce.records import PRODUCT, Records, WooError, now

KEY, SECRET = "ck_dummy", "cs_dummy"
READ_ONLY_KEY = "ck_readonly"
_STATES = [{"code": "DE-BE", "name": "Berlin"}, {"code": "DE-BY", "name": "Bavaria"}]


class FakeWooCommerce:
    def __init__(self):
        self.records, self.carts, self.version = Records(), {}, "10.5.2"

    def app(self):
        app = web.Application()
        app.router.add_route("*", "/wp-json/{path:.*}", self._handle)
        return app

    async def _handle(self, request):
        path = [int(p) if p.isdigit() else p for p in request.match_info["path"].split("/")]
        body = await request.json() if request.can_read_body else {}
        token = request.headers.get("Cart-Token") or uuid4().hex
        try:
            match path:
                case ["wc", "v3", *rest]:
                    _authenticate(request)
                    answer = self._rest(request.method, rest, request.query, body)
                case ["wc", "store", "v1", *rest]:
                    answer = self._store(rest, request.query, body, token)
                case _:
                    answer = {"name": "Teehaus", "namespaces": ["wc/v3", "wc/store/v1"]}
        except WooError as error:
            return web.json_response(error.body, status=error.status)
        headers = {"Cart-Token": token}
        if isinstance(answer, list):
            size, page = int(request.query.get("per_page", 1000)), int(request.query.get("page", 1))
            headers["X-WP-TotalPages"] = str(ceil(len(answer) / size))
            answer = [_only(e, request.query) for e in answer[(page - 1) * size : page * size]]
        return web.json_response(answer, headers=headers)

    def _store(self, path, query, body, token):
        match path:
            case ["cart"]:
                return self.carts.setdefault(token, Cart(self.records)).shown()
            case ["batch"] if len(body["requests"]) <= 25:
                return {"responses": list(map(self._step, body["requests"]))}
            case ["products"]:
                return list(map(self._as_shown, self._products(query, "type" in query)))
        raise WooError(400, "rest_invalid_param", "Invalid parameter(s).")

    def _step(self, request):
        try:
            if not (cart := self.carts.get(request.get("headers", {}).get("Cart-Token"))):
                raise WooError(401, "woocommerce_rest_missing_nonce", "Missing the Nonce header.")
            getattr(cart, request["path"].rpartition("/")[2].replace("-", "_"))(request["body"])
        except WooError as error:
            return {"status": error.status, "body": error.body}
        return {"status": 200, "body": cart.shown()}

    def _as_shown(self, product):
        is_net = self.records.settings["tax_display_shop"] == "excl"
        divisor = 1 + rate(HOME, product["tax_class"]) * is_net
        prices = {n: cents(cents(product[n]) / divisor / 100) for n in ("price", "regular_price")}
        return {"id": product["id"], "prices": amounts(**prices)}

    def _rest(self, method, path, query, body):
        records = self.records
        match method, *path:
            case "GET", "system_status":
                features = {"enabled_features": ["fulfillments"]}
                return {"environment": {"version": self.version}, "settings": features}
            case "GET", "settings", _:
                return [{"id": f"woocommerce_{k}", "value": v} for k, v in records.settings.items()]
            case "PUT", "settings", _, name:
                records.settings[name.removeprefix("woocommerce_")] = body["value"]
                return body
            case "GET", "data", "countries":
                return [{"code": "DE", "states": _STATES}, {"code": "AT", "states": []}]
            case "POST", "coupons":
                return records.coupons.setdefault(body["code"], body)
            case "GET", "webhooks":
                return list(records.webhooks.values())
            case "POST", "webhooks":
                return self._add(records.webhooks, body)
            case "PUT", "webhooks", number:
                records.webhooks[number] |= body
                return records.webhooks[number]
            case "GET", "variations":
                return self._products(query, are_variations=True)
            case _, "products", *rest:
                return self._catalog(method, rest, query, body)
            case _, "orders", *rest:
                return self._orders(method, rest, query, body)
        raise WooError(404, "rest_no_route", "No route was found.")

    def _add(self, table, record):
        number = next(self.records.ids)
        return table.setdefault(number, record | {"id": number})

    def _catalog(self, method, path, query, body):
        records = self.records
        match method, *path:
            case ("GET",):
                return self._products(query, are_variations=False)
            case "GET", "categories":
                return list(records.categories.values())
            case "POST", "categories":
                named = {"name": escape(body["name"]), "slug": body["name"].lower()}
                return self._add(records.categories, {"parent": 0} | body | named)
            case "POST", "attributes":
                return self._add(records.attributes, body | {"terms": {}})
            case "POST", "attributes", number, "terms":
                records.attributes[number]["terms"][body["slug"]] = body
                return body
            case "GET", "attributes", number, "terms":
                return list(records.attributes[number]["terms"].values())
            case ("POST",):
                product = self._add(records.products, PRODUCT | body)
            case "POST", parent, "variations":
                own = {"type": "variation", "parent_id": parent}
                product = self._add(records.products, PRODUCT | body | own)
            case "DELETE", number if query.get("force"):
                return records.products.pop(number)
            case "GET", number:
                return records.product(number)
            case _, *_, number:
                product = records.products[number]
                product |= {"status": "trash"} if method == "DELETE" else body
        product["attributes"] = [
            {"visible": False} | self._attribute(given) for given in product["attributes"]
        ]
        records.touch(product)
        return records.product(product["id"])

    def _attribute(self, given):
        if shared := self.records.attributes.get(given.get("id")):
            return given | {"name": shared["name"], "slug": f"pa_{shared['slug']}"}
        return given | {"id": 0, "slug": given["name"]}

    def _products(self, query, are_variations):
        own = [p for p in self.records.products.values() if bool(p["parent_id"]) == are_variations]
        return [self.records.product(product["id"]) for product in _matching(own, query)]

    def _orders(self, method, path, query, body):
        records = self.records
        match method, *path:
            case ("GET",):
                found = _matching(records.orders.values(), query)
                return [order for order in found if order["status"] != "checkout-draft"]
            case ("POST",):
                return orders.create(records, body)
            case "POST", "batch":
                return []
        if not (order := records.orders.get(path[0])):
            raise WooError(404, "woocommerce_rest_shop_order_invalid_id", "Invalid ID.")
        match method, *path[1:]:
            case ("PUT",):
                return orders.update(records, order, body)
            case ("DELETE",):
                return records.orders.pop(order["id"])
            case "POST", "refunds":
                return orders.refund(records, order, body)
            case "POST", ("notes" | "fulfillments") as part:
                order[part].append(body | {"id": next(records.ids)})
                order |= {"date_modified_gmt": now()} if part == "fulfillments" else {}
                return order[part][-1]
            case "GET", "notes":
                return [note for note in order["notes"] if note.get("customer_note")]
            case "GET", "fulfillments":
                return order["fulfillments"]
        return order


def _matching(records, query):
    statuses = (query.get("include_status") or query.get("status", "any")).split(",")
    return [
        record
        for record in records
        if (record["status"] in statuses or (statuses == ["any"] and record["status"] != "trash"))
        and record["date_modified_gmt"] > query.get("modified_after", "")
        and ("include" not in query or str(record["id"]) in query["include"].split(","))
        and query.get("created_via") in (None, record.get("created_via"))
    ]


def _only(record, query):
    fields = query.get("_fields")
    return {k: v for k, v in record.items() if not fields or k in fields.split(",")}


def _authenticate(request):
    """Without TLS, only OAuth 1.0a counts."""
    header = request.headers.get("Authorization", "")
    given = {name: unquote(text) for name, text in re.findall(r'(oauth_\w+)="([^"]*)"', header)}
    if not given:
        raise WooError(401, "woocommerce_rest_cannot_view", "Sorry, you cannot list resources.")
    signature, key = given.pop("oauth_signature"), given["oauth_consumer_key"]
    pairs = sorted({**request.query, **given}.items())
    query = "&".join(f"{quote(name, '')}={quote(text, '')}" for name, text in pairs)
    signed = "&".join(
        (request.method, quote(str(request.url.with_query(None)), ""), quote(query, ""))
    )
    expected = b64encode(hmac.digest(f"{SECRET}&".encode(), signed.encode(), "sha1")).decode()
    if key not in (KEY, READ_ONLY_KEY) or signature != expected:
        message = "Invalid signature - provided signature does not match."
        raise WooError(401, "woocommerce_rest_authentication_error", message)
    if key == READ_ONLY_KEY and request.method != "GET":
        message = "The API key provided does not have write permissions."
        raise WooError(401, "woocommerce_rest_authentication_error", message)
