"""Reading a payment out of a request. No message here quotes what was sent."""

from typing import Any

from store.errors import PaymentRefused
from store.payments.provider import Payment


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
            return Payment(handler_id, token, request_key)
        case {"credential": {"token": str(token)}} if token:
            raise PaymentRefused("The payment instrument needs a handler_id.")
    raise PaymentRefused("The payment needs an instrument whose credential has a token.")
