"""Reading a payment out of a request, and naming its instrument back.

No message here quotes what was sent.
"""

import re
from typing import Any

from protocol import Json
from protocol.ucp.versions import Dialect
from store.basket import Instrument
from store.card_numbers import without_card_numbers
from store.errors import PaymentRefused
from store.payments.provider import Payment
from store.text import MAX_FIELD_LENGTH


def read_payment(given: Any, request_key: str | None) -> Payment:
    """`given` is a UCP payment object, or the bare instrument of 2026-01-11."""
    match given:
        case {"instruments": [instrument]}:
            pass
        case {"instruments": list()}:
            raise PaymentRefused("Send exactly one payment instrument.")
        case _:
            instrument = given
    match instrument:
        case {"handler_id": str(handler_id), "credential": {"token": str(token)}} if token:
            return Payment(handler_id, token, request_key, instrument=_named(instrument))
        case {"credential": {"token": str(token)}} if token:
            raise PaymentRefused("The payment instrument needs a handler_id.")
    raise PaymentRefused("The payment needs an instrument whose credential has a token.")


def chosen_instrument(payment: Json) -> Instrument | None:
    """Of those that a create or an update lists: the selected one, or the only one."""
    listed, selected_id = payment.get("instruments") or [], payment.get("selected_instrument_id")
    chosen = [
        entry
        for entry in listed
        if entry.get("selected") or (selected_id and entry.get("id") == selected_id)
    ] or [entry for entry in listed if entry.get("selected") is None and not selected_id]
    return _named(chosen[0]) if len(chosen) == 1 else None


def write_instrument(instrument: Instrument | None, dialect: Dialect) -> Json:
    """The members that it adds to a checkout's `payment`."""
    if instrument is None:
        return {"instruments": []} if dialect.has_flat_instruments else {}
    entry: Json = {"id": instrument.id, "handler_id": instrument.handler_id, "type": "card"}
    card = {"brand": instrument.brand, "last_digits": instrument.last_digits}
    if dialect.has_flat_instruments:
        return {"selected_instrument_id": instrument.id, "instruments": [entry | card]}
    if display := {name: text for name, text in card.items() if text}:
        entry["display"] = display
    return {"instruments": [entry | {"selected": True}]}


def _named(given: Json) -> Instrument | None:
    """Keeps only what is safe to store and repeat. Some callers use the token as the id."""
    credential, display = given.get("credential"), given.get("display")
    token = credential.get("token") if isinstance(credential, dict) else None
    card = display if isinstance(display, dict) else given

    def harmless(text: object) -> str:
        if not (isinstance(text, str) and len(text) <= MAX_FIELD_LENGTH and text.isprintable()):
            return ""
        holds_token = isinstance(token, str) and token and token in text
        return "" if holds_token or without_card_numbers(text) != text else text

    digits = harmless(card.get("last_digits"))
    instrument = Instrument(
        id=harmless(given.get("id")),
        handler_id=harmless(given.get("handler_id")),
        brand=harmless(card.get("brand")),
        last_digits=digits if re.fullmatch(r"[0-9]{1,4}", digits) else "",
    )
    return instrument if instrument.id and instrument.handler_id else None
