"""WooCommerce's webhooks. They come late or never, so they only bring the next poll forward."""

import hmac
from base64 import b64encode
from collections.abc import Mapping

from store.connections.woocommerce.client import REST, Client, understood

TOPICS = ("product.updated", "product.deleted")


class Webhooks:
    def __init__(self, client: Client, key_secret: str) -> None:
        self._client = client
        # WordPress stores this one readably, so the key's own secret must not follow from it.
        self._secret = hmac.new(key_secret.encode(), b"webhooks", "sha256").hexdigest()

    async def subscribe(self, url: str) -> None:
        with understood():
            hooks = await self._client.all_of(f"{REST}webhooks", _fields="id,topic,delivery_url")
            known = {hook["topic"]: hook["id"] for hook in hooks if hook["delivery_url"] == url}
        for topic in TOPICS:
            # This also revives one that WooCommerce turned off while we were down.
            hook = {"status": "active", "secret": self._secret}
            if topic in known:
                await self._client.call("PUT", f"{REST}webhooks/{known[topic]}", hook)
            else:
                hook |= {"name": "Shopkeeper", "topic": topic, "delivery_url": url}
                await self._client.call("POST", f"{REST}webhooks", hook)

    def is_signed(self, headers: Mapping[str, str], body: bytes) -> bool:
        expected = b64encode(hmac.digest(self._secret.encode(), body, "sha256"))
        return hmac.compare_digest(expected, headers.get("x-wc-webhook-signature", "").encode())
