"""Everyone around the shop, who stays the same across an upgrade, and how they call it."""

import csv
import email
import email.policy
import io
import json
import re
from uuid import uuid4

import httpx
from aiohttp import web
from selectolax.lexbor import LexborHTMLParser

from tests.support import stripe_fake
from tests.support.ucp import EVERYTHING, Web, profile

CARD = stripe_fake.APPROVED, "stripe_card"
PASSWORD = "correct horse battery"
VERSIONS = {"current": "2026-08-25", "old": "2026-01-11"}
OLD_PLATFORM_KEY = "dummy-key-of-the-old-platform"

SETTINGS = {
    "public_url": "https://shop.example",
    "platforms": [{"name": "old", "api_key": OLD_PLATFORM_KEY}],
    "approval": {"tags": ["restricted"]},
    "shipping": [
        {
            "to": ["US"],
            "rates": [
                {"id": "standard", "title": "Standard", "price": 5, "description": "4 days"},
                {"id": "express", "title": "Express", "price": 15},
            ],
        }
    ],
    "tax": {
        "home": "US",
        "on_shipping": True,
        "rates": [
            {"place": "US", "percent": 10},
            {"place": "US", "percent": 4, "product_class": "food"},
        ],
    },
    "discounts": [{"title": "Ten off", "code": "TEN", "percent": 10, "max_uses": 1}],
}


class Outside:
    """Stripe, a mail server, the merchant's own system and two platforms."""

    def __init__(self, stripe):
        self.stripe, self.is_down = stripe, False
        self.webhooks, self.mail = [], []
        self.merchant_url = self.mail_port = None

    def settings(self):
        """For `open_a_shop`."""
        pages = {}
        for name, version in VERSIONS.items():
            site = f"https://{name}.example"
            pages[f"{site}/ucp.json"] = profile(version, EVERYTHING, f"{site}/orders")
            pages[f"{site}/orders"] = self._platform
        mail = {"host": "127.0.0.1", "port": self.mail_port, "security": "none"}
        return SETTINGS | {
            "transport": Web(pages).transport(),
            "payment": stripe_fake.settings(self.stripe.settings["api_url"]),
            "email": mail | {"sender": "shop@example.com"},
            "order_webhook": {"url": f"{self.merchant_url}/orders"},
        }

    def merchant_app(self):
        async def take(request):
            return web.Response(status=self._take("merchant", request, await request.read()))

        app = web.Application()
        app.router.add_post("/orders", take)
        return app

    async def handle_DATA(self, server, session, envelope):
        if self.is_down:
            return "451 Try later"
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        text = message.get_body(("plain",)).get_content()
        self.mail.append({"to": envelope.rcpt_tos[0], "text": text})
        return "250 OK"

    async def _platform(self, request):
        return httpx.Response(self._take(request.headers["host"], request, request.content))

    def _take(self, receiver, request, body):
        if self.is_down:
            return 503
        headers = request.headers
        event = {"id": headers["webhook-id"], "at": int(headers["webhook-timestamp"])}
        self.webhooks.append({"to": receiver, **event, "body": json.loads(body)})
        return 200


async def rest(store, method, path, body=None, key=None, platform="current"):
    """The current platform calls as a guest, and the old one with its API key."""
    headers = {"UCP-Agent": f'profile="https://{platform}.example/ucp.json"'}
    headers |= {"X-API-Key": OLD_PLATFORM_KEY} if platform == "old" else {}
    headers |= {"Idempotency-Key": key} if key else {}
    response = await store.http.request(method, f"/ucp{path}", json=body, headers=headers)
    return response.raise_for_status().json()


def paying_with(token=stripe_fake.APPROVED, platform="current"):
    credential = {"type": "token", "token": token}
    card = {"id": "card", "handler_id": "stripe_card", "type": "card", "credential": credential}
    return {"payment_data": card} if platform == "old" else {"payment": {"instruments": [card]}}


def gist_of(checkout):
    codes = [message.get("code") for message in checkout.get("messages", [])]
    return {
        "status": checkout["status"],
        "total": checkout["totals"][-1]["amount"],
        "discounts": checkout.get("discounts"),
        # Format 0001's release said nothing of the order here.
        "message_codes": [code for code in codes if code != "order_status"],
    }


async def page(store, link):
    """The words on a page."""
    response = (await store.http.get(link, follow_redirects=True)).raise_for_status()
    return " ".join(LexborHTMLParser(response.text).body.text(separator=" ").split())


def amounts_in(text):
    return sorted(set(re.findall(r"\$[\d,]+\.\d\d", text)))


async def fields_on(store, link, *names):
    html = LexborHTMLParser((await store.http.get(link)).text)
    return {name: html.css_first(f"[name={name}]").attributes["value"] for name in names}


async def staff_send(store, path, **typed):
    """Send a form from a page of the console, and return what was sent."""
    shown = ("csrf", "seen") if "/orders/" in path else ("csrf",)
    form = await fields_on(store, path, *shown) | {"nonce": uuid4().hex} | typed
    response = await store.http.post(path, data=form)
    assert response.status_code == 303, response.text
    return form


async def exported(store):
    """The CSV export, as it is sent."""
    return (await store.http.get("/staff/orders.csv")).content.decode("utf-8-sig")


def rows_of(export):
    return list(csv.DictReader(io.StringIO(export)))


async def jobs_run(store):
    """Long enough for a retry, and for the events that wait behind it."""
    for seconds in (60, 5, 5, 5, 5, 5):
        await store.after(seconds)
