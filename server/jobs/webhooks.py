"""Order events, signed and sent to the platform that placed the order and to the merchant."""

import asyncio
from dataclasses import dataclass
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
from protocol.ucp.negotiation import read_subscriber
from protocol.ucp.terms import Terms
from server.services import Services
from store.db.jobs import GiveUp, Job, TryLater
from store.orders.outbox import Announcement, announcement_in

_tls = cache(httpx.create_ssl_context)  # Loading the certificates costs more than a delivery.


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
        body: Json = dict(order_document(news.order, terms))
        if not terms.dialect.has_webhook_headers:
            body |= {"event_id": news.id, "created_time": timestamp(news.event.at)}
        await self._post(self.services.outbound, url, news, body, terms, "the platform")
        return None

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
        # Not the guarded client: the merchant chose this address, and it may well be private.
        async with httpx.AsyncClient(
            headers=headers, verify=_tls(), timeout=TIMEOUT_SECONDS
        ) as http:
            await self._post(http, endpoint.url, news, body, terms, "order_webhook.url")
        return None

    async def _post(
        self,
        http: httpx.AsyncClient,
        url: str,
        news: Announcement,
        body: Json,
        terms: Terms,
        receiver: str,
    ) -> None:
        key = await self.services.shop.signing_keys.signer()
        headers = {
            "Content-Type": "application/json",
            "Webhook-Id": news.id,
            "Webhook-Timestamp": str(int(news.event.at)),
            UCP_AGENT_HEADER: f'profile="{self.services.base_url}{UCP_PROFILE_PATH}"',
        }
        failed = f"Order {news.order.reference} did not reach {receiver}"
        try:
            request = http.build_request("POST", url, content=orjson.dumps(body), headers=headers)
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
        if not response.is_success:
            failure = GiveUp if response.status_code == httpx.codes.GONE else TryLater
            raise failure(f"{failed}: it answered HTTP {response.status_code}.")
