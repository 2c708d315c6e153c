"""Order events, signed and sent to the platform that placed the order and to the merchant."""

import asyncio
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cache

import httpx
import orjson
from http_message_signatures import HTTPMessageSignaturesException

from constants import UCP_AGENT_HEADER, UCP_PROFILE_PATH
from protocol import Json
from protocol.http.outbound import TIMEOUT_SECONDS, ForbiddenUrl
from protocol.http.signatures import sign_webhook
from protocol.ucp.documents.envelope import timestamp
from protocol.ucp.documents.merchant_order import merchant_order
from protocol.ucp.documents.order import order_document
from protocol.ucp.documents.shapes import OrderDocument
from protocol.ucp.google.orders import google_order, updated_at, webhook_id
from protocol.ucp.negotiation import read_subscriber
from protocol.ucp.terms import Terms
from server.services import Services
from store.checkout.model import GOOGLE
from store.db.jobs import GiveUp, Job, TryLater
from store.orders.model import Order
from store.orders.outbox import Announcement, announcement_in

_tls = cache(httpx.create_ssl_context)  # Loading the certificates costs more than a delivery.


@dataclass(frozen=True)
class _Receiver:
    name: str  # For staff.
    url: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    # The merchant chose the address, so it may be private. A caller's gets the guarded client.
    is_in_settings: bool = False
    # The statuses that trying again cannot mend, each with any advice for staff.
    refusals: Mapping[int, str] = field(default_factory=lambda: {httpx.codes.GONE: ""})


@dataclass(frozen=True)
class Webhooks:
    services: Services

    async def tell_platform(self, job: Job) -> float | None:
        news = announcement_in(job)
        # Each event is the whole order, so a late old one would undo a newer one.
        if wait := await self.services.shop.orders.seconds_until_turn(job, news):
            return wait
        assert news.order.subscriber is not None
        version, url = read_subscriber(news.order.subscriber)
        terms = Terms(self.services.base_url, version)
        if news.order.owner == GOOGLE:
            await self._tell_google(news, url, terms)
        else:
            body = _dated(order_document(news.order, terms), news.id, news.event.at, terms)
            await self._post(_Receiver("the platform", url), news, body, terms)
        return None

    async def _tell_google(self, news: Announcement, profiles_url: str, terms: Terms) -> None:
        if (event_id := webhook_id(news, terms)) is None:
            return
        at, google = updated_at(news.order), self.services.settings.google
        headers = {"Webhook-Id": event_id, "Webhook-Timestamp": timestamp(at)}
        if google:  # The key goes to this address alone, never to one that a profile names.
            headers["X-Goog-Api-Key"] = google.webhook_key.get_secret_value()
        url = google.webhook_url if google else profiles_url
        receiver = _Receiver("Google", url, headers, bool(google), _google_refusals(news.order))
        body = _dated(google_order(news.order, terms), event_id, at, terms)
        await self._post(receiver, news, body, terms)

    async def tell_merchant(self, job: Job) -> float | None:
        news, endpoint = announcement_in(job), self.services.settings.order_webhook
        order, terms = news.order, Terms(self.services.base_url)
        if endpoint is None:
            raise GiveUp(f"Order {order.reference}: order_webhook is no longer set.")
        if wait := await self.services.shop.orders.seconds_until_turn(job, news):
            return wait
        seller = self.services.shop.orders.seller
        body = merchant_order(order, seller, terms) | {"event_type": news.event.kind}
        token = endpoint.token and endpoint.token.get_secret_value()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        receiver = _Receiver("order_webhook.url", endpoint.url, headers, is_in_settings=True)
        await self._post(receiver, news, body, terms)
        return None

    async def _post(
        self, receiver: _Receiver, news: Announcement, body: Json, terms: Terms
    ) -> None:
        key = await self.services.shop.signing_keys.signer()
        headers = {
            "Content-Type": "application/json",
            "Webhook-Id": news.id,
            "Webhook-Timestamp": str(int(news.event.at)),
            UCP_AGENT_HEADER: f'profile="{self.services.base_url}{UCP_PROFILE_PATH}"',
            **receiver.headers,
        }
        failed = f"Order {news.order.reference} did not reach {receiver.name}"
        async with self._client_for(receiver) as http:
            try:
                content = orjson.dumps(body)
                request = http.build_request("POST", receiver.url, content=content, headers=headers)
                sign_webhook(request, key, with_jws=not terms.dialect.has_webhook_headers)
            except (httpx.InvalidURL, ValueError, HTTPMessageSignaturesException):
                raise GiveUp(f"{failed}: its address is malformed.") from None
            try:
                async with asyncio.timeout(TIMEOUT_SECONDS):
                    response = await http.send(request, stream=True)  # The body is never read.
                    await response.aclose()
            except ForbiddenUrl as error:
                raise TryLater(f"{failed}: {error}.") from None
            except (httpx.HTTPError, TimeoutError) as error:
                raise TryLater(f"{failed}: {type(error).__name__}.") from None
        answered = f"{failed}: it answered HTTP {response.status_code}."
        if response.status_code in receiver.refusals:
            raise GiveUp(f"{answered} {receiver.refusals[response.status_code]}".strip())
        if not response.is_success:
            raise TryLater(answered)

    def _client_for(self, receiver: _Receiver) -> AbstractAsyncContextManager[httpx.AsyncClient]:
        if receiver.is_in_settings:
            return httpx.AsyncClient(verify=_tls(), timeout=TIMEOUT_SECONDS)
        return nullcontext(self.services.outbound)


def _dated(document: OrderDocument, event_id: str, at: float, terms: Terms) -> Json:
    if terms.dialect.has_webhook_headers:
        return dict(document)
    return {**document, "event_id": event_id, "created_time": timestamp(at)}


def _google_refusals(order: Order) -> dict[int, str]:
    """Google asks that nothing be sent again unchanged after a 4xx."""
    refusals = dict.fromkeys(range(400, 500), "")
    # Google's APIs answer a key that they do not know with 400.
    refusals[400] = "If no order has got through, check google.webhook_key."
    if order.needs_tracking and not all(parcel.tracking.number for parcel in order.fulfilments):
        refusals[400] = (
            "Google needs each parcel's tracking number. Correct the tracking, which sends the"
            " order again, and dismiss this."
        )
    settings = "Check google.partner_id and google.webhook_key, restart the shop and try again."
    return refusals | dict.fromkeys((401, 403, 404), settings)
