"""A platform that calls the shop over REST or MCP, and checks every reply against UCP's schemas."""

import json
from uuid import uuid4

from store.payments.sandbox import Sandbox
from tests.support.shoppers import MIRA, Refused
from tests.support.ucp import assert_valid

PROFILE = "https://platform.example/ucp.json"
WEBHOOK = "https://platform.example/orders"
BUYER = {name: MIRA[name] for name in ("first_name", "last_name", "email")}
ADDRESS = {name: value for name, value in MIRA.items() if name not in BUYER}

_CHECKOUT = "checkout+fulfillment+discount+buyer_consent"
# The specification's table: tool, REST method and path, MCP argument, and the reply's schema.
BINDINGS = {
    "create_checkout": ("POST", "/checkout-sessions", "checkout", _CHECKOUT),
    "get_checkout": ("GET", "/checkout-sessions/{}", None, _CHECKOUT),
    "update_checkout": ("PUT", "/checkout-sessions/{}", "checkout", _CHECKOUT),
    "complete_checkout": ("POST", "/checkout-sessions/{}/complete", "checkout", _CHECKOUT),
    "cancel_checkout": ("POST", "/checkout-sessions/{}/cancel", None, _CHECKOUT),
    "create_cart": ("POST", "/carts", "cart", "cart+discount"),
    "get_cart": ("GET", "/carts/{}", None, "cart+discount"),
    "update_cart": ("PUT", "/carts/{}", "cart", "cart+discount"),
    "cancel_cart": ("POST", "/carts/{}/cancel", None, "cart+discount"),
    "search_catalog": ("POST", "/catalog/search", "catalog", "search"),
    "lookup_catalog": ("POST", "/catalog/lookup", "catalog", "lookup"),
    "get_product": ("POST", "/catalog/product", "catalog", "product"),
    "get_order": ("GET", "/orders/{}", None, "order"),
}


def lines(**quantities):
    return [{"item": {"id": item}, "quantity": count} for item, count in quantities.items()]


def shipping(option=None, **address):
    method = {"type": "shipping", "destinations": [ADDRESS | address]}
    groups = {"groups": [{"selected_option_id": option}]} if option else {}
    return {"methods": [method | groups]}


def whole(**quantities):
    """Everything that a checkout needs."""
    return {"line_items": lines(**quantities), "buyer": BUYER, "fulfillment": shipping()}


def card(token="success_token", handler_id="example_payment_provider"):
    credential = {"type": "token", "token": token}
    return {"id": "card", "handler_id": handler_id, "type": "card", "credential": credential}


def totals(document):
    return {entry["type"]: entry["amount"] for entry in document["totals"]}


def items(document):
    return {line["item"]["id"]: line["quantity"] for line in document["line_items"]}


def codes(document):
    return [message["code"] for message in document.get("messages", [])]


class LivePayments(Sandbox):
    """Its orders count as real ones."""

    is_test = False


class Platform:
    def __init__(self, http, binding="rest", profile=PROFILE, headers=None, sign=None):
        self.http, self.binding, self.profile = http, binding, profile
        self.headers, self.sign = headers or {}, sign
        self.response = None

    def request(self, name, resource=None, key=None, **body):
        method, path, argument, _ = BINDINGS[name]
        key = str(uuid4()) if key is None else key
        if self.binding == "rest":
            headers = {"UCP-Agent": f'profile="{self.profile}"', "Idempotency-Key": key}
            return self.http.build_request(
                method,
                "/ucp" + path.format(resource),
                json=body if argument else None,
                headers=headers | self.headers,
            )
        arguments = {"meta": {"ucp-agent": {"profile": self.profile}, "idempotency-key": key}}
        arguments |= ({"id": resource} if resource else {}) | ({argument: body} if argument else {})
        call = {"method": "tools/call", "params": {"name": name, "arguments": arguments}}
        headers = {"Accept": "application/json, text/event-stream", **self.headers}
        envelope = {"jsonrpc": "2.0", "id": str(uuid4()), **call}
        return self.http.build_request("POST", "/mcp", json=envelope, headers=headers)

    async def call(self, name, resource=None, key=None, **body):
        request = self.request(name, resource, key, **body)
        if self.sign:
            self.sign(request)
        response = self.response = await self.http.send(request)
        document = response.json()
        # In the January versions, a refused change has an error's status and the checkout too.
        if not (response.is_success or "line_items" in document):
            error = document if self.binding == "rest" else document["error"]["data"]
            raise Refused(f"{response.status_code} {error['code']}: {error['content']}")
        if self.binding == "mcp":
            result = document["result"]
            document = result["structuredContent"]
            assert json.loads(result["content"][0]["text"]) == document
        kind = "error" if document["ucp"].get("status") == "error" else BINDINGS[name][3]
        assert_valid(document["ucp"]["version"], kind, document)
        return document

    async def pays(self, checkout, *token, key=None, **more):
        payment = {"payment": {"instruments": [card(*token)]}}
        if checkout["ucp"]["version"] == "2026-01-11":
            payment = {"payment_data": card(*token)}
        return await self.call("complete_checkout", checkout["id"], key, **payment, **more)

    async def buys(self, **quantities):
        return await self.pays(await self.call("create_checkout", **whole(**quantities)))
