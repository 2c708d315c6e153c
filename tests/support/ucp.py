"""UCP's schemas, and platforms' profiles served without a network."""

import importlib.util
import json
from functools import cache

import httpx
from ucp_sdk.models.schemas.common.types.error_response import ErrorResponse
from ucp_sdk.models.schemas.profile import BusinessSchema
from ucp_sdk.models.schemas.shopping import (
    buyer_consent,
    cart,
    catalog_lookup,
    catalog_search,
    checkout,
    discount,
    fulfillment,
    order,
)

from protocol.http.outbound import GuardedTransport
from tests.support.databases import SHARED, shared

VERSIONS = ("2026-08-25", "2026-04-08", "2026-01-23", "2026-01-11")
CHECKOUT_AND_EXTENSIONS = ("checkout", "fulfillment", "discount", "buyer_consent")
EVERYTHING = (*CHECKOUT_AND_EXTENSIONS, "order", "cart", "catalog.search", "catalog.lookup")
PUBLIC_ADDRESS = "93.184.216.34"  # Only ever handed to the mock transport below.


_SDK = {
    "cart": cart.Cart,
    "checkout": checkout.Checkout,
    "error": ErrorResponse,
    "lookup": catalog_lookup.LookupResponse,
    "order": order.Order,
    "product": catalog_lookup.GetProductResponse,
    "profile": BusinessSchema,
    "search": catalog_search.SearchResponse,
}
_EXTENSIONS = {"buyer_consent": buyer_consent, "discount": discount, "fulfillment": fulfillment}


@cache
def _validator():
    spec = importlib.util.spec_from_file_location("ucp_validate", shared("ucp/ucp_validate.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def assert_valid(version, kind, document):
    """ucp-sdk always checks the newest version. UCP's own schemas check each, where they are."""
    if version == VERSIONS[0]:
        root, *extensions = kind.split("+")
        for model in (
            _SDK[root],
            *(getattr(_EXTENSIONS[name], root.title()) for name in extensions),
        ):
            model.model_validate_json(json.dumps(document), strict=True)
    if version != VERSIONS[0] or SHARED.exists():
        assert _validator().validate(version, kind, document) == []


def profile(version, names=CHECKOUT_AND_EXTENSIONS, webhook_url=None):
    entries = {f"dev.ucp.shopping.{name}": {"version": version} for name in names}
    if webhook_url:
        entries["dev.ucp.shopping.order"]["config"] = {"webhook_url": webhook_url}
    if version == "2026-01-11":
        capabilities = [{"name": name, **entry} for name, entry in entries.items()]
    else:
        capabilities = {name: [entry] for name, entry in entries.items()}
    return {"ucp": {"version": version, "capabilities": capabilities}}


class Web:
    """An injected resolver and transport. `pages` maps a URL to JSON or an async function."""

    def __init__(self, pages=None, addresses=None):
        self.pages, self.addresses, self.requests = pages or {}, addresses or {}, []

    def transport(self, allow_loopback=False):
        return GuardedTransport(allow_loopback, self._resolve, httpx.MockTransport(self._answer))

    async def _resolve(self, host, port):
        return self.addresses.get(host, [PUBLIC_ADDRESS])

    async def _answer(self, request):
        self.requests.append(request)
        page = self.pages.get(f"{request.url.scheme}://{request.headers['host']}{request.url.path}")
        page = await page(request) if callable(page) else page
        if not isinstance(page, httpx.Response):
            page = httpx.Response(404) if page is None else httpx.Response(200, json=page)
        return httpx.Response(page.status_code, headers=page.headers, stream=page.stream)
