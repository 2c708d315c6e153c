"""What every UCP document shares: the `ucp` member, messages and times."""

from collections.abc import Iterable
from dataclasses import fields
from datetime import UTC, datetime

from constants import UCP_PROFILE_PATH
from protocol import Json
from protocol.errors import ProtocolError
from protocol.ucp.capabilities import OFFERS
from protocol.ucp.documents.shapes import (
    CheckoutDocument,
    ErrorDocument,
    ProfileDocument,
    UcpMessage,
)
from protocol.ucp.terms import Terms
from protocol.ucp.versions import DIALECTS
from store.addresses import Address, Buyer, Recipient
from store.payments.provider import Handler


def filled(value: Buyer | Recipient | Address) -> Json:
    return {part.name: text for part in fields(value) if (text := getattr(value, part.name))}


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(int(seconds), UTC).isoformat().replace("+00:00", "Z")


def registry(entries: dict[str, Json], version: str) -> Json | list[Json]:
    if not DIALECTS[version].has_registries:
        return [{"name": name, **entry} for name, entry in entries.items()]
    return {name: [entry] for name, entry in entries.items()}


def ucp_member(terms: Terms, root: str) -> Json:
    """Lists one operation's capability with its negotiated extensions."""
    active = {
        name: {"version": terms.version}
        for name, offer in OFFERS.items()
        if name in terms.capabilities and (name == root or root in offer.extends)
    }
    return {"version": terms.version, "capabilities": registry(active, terms.version)}


def add_handlers(
    document: CheckoutDocument | ProfileDocument, handlers: Iterable[Handler], terms: Terms
) -> None:
    """Add the payment handlers where this version keeps them."""
    dialect, entries = terms.dialect, dict[str, Json]()
    for handler in handlers:
        entry: Json = {"id": handler.id, "version": handler.version, "config": dict(handler.config)}
        if not dialect.has_registries:
            described = terms.link(f"{UCP_PROFILE_PATH}/handlers/{handler.id}")
            card = f"https://ucp.dev/{terms.version}/schemas/shopping/types/card_payment_instrument.json"
            entry |= {
                "spec": handler.spec or described,
                "config_schema": handler.schema or described,
                "instrument_schemas": [card],
            }
        elif handler.spec:
            entry |= {"spec": handler.spec, "schema": handler.schema}
        if dialect.lists_instruments:
            entry["available_instruments"] = [{"type": "card"}]
        entries[handler.name] = entry
    if dialect.has_registries:
        document["ucp"]["payment_handlers"] = registry(entries, terms.version)
    else:
        document["payment"] = {"handlers": registry(entries, terms.version)}


def error_message(code: str, content: str, severity: str = "recoverable") -> UcpMessage:
    return {"type": "error", "code": code, "content": content, "severity": severity}


def error_document(code: str, content: str, terms: Terms) -> ErrorDocument:
    """A business failure with no resource to attach it to."""
    return {
        "ucp": {"version": terms.version, "status": "error"},
        "messages": [error_message(code, content, terms.dialect.final_severity)],
        "continue_url": terms.link("/"),
    }


def refusal_document(error: ProtocolError, terms: Terms) -> Json:
    """The body of an HTTP error. The January versions have a shape of their own for it."""
    if not terms.dialect.fails_by_status:
        return dict(error.body)
    return {
        **error_document(error.code, error.content, terms),
        "ucp": {"version": terms.version, "capabilities": registry({}, terms.version)},
        "status": "requires_escalation",
        **error.body,
    }
