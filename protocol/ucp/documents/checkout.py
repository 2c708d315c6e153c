"""A checkout as a UCP document, in the caller's version and with its extensions."""

from collections.abc import Iterator, Mapping
from dataclasses import fields

from language.checkouts import standing
from language.errors import describe
from language.orders.progress import has_news, progress
from language.pickup import where_to_collect
from protocol import Json
from protocol.ucp.capabilities import BUYER_CONSENT, CHECKOUT, DISCOUNT, FULFILLMENT
from protocol.ucp.consent import write_consent
from protocol.ucp.documents.envelope import (
    add_handlers,
    error_message,
    filled,
    timestamp,
    ucp_member,
)
from protocol.ucp.documents.fulfillment import fulfillment
from protocol.ucp.documents.notices import disclosures
from protocol.ucp.documents.pricing import discounts, line_item, totals
from protocol.ucp.documents.shapes import CheckoutDocument, Link, UcpMessage
from protocol.ucp.google.errors import for_google
from protocol.ucp.payment import write_instrument
from protocol.ucp.terms import Terms
from store.addresses import Address, Buyer, Recipient
from store.checkout.errors import NotReady
from store.checkout.model import AgeUnconfirmed, Checkout, PayThere, Status
from store.errors import InvalidInput, ShopError
from store.orders.model import Order
from store.pricing.errors import QuoteChanged
from store.shop import Shop
from store.text import CardNumberGiven, TooLong

_STATUS = {
    Status.INCOMPLETE: "incomplete",
    Status.READY: "ready_for_complete",
    Status.PAYING: "complete_in_progress",
    Status.IN_REVIEW: "complete_in_progress",
    Status.CHALLENGED: "requires_escalation",
    Status.COMPLETED: "completed",
    Status.CANCELED: "canceled",
}
_PENDING = {Status.PAYING: "payment_pending", Status.IN_REVIEW: "approval_pending"}
_METHOD = "$.fulfillment.methods[0]"
_PERSONAL = {part.name for kind in (Buyer, Recipient, Address) for part in fields(kind)}
_BUYER_FIELDS = tuple(part.name for part in fields(Buyer))
_CHOICES = {
    "method": "type",
    "place": "selected_destination_id",
    "shipping": "groups[0].selected_option_id",
}


class UnusableDestination(InvalidInput):
    """The platform asked for a delivery that the shop cannot make."""

    def __init__(self, text: str, member: str) -> None:
        super().__init__(text)
        self.about = f"{_METHOD}.{member}"


def checkout_document(
    checkout: Checkout, shop: Shop, terms: Terms, order: Order | None = None
) -> CheckoutDocument:
    """Its status stays `completed` whatever becomes of its order, so a message tells that."""
    basket, quote = checkout.basket, checkout.quote
    document: CheckoutDocument = {
        "ucp": ucp_member(terms, CHECKOUT),
        "id": checkout.id,
        "status": "requires_escalation"
        if checkout.hands_over or checkout.age_to_confirm
        else _STATUS[checkout.status],
        "currency": quote.currency,
        "line_items": [line_item(line, terms) for line in quote.lines],
        "totals": totals(quote, terms),
        "links": links(shop),
    }
    if person := buyer_document(basket.buyer, basket.consent, terms):
        document["buyer"] = person
    if quote.ships and FULFILLMENT in terms.capabilities:
        delivers = not shop.checkouts.rates.is_pickup_only
        document["fulfillment"] = fulfillment(basket, quote, delivers, terms)
    if (basket.codes or quote.discounts) and DISCOUNT in terms.capabilities:
        document["discounts"] = discounts(basket, quote, terms)
    if messages := list(_messages(checkout, order, terms)):
        document["messages"] = messages
    if FULFILLMENT not in terms.capabilities:
        _escalate_delivery(document)
    if checkout.status.is_finished:
        _mark_final(document, terms)
    else:
        document["continue_url"] = terms.continue_url(checkout)
    if checkout.status.is_open:
        document["expires_at"] = timestamp(checkout.expires_at)
    if keys := checkout.order:
        link = terms.order_url(keys)
        document["order"] = {"id": keys.id, "label": keys.reference, "permalink_url": link}
    add_handlers(document, shop.payments.handlers, terms)
    if chosen := write_instrument(basket.instrument, terms.dialect):
        document["payment"] = document.get("payment", {}) | chosen
    return document


def links(shop: Shop) -> list[Link]:
    return [{"type": kind, "url": url} for kind, url in shop.settings.links.items()]


def buyer_document(buyer: Buyer, consent: Mapping[str, bool], terms: Terms) -> Json:
    if BUYER_CONSENT not in terms.capabilities:
        return filled(buyer)
    return filled(buyer) | {"consent": write_consent(consent, terms)}


def notice_message(notice: ShopError, terms: Terms, kind: str = "error") -> UcpMessage:
    message: UcpMessage = {
        "type": kind,
        "code": notice.code,
        "content": describe(notice, terms.say),
    }
    if kind == "error":
        message["severity"] = (
            "requires_buyer_input"
            if isinstance(notice, PayThere | AgeUnconfirmed)
            else "recoverable"
        )
    if notice.about:
        message["path"] = _path(notice.about)
    elif isinstance(notice, TooLong | CardNumberGiven) and notice.field in _PERSONAL:
        message["path"] = _path(notice.field)
    return for_google(message, notice) if terms.is_google else message


def _messages(checkout: Checkout, order: Order | None, terms: Terms) -> Iterator[UcpMessage]:
    status = checkout.status
    if order and has_news(order):
        yield {"type": "info", "code": "order_status", "content": progress(order, terms.say)}
    # Google has no code for "not ready", and the problems below say why.
    if checkout.refusal and not (terms.is_google and isinstance(checkout.refusal, NotReady)):
        yield notice_message(checkout.refusal, terms)
    if checkout.outcome:
        yield notice_message(checkout.outcome, terms, "error" if status.is_open else "warning")
    place = checkout.quote.shipping
    if place and place.is_pickup and not order and FULFILLMENT not in terms.capabilities:
        yield {"type": "info", "code": "pickup", "content": where_to_collect(place, terms.say)}
    if status in _PENDING:
        yield {
            "type": "info",
            "code": _PENDING[status],
            "content": standing(status, terms.say).detail,
        }
    elif status is Status.CHALLENGED:
        detail = standing(status, terms.say).detail
        yield {**error_message("requires_3ds", detail, "requires_buyer_input"), "path": "$.payment"}
    yield from (notice_message(problem, terms) for problem in checkout.problems)
    yield from (notice_message(warning, terms, "warning") for warning in checkout.warnings)
    if checkout.is_repriced and terms.is_google:
        yield notice_message(QuoteChanged(), terms, "warning")
    yield from disclosures(checkout.quote.lines)


def _escalate_delivery(document: CheckoutDocument) -> None:
    """This platform has no way to send an address, so the buyer gives it on the shop's page."""
    for message in document.get("messages", ()):
        if message["type"] == "error" and message.get("path", "").startswith(_METHOD):
            del message["path"]
            message["severity"] = "requires_buyer_input"
            document["status"] = "requires_escalation"


def _mark_final(document: CheckoutDocument, terms: Terms) -> None:
    """No update can put right what went wrong on a finished checkout."""
    for message in document.get("messages", ()):
        if message["type"] == "error":
            message["severity"] = terms.dialect.final_severity


def _path(about: str) -> str:
    if about.startswith("$"):
        return about
    if about.startswith("lines"):
        return f"$.line_items{about.removeprefix('lines')}"
    if about.startswith("codes"):
        return f"$.discounts.{about}"
    if about in _BUYER_FIELDS:
        return f"$.buyer.{about}"
    if about in _CHOICES:
        return f"{_METHOD}.{_CHOICES[about]}"
    return f"{_METHOD}.destinations" + ("" if about == "address" else f"[0].{about}")
