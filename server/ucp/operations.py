"""Every UCP operation, and the steps that each call to one goes through."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from language.choosing import preferred_language
from language.errors import describe
from protocol import Json
from protocol.errors import ProtocolError, failure_status
from protocol.ucp import requests
from protocol.ucp.capabilities import CART, CATALOG_LOOKUP, CATALOG_SEARCH, CHECKOUT, OFFERS, ORDER
from protocol.ucp.documents.checkout import notice_message
from protocol.ucp.documents.envelope import error_document
from protocol.ucp.terms import Terms
from protocol.ucp.versions import VERSIONS, Dialect, Feature, always, oldest_with
from server.services import Services
from server.ucp import carts, catalog, checkouts
from server.ucp.call import Call, RawCall
from store.checkout.model import Access
from store.checkout.platforms import Document
from store.db.idempotency import KeyReused
from store.errors import DatabaseUnavailable, ShopError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Operation:
    name: str  # The MCP tool.
    route: str  # The REST method, and the path under the endpoint.
    capability: str
    run: Callable[[Call[Any]], Awaitable[Document]]
    summary: str
    body: type[requests.Body] | None = None
    needs: Feature = always  # Besides its capability.

    def is_in(self, dialect: Dialect) -> bool:
        return OFFERS[self.capability].is_in(dialect) and self.needs(dialect)

    @property
    def method(self) -> str:
        return self.route.split()[0]

    @property
    def path(self) -> str:
        return self.route.split()[1]

    @property
    def subject(self) -> str:
        """Such as "checkout" or "catalog". Over MCP it names the argument that holds the body."""
        return self.capability.split(".")[3]

    @property
    def takes_id(self) -> bool:
        return "{id}" in self.route

    @property
    def writes(self) -> bool:
        return self.method != "GET" and self.capability in (CHECKOUT, CART)

    @property
    def creates(self) -> bool:
        return self.writes and not self.takes_id

    @property
    def is_final(self) -> bool:
        """Completing and canceling cannot be undone."""
        return self.method == "POST" and self.takes_id


_WHOLE = "Send all of it: what you leave out is dropped."
OPERATIONS = (
    Operation(
        "search_catalog",
        "POST /catalog/search",
        CATALOG_SEARCH,
        catalog.search,
        "Search the products. A variant's id is what a cart or checkout takes.",
        requests.SearchRequest,
    ),
    Operation(
        "lookup_catalog",
        "POST /catalog/lookup",
        CATALOG_LOOKUP,
        catalog.lookup,
        "Look up several products or variants by id.",
        requests.LookupRequest,
    ),
    Operation(
        "get_product",
        "POST /catalog/product",
        CATALOG_LOOKUP,
        catalog.get_product,
        "Get one product with its options, narrowed to those selected.",
        requests.ProductRequest,
    ),
    Operation(
        "create_cart",
        "POST /carts",
        CART,
        carts.create,
        "Start a cart. The buyer can finish at its continue_url.",
        requests.CartRequest,
    ),
    Operation("get_cart", "GET /carts/{id}", CART, carts.get, "Get a cart at today's prices."),
    Operation(
        "update_cart",
        "PUT /carts/{id}",
        CART,
        carts.update,
        f"Replace a cart. {_WHOLE}",
        requests.CartRequest,
    ),
    Operation("cancel_cart", "POST /carts/{id}/cancel", CART, carts.cancel, "Cancel a cart."),
    Operation(
        "create_checkout",
        "POST /checkout-sessions",
        CHECKOUT,
        checkouts.create,
        "Start a checkout from items or a cart. Its messages say what is missing.",
        requests.NewCheckoutRequest,
    ),
    Operation(
        "get_checkout",
        "GET /checkout-sessions/{id}",
        CHECKOUT,
        checkouts.get,
        "Get a checkout as it is now.",
    ),
    Operation(
        "update_checkout",
        "PUT /checkout-sessions/{id}",
        CHECKOUT,
        checkouts.update,
        f"Replace a checkout. {_WHOLE}",
        requests.CheckoutRequest,
    ),
    Operation(
        "complete_checkout",
        "POST /checkout-sessions/{id}/complete",
        CHECKOUT,
        checkouts.complete,
        "Pay and place the order, once the buyer has approved it.",
        requests.CompleteRequest,
    ),
    Operation(
        "cancel_checkout",
        "POST /checkout-sessions/{id}/cancel",
        CHECKOUT,
        checkouts.cancel,
        "Cancel a checkout that has not become an order.",
    ),
    Operation(
        "get_order",
        "GET /orders/{id}",
        ORDER,
        checkouts.get_order,
        "Get an order, with its shipments and refunds.",
        needs=lambda dialect: dialect.can_get_orders,
    ),
)

# The shape depends on the platform's version, so only what every reply shares is described.
REPLY_SCHEMA: Json = {
    "type": "object",
    "required": ["ucp"],
    "properties": {
        "ucp": {
            "type": "object",
            "required": ["version"],
            "properties": {"version": {"enum": list(VERSIONS)}, "status": {"type": "string"}},
        },
        "messages": {"type": "array", "items": {"type": "object"}},
        "continue_url": {"type": "string"},
    },
}


def is_failure(document: Document) -> bool:
    return bool(document["ucp"].get("status") == "error")


async def perform(
    services: Services, operation: Operation, received: RawCall, binding: Feature = always
) -> Document:
    """Returns a business outcome, or raises ProtocolError."""

    def is_served(dialect: Dialect) -> bool:
        return binding(dialect) and operation.is_in(dialect)

    caller = received.caller
    terms = await services.negotiator.negotiate(caller, received.profile_url)
    try:
        body = requests.parse(operation.body, received.body) if operation.body else None
        key = received.key(operation.name) if operation.writes else None
    except ProtocolError:
        if operation.method == "PUT":
            by: Literal["id", "cart"] = "cart" if operation.capability == CART else "id"
            with suppress(DatabaseUnavailable):
                await services.shop.platforms.missed_update(Access(by, received.id, caller.owner))
        raise
    context = body.context if isinstance(body, requests.InContext) else None
    language = preferred_language((context and context.language) or "")
    terms = terms.speaking(language, caller.language, services.shop.settings.language)
    if not is_served(terms.dialect):
        since = oldest_with(is_served)
        content = f"This call needs UCP {since} or later, and your profile has {terms.version}."
        raise ProtocolError("version_unsupported", content)
    if operation.capability not in terms.capabilities:
        text = f"Your platform's profile does not list {operation.capability} {terms.version}."
        return _failure("capabilities_incompatible", text, terms)
    try:
        return await operation.run(
            Call(services.shop, caller, terms, received.id, body, key, language)
        )
    except KeyReused as error:
        raise ProtocolError("idempotency_conflict", describe(error, terms.say)) from None
    except ShopError as error:
        failure = _failure(error.code, describe(error, terms.say), terms)
        if terms.is_google or error.about:  # Its path points into the request.
            message = notice_message(error, terms) | {"severity": "unrecoverable"}
            return {**failure, "messages": [message]}
        return failure
    except DatabaseUnavailable:
        log.exception("The database failed")
        content = "The shop's database is unavailable. Send the same request again."
        raise ProtocolError("unavailable", content, retry_after=5) from None


def _failure(code: str, text: str, terms: Terms) -> Document:
    if terms.dialect.fails_by_status:
        raise ProtocolError(code, text, status=failure_status(code))
    return error_document(code, text, terms)
