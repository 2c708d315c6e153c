"""A stateful stand-in for Stripe's payments, refunds, disputes and events, for the real SDK."""

import asyncio
import re
import time
from copy import deepcopy
from dataclasses import dataclass, field
from uuid import uuid4

from aiohttp import web

SECRET_KEY, PUBLISHABLE_KEY = "sk_test_dummy", "pk_test_dummy"

APPROVED = "pm_card_visa"
DECLINED = "pm_card_chargeDeclined"
CHALLENGED = "pm_card_threeDSecure2Required"
UNKNOWN_CARD = "pm_missing"


def settings(url):
    keys = {"secret_key": SECRET_KEY, "publishable_key": PUBLISHABLE_KEY}
    return {"provider": "stripe", "api_url": url, **keys}


def _error(status, kind, code=None, message="Scripted failure."):
    return status, {"error": {"type": kind, "code": code, "message": message}}


def _page(name, oldest_first, form):
    found, limit = oldest_first[::-1], int(form.get("limit", 10))
    ids, after = [one["id"] for one in found], form.get("starting_after")
    if not 1 <= limit <= 100 or (after and after not in ids):
        return _error(400, "invalid_request_error")
    found = found[ids.index(after) + 1 :] if after else found
    page = {"data": found[:limit], "has_more": len(found) > limit}
    return 200, {"object": "list", "url": f"/v1/{name}", **page}


_UNEXPECTED = _error(400, "invalid_request_error", "payment_intent_unexpected_state")


@dataclass
class FakeStripe:
    """Operations are create, confirm, retrieve, capture, cancel, refund, list and search.

    `faults[operation]` lists what its next requests meet: 409 or 429 (not carried out, not
    saved), 500 (not carried out, saved under the key), "500 after" (carried out, saved),
    "lost" (carried out, but the connection drops) or "down" (the connection drops first).
    `hook(operation, moment)` is awaited "before" and "after" each one.
    """

    intents: dict = field(default_factory=dict)
    refunds: list = field(default_factory=list)
    requests: list = field(default_factory=list)
    faults: dict = field(default_factory=dict)
    saved: dict = field(default_factory=dict)
    in_flight: set = field(default_factory=set)
    hook: object = None
    disputes: list = field(default_factory=list)
    events: list = field(default_factory=list)
    clock: object = time.time
    can_search: bool = True

    @property
    def charged(self):
        return [i["amount_received"] for i in self.intents.values() if i["status"] == "succeeded"]

    @property
    def held(self):
        return [i["amount"] for i in self.intents.values() if i["status"] == "requires_capture"]

    def finish_challenge(self, passed=True):
        [intent] = [i for i in self.intents.values() if i["status"] == "requires_action"]
        intent["status"] = "requires_capture" if passed else "requires_payment_method"
        if not passed:
            intent["last_payment_error"] = {"code": "payment_intent_authentication_failure"}

    def refund_in_dashboard(self, intent, amount, status="succeeded", key=None):
        refund = {
            "id": f"re_{uuid4().hex}",
            "object": "refund",
            "amount": amount,
            "created": int(self.clock()),
            "payment_intent": intent["id"],
            "status": status,
            "metadata": {"key": key} if key else {},
        }
        self.refunds.append(refund)
        self.happens("refund.created", refund)
        return refund

    def dispute(self, intent, status="needs_response"):
        dispute = {
            "id": f"du_{uuid4().hex}",
            "object": "dispute",
            "amount": intent["amount_received"],
            "payment_intent": intent["id"],
            "reason": "product_not_received",
            "status": status,
            "evidence_details": {"due_by": 1_900_000_000},
        }
        self.disputes.append(dispute)
        self.happens("charge.dispute.created", dispute)
        return dispute

    def happens(self, kind, subject, **changes):
        """Change the subject, and record an event with a copy of it."""
        subject |= changes
        event = {"id": f"evt_{uuid4().hex}", "object": "event", "type": kind}
        self.events.append(
            event | {"created": int(self.clock()), "data": {"object": deepcopy(subject)}}
        )

    def app(self):
        app = web.Application()
        for method, path, operation in (
            ("POST", "payment_intents", "create"),
            ("GET", "payment_intents", "list"),
            ("GET", "payment_intents/search", "search"),
            ("GET", "payment_intents/{id}", "retrieve"),
            ("POST", "payment_intents/{id}/confirm", "confirm"),
            ("POST", "payment_intents/{id}/capture", "capture"),
            ("POST", "payment_intents/{id}/cancel", "cancel"),
            ("POST", "refunds", "refund"),
            ("GET", "refunds", "list"),
            ("GET", "disputes", "disputes"),
            ("GET", "events", "events"),
        ):
            app.router.add_route(method, f"/v1/{path}", self._handler(operation))
        return app

    def _handler(self, operation):
        async def handle(request):
            try:
                form = {**request.query, **await request.post()}
            except ConnectionResetError:  # Its sender was killed halfway.
                return web.Response(status=400)
            is_replay = request.headers.get("Idempotency-Key") in self.saved
            # A request that has arrived is carried out even if its sender dies.
            answer = await asyncio.shield(self._answer(operation, request, form))
            if answer is None:
                request.transport.abort()
                return web.Response()
            headers = {"Idempotent-Replayed": "true"} if is_replay else {}
            return web.json_response(answer[1], status=answer[0], headers=headers)

        return handle

    async def _answer(self, operation, request, form):
        key = request.headers.get("Idempotency-Key")
        self.requests.append((operation, key, form))
        if request.headers["Authorization"] != f"Bearer {SECRET_KEY}":
            return _error(401, "invalid_request_error")
        fault = self.faults[operation].pop(0) if self.faults.get(operation) else None
        if fault == "down":
            return None
        if fault == 429:
            return _error(429, "invalid_request_error", "rate_limit")
        if fault == 409 or key in self.in_flight:
            return _error(409, "idempotency_error", "idempotency_key_in_use")
        if key in self.saved:
            first, answer = self.saved[key]
            answer = answer if first == (request.path, form) else _error(400, "idempotency_error")
            return None if fault == "lost" else answer
        self.in_flight |= {key} - {None}
        if self.hook:
            await self.hook(operation, "before")
        if fault != 500:
            intent = self.intents.get(request.match_info.get("id") or form.get("payment_intent"))
            status, body = getattr(self, f"_{operation}")(intent, form)
            answer = status, dict(body)
        if fault in (500, "500 after"):
            answer = _error(500, "api_error")
        if key and answer[0] != 400:
            self.saved[key] = (request.path, form), answer
        self.in_flight.discard(key)
        if self.hook:
            await self.hook(operation, "after")
        return None if fault == "lost" else answer

    def _create(self, _, form):
        assert form["capture_method"] == "manual"
        if int(form["amount"]) < 50:
            return _error(400, "invalid_request_error", "amount_too_small")
        if form["currency"] in ("bhd", "jod", "kwd", "omr", "tnd") and int(form["amount"]) % 10:
            return _error(400, "invalid_request_error")
        intent_id = f"pi_{uuid4().hex}"
        self.intents[intent_id] = {
            "id": intent_id,
            "object": "payment_intent",
            "amount": int(form["amount"]),
            "amount_received": 0,
            "currency": form["currency"],
            "status": "requires_payment_method",
            "client_secret": f"{intent_id}_secret_{uuid4().hex}",
            "last_payment_error": None,
            "metadata": {k[9:-1]: v for k, v in form.items() if k.startswith("metadata[")},
        }
        return 200, self.intents[intent_id]

    def _retrieve(self, intent, _):
        return 200, intent

    def _search(self, _, form):
        asked = re.fullmatch(r"metadata\['(\w+)']:'([^']*)'", form["query"])
        if not (asked and self.can_search):
            return _error(400, "invalid_request_error")
        found = [i for i in self.intents.values() if i["metadata"].get(asked[1]) == asked[2]]
        return 200, {"object": "search_result", "data": found, "has_more": False}

    def _events(self, _, form):
        types = [kind for name, kind in form.items() if name.startswith("types[")]
        if len(types) > 20 or (types and "type" in form):
            return _error(400, "invalid_request_error")
        since = max(int(form.get("created[gte]", 0)), self.clock() - 30 * 86400)
        found = [e for e in self.events if e["created"] >= since and e["type"] in types]
        return _page("events", sorted(found, key=lambda event: event["created"]), form)

    def _disputes(self, intent, form):
        found = [d for d in self.disputes if d["payment_intent"] == intent["id"]]
        return _page("disputes", found, form)

    def _list(self, intent, form):
        found = [r for r in self.refunds if intent and r["payment_intent"] == intent["id"]]
        return _page("refunds", found, form)

    def _confirm(self, intent, form):
        card = form.get("payment_method") or form["payment_method_data[card][token]"]
        if intent["status"] != "requires_payment_method":
            return _UNEXPECTED
        if card.startswith(UNKNOWN_CARD):
            return _error(
                400, "invalid_request_error", "resource_missing", f"No such PaymentMethod: {card}"
            )
        if card in (DECLINED, "tok_chargeDeclined"):
            intent["last_payment_error"] = {"code": "card_declined"}
            return _error(402, "card_error", "card_declined")
        intent["status"] = "requires_action" if card == CHALLENGED else "requires_capture"
        if card != CHALLENGED:
            self.happens("payment_intent.amount_capturable_updated", intent)
        return 200, intent

    def _capture(self, intent, _):
        if intent["status"] != "requires_capture":
            return _UNEXPECTED
        self.happens(
            "payment_intent.succeeded", intent, status="succeeded", amount_received=intent["amount"]
        )
        return 200, intent

    def _cancel(self, intent, _):
        if intent["status"] in ("succeeded", "canceled"):
            return _UNEXPECTED
        self.happens("payment_intent.canceled", intent, status="canceled")
        return 200, intent

    def _refund(self, intent, form):
        disputes = {d["status"] for d in self.disputes if d["payment_intent"] == intent["id"]}
        if disputes & {"needs_response", "under_review", "lost"}:
            return _error(400, "invalid_request_error", "charge_disputed")
        standing = (r for r in self.refunds if r["status"] not in ("failed", "canceled"))
        already = sum(r["amount"] for r in standing if r["payment_intent"] == intent["id"])
        left = intent["amount_received"] - already
        amount = int(form.get("amount", left))
        if not 0 < amount <= left:
            return _error(400, "invalid_request_error", "charge_already_refunded")
        return 200, self.refund_in_dashboard(intent, amount, key=form.get("metadata[key]"))
