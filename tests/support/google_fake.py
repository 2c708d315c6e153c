"""Google as its UCP guides describe it: its profile, its checkout calls and its order endpoint.

It is written from those guides, some of them read second-hand, and not from Google's behaviour.
"""

import json
from datetime import datetime
from uuid import uuid4

import httpx
from aiohttp import web

from tests.api.signing import Key, verified_key_id
from tests.support.ucp import assert_valid, profile

PARTNER_ID, WEBHOOK_KEY, SHOP_KEY = "4711", "dummy-google-webhook-key", "dummy-key-given-to-google"

PLACE = {
    "address_locality": "Austin",
    "address_region": "TX",
    "postal_code": "78701",
    "address_country": "US",
}
BUYER = {"first_name": "Mira", "last_name": "Chen", "email": "mira@example.com"}
ADDRESS = PLACE | {"street_address": "12 Elm Street", "first_name": "Mira", "last_name": "Chen"}

_CAPABILITIES = ("checkout", "fulfillment", "discount", "order", "cart", "catalog.lookup")
_ADJUSTMENTS = {"refund", "return", "credit", "price_adjustment", "dispute", "cancellation"}
_CODES = {
    *("out_of_stock", "item_unavailable", "item_ineligible", "totals_changed"),
    *("quantity_invalid_limit_exceeded", "quantity_invalid_minimum_not_met"),
    *("missing_buyer_info", "missing_fulfillment_info"),
    *("address_undeliverable", "address_unverifiable", "payment_failed", "payment_ineligible"),
}


class FakeGoogle:
    """`orders` has what it accepted, and `answers` the status of every webhook."""

    def __init__(self):
        self.version, self.url, self.shop = "2026-04-08", "", None
        self.orders, self.answers, self.outages, self.unkeyed = [], [], 0, []
        self._key, self._seen, self._latest = Key("google-1"), set(), {}

    def app(self):
        app = web.Application()
        app.router.add_get("/ucp.json", self._profile)
        app.router.add_post("/v1/webhooks/partners/{partner}/events/order", self._webhook)
        return app

    def settings(self, **google):
        own = {"partner_id": PARTNER_ID, "webhook_key": WEBHOOK_KEY, "api_url": self.url}
        platform = {"name": "google", "api_key": SHOP_KEY, "profile_url": f"{self.url}/ucp.json"}
        return {"platforms": [platform], "google": own | google}

    async def creates(self, place=PLACE, **quantities):
        lines = [{"item": {"id": name}, "quantity": count} for name, count in quantities.items()]
        methods = [{"type": "shipping", "destinations": [place]}]
        body = {"line_items": lines, "context": {"language": "en"}}
        return await self._calls("POST", "", body | {"fulfillment": {"methods": methods}})

    async def updates(self, checkout, buyer=BUYER, **address):
        [method] = checkout["fulfillment"]["methods"]
        chosen = method | {"destinations": [ADDRESS | address | {"id": "addr_1"}]}
        body = {
            "line_items": checkout["line_items"],
            "buyer": buyer,
            "fulfillment": {"methods": [chosen | {"selected_destination_id": "addr_1"}]},
        }
        return await self._calls("PUT", f"/{checkout['id']}", body)

    async def completes(self, checkout, token="tok_visa", handler_id=None):
        [handler] = checkout["ucp"]["payment_handlers"]["com.google.pay"]
        instrument = {
            "id": "instrument_1",
            "handler_id": handler_id or handler["id"],
            "type": "card",
            "selected": True,
            "display": {"brand": "VISA", "last_digits": "4242"},
            "credential": {"type": "PAYMENT_GATEWAY", "token": json.dumps({"id": token})},
        }
        body = {"payment": {"instruments": [instrument]}}
        return await self._calls("POST", f"/{checkout['id']}/complete", body)

    async def buys(self, **quantities):
        done = await self.completes(await self.updates(await self.creates(**quantities)))
        return done["order"]["label"]

    async def _calls(self, method, path, body):
        headers = {
            "Authorization": f"Bearer {SHOP_KEY}",
            "UCP-Agent": f'profile="{self.url}/ucp.json"',
            "Idempotency-Key": str(uuid4()),
        }
        request = self.shop.build_request(
            method, f"/ucp/checkout-sessions{path}", json=body, headers=headers
        )
        self._key.sign(request)
        response = await self.shop.send(request)
        assert response.is_success, response.text
        document = response.json()
        if document["ucp"].get("status") != "error":
            assert_valid(self.version, "checkout+fulfillment+discount", document)
        for message in document.get("messages", ()):
            assert message["type"] != "error" or (message["code"] in _CODES and message["path"])
        return document

    async def _profile(self, request):
        anyones = f"{self.url}/v1/webhooks/partners/ucp/events/order"
        document = profile(self.version, _CAPABILITIES, anyones)
        return web.json_response(document | {"signing_keys": [self._key.jwk]})

    async def _webhook(self, request):
        self.answers.append(status := await self._judge(request))
        return web.json_response({}, status=status)

    async def _judge(self, request):
        headers, body = request.headers, await request.read()
        if "X-Goog-Api-Key" not in headers:
            self.unkeyed.append(json.loads(body))
        if (request.match_info["partner"], headers.get("X-Goog-Api-Key")) != (
            PARTNER_ID,
            WEBHOOK_KEY,
        ):
            return 403
        if self.outages:
            self.outages -= 1
            return 503
        keys = (await self.shop.get("/.well-known/ucp")).json()["signing_keys"]
        verified_key_id(
            httpx.Request("POST", str(request.url), headers=headers, content=body), keys
        )
        order, at = json.loads(body), datetime.fromisoformat(headers["Webhook-Timestamp"])
        assert_valid(self.version, "order", order)
        parcels = [event for event in order["fulfillment"]["events"] if event["type"] == "shipped"]
        if (
            at < self._latest.get(order["id"], at)
            or not {entry["type"] for entry in order["adjustments"]} <= _ADJUSTMENTS
            or not all(one.get("tracking_number") and one.get("tracking_url") for one in parcels)
        ):
            return 400
        if headers["Webhook-Id"] not in self._seen:
            self._seen.add(headers["Webhook-Id"])
            self._latest[order["id"]] = at
            self.orders.append(order | {"reported": self._reported(order, headers["Webhook-Id"])})
        return 200

    @staticmethod
    def _reported(order, webhook_id):
        """What the Webhook-Id names."""
        entries = (*order["fulfillment"]["events"], *order["adjustments"])
        names = {one["id"]: f"{one['type']} {one.get('status', '')}".strip() for one in entries}
        return (names | {order["id"]: "created"}).get(webhook_id, "changed")
