"""Cards through Stripe PaymentIntents with manual capture."""

import json
import logging
import re
from collections.abc import AsyncIterator, Awaitable
from typing import Any, TypeVar, cast

import stripe

from store.checkout.model import Cause, NotCharged, Purchase
from store.errors import PaymentRefused, SetupError
from store.payments.errors import WrongCredential
from store.payments.provider import (
    GOOGLE_PAY,
    Funds,
    Handler,
    Outcome,
    OutcomeUnknown,
    Payment,
    StoredError,
    Taken,
)
from store.payments.reports import Change, ReportedDispute, ReportedRefund
from store.payments.stripe import reading
from store.settings.model import PaymentSettings

log = logging.getLogger(__name__)

T = TypeVar("T", bound=stripe.StripeObject)

CARD_HANDLER, GOOGLE_PAY_HANDLER = "stripe_card", "google_pay"
TIMEOUT_SECONDS = 12

# Stripe does not count these in ISO 4217 minor units, so an amount would be a hundredfold out.
_OTHER_UNITS = ("ISK", "MGA", "UGX")
_FUNDS = {
    "requires_payment_method": Funds.UNPAID,
    "requires_confirmation": Funds.UNPAID,
    "requires_action": Funds.CHALLENGED,
    "requires_capture": Funds.AUTHORIZED,
    "succeeded": Funds.CAPTURED,
    "canceled": Funds.CANCELED,
}
_CAUSES = {
    "amount_too_small": Cause.AMOUNT_TOO_SMALL,
    "amount_too_large": Cause.AMOUNT_TOO_LARGE,
    "expired_card": Cause.CARD_EXPIRED,
    "incorrect_cvc": Cause.WRONG_SECURITY_CODE,
    "payment_intent_authentication_failure": Cause.BANK_DID_NOT_CONFIRM,
}


class Stripe:
    name = "stripe"

    def __init__(self, settings: PaymentSettings, shop_name: str, currency: str) -> None:
        assert settings.secret_key
        if currency in _OTHER_UNITS:
            raise SetupError(f"Shopkeeper cannot charge {currency} through Stripe.")
        secret = settings.secret_key.get_secret_value()
        self.is_test = secret.startswith(("sk_test_", "rk_test_"))
        if self.is_test != (settings.publishable_key or "").startswith("pk_test_"):
            raise SetupError("One of Stripe's two keys is a test key and the other is not.")
        self.handlers = _handlers(settings, shop_name, self.is_test)
        self._http = stripe.HTTPXClient(timeout=TIMEOUT_SECONDS)
        self._api = stripe.StripeClient(
            secret,
            base_addresses={"api": settings.api_url} if settings.api_url else {},
            http_client=self._http,
            max_network_retries=2,
        ).v1

    def credential(self, payment: Payment) -> str:
        if payment.handler_id == CARD_HANDLER:
            token, pattern, kind = payment.token, r"pm_\w+", "PaymentMethod id"
        else:
            token, pattern, kind = _gateway_token(payment.token), r"tok_\w+", "token"
        if not re.fullmatch(pattern, token):
            raise WrongCredential(payment.handler_id, "Stripe", kind)
        return token

    async def prepare(self, amount: int, currency: str, label: str, checkout: str, key: str) -> str:
        try:
            intent = await self._api.payment_intents.create_async(
                {
                    "amount": amount,
                    "currency": currency.lower(),
                    "capture_method": "manual",
                    "allowed_payment_method_types": ["card"],
                    "description": f"Order {label}",
                    "metadata": {"order_reference": label, "checkout_reference": checkout},
                },
                {"idempotency_key": key},
            )
        except stripe.IdempotencyError:
            raise NotCharged(Cause.SENT_BEFORE) from None
        except stripe.StripeError as error:
            if error.code in _CAUSES:
                raise NotCharged(_CAUSES[error.code]) from None
            raise _unknown(error) from None
        return intent.id

    async def taken_for(self, checkout: str) -> list[Taken]:
        try:
            found = await self._api.payment_intents.search_async(
                {"query": f"metadata['checkout_reference']:'{checkout}'", "limit": 100}
            )
        except stripe.InvalidRequestError as error:
            # Accounts in India have no search, and must still be able to sell.
            log.warning("%s", _describe(error))
            return []
        except stripe.StripeError as error:
            raise _unknown(error) from None
        return [
            Taken(intent.id, intent.metadata["order_reference"], intent.amount)
            for intent in found.data
            if intent.status == "succeeded"
        ]

    async def authorize(
        self, payment_id: str, credential: str, purchase: Purchase, key: str
    ) -> Outcome:
        params: dict[str, Any] = {"payment_method": credential}
        if credential.startswith("tok_"):
            card = {"type": "card", "card": {"token": credential}}
            params = {"payment_method_data": card | {"billing_details": _payer(purchase)}}
        # The SDK's types leave out the card form of payment_method_data, which the API takes.
        typed = cast("Any", params | _fraud_signals(purchase) | {"use_stripe_sdk": True})
        try:
            intents = self._api.payment_intents
            intent = await intents.confirm_async(payment_id, typed, {"idempotency_key": key})
            # A stored answer says how things stood then, and the money may have moved since.
            return await self.look_up(payment_id) if _is_replayed(intent) else _outcome(intent)
        except stripe.CardError as error:
            return Outcome(Funds.UNPAID, _cause(error.code))
        except (stripe.InvalidRequestError, stripe.IdempotencyError) as error:
            # This may answer a retry whose first try went through, so ask what is true.
            log.warning("%s", _describe(error))
            outcome = await self.look_up(payment_id)
            unusable = Outcome(Funds.UNPAID, Cause.UNUSABLE_CREDENTIAL)
            return unusable if outcome.funds is Funds.UNPAID else outcome
        except stripe.StripeError as error:
            raise _unknown(error) from None

    async def look_up(self, payment_id: str) -> Outcome:
        try:
            return _outcome(await self._api.payment_intents.retrieve_async(payment_id))
        except stripe.StripeError as error:
            raise _unknown(error) from None

    async def capture(self, payment_id: str, key: str) -> Outcome:
        call = self._api.payment_intents.capture_async(payment_id, None, {"idempotency_key": key})
        return await self._finish(payment_id, call)

    async def void(self, payment_id: str, key: str) -> Outcome:
        call = self._api.payment_intents.cancel_async(payment_id, None, {"idempotency_key": key})
        return await self._finish(payment_id, call)

    async def refund(self, payment_id: str, amount: int, key: str, request: int = 0) -> None:
        # Idempotency keys alone would not do: Stripe forgets them after a day.
        refund = next((r for r in await self.refunds_of(payment_id) if r.key == key), None)
        refund = refund or await self._create_refund(payment_id, amount, key, request)
        if refund.state == "failed":
            raise PaymentRefused("Stripe reports the refund as failed.")
        if refund.state == "pending":
            raise OutcomeUnknown("Stripe reports the refund as pending.")

    async def changes(self, since: float) -> list[Change]:
        types = list(reading.EVENT_TYPES)
        asked: Any = {"types": types, "created": {"gte": int(since)}, "limit": 100}
        events = _every(self._api.events.list_async(asked))
        return [change async for event in events if (change := reading.change_in(event))]

    async def refunds_of(self, payment_id: str) -> list[ReportedRefund]:
        refunds = _every(self._api.refunds.list_async({"payment_intent": payment_id, "limit": 100}))
        return [reading.reported_refund(refund) async for refund in refunds][::-1]

    async def disputes_of(self, payment_id: str) -> list[ReportedDispute]:
        disputes = _every(self._api.disputes.list_async({"payment_intent": payment_id}))
        return [reading.reported_dispute(dispute) async for dispute in disputes]

    async def check(self) -> None:
        try:
            await self._api.payment_intents.list_async({"limit": 1})
        except stripe.StripeError as error:
            raise _unknown(error) from None

    async def aclose(self) -> None:
        await self._http.close_async()  # type: ignore[no-untyped-call]

    async def _create_refund(
        self, payment_id: str, amount: int, key: str, request: int
    ) -> ReportedRefund:
        params: Any = {"payment_intent": payment_id, "amount": amount, "metadata": {"key": key}}
        try:
            made = await self._api.refunds.create_async(
                params, {"idempotency_key": f"{key}:{request}"}
            )
        except (stripe.InvalidRequestError, stripe.CardError) as error:
            raise PaymentRefused(_describe(error)) from None
        except stripe.StripeError as error:
            if error.http_status == 500:
                raise StoredError(
                    f"{_describe(error)}. It may still go through, so it is not asked for anew"
                    " until an hour after the first such error."
                ) from None
            raise _unknown(error) from None
        return reading.reported_refund(made)

    async def _finish(self, payment_id: str, call: Awaitable[stripe.PaymentIntent]) -> Outcome:
        try:
            return _outcome(await call)
        except (stripe.InvalidRequestError, stripe.CardError):
            # Already captured or canceled: the intent's status says which.
            return await self.look_up(payment_id)
        except stripe.StripeError as error:
            raise _unknown(error) from None


async def _every(first_page: Awaitable[stripe.ListObject[T]]) -> AsyncIterator[T]:
    """Newest first, as Stripe lists things."""
    try:
        async for found in (await first_page).auto_paging_iter():
            yield found
    except stripe.StripeError as error:
        raise _unknown(error) from None


def _payer(purchase: Purchase) -> dict[str, str]:
    buyer = purchase.buyer
    # Stripe may refuse an address that is not ASCII, and the payment with it.
    return _filled(name=buyer.name, email=buyer.email if buyer.email.isascii() else "")


def _fraud_signals(purchase: Purchase) -> dict[str, Any]:
    signals: dict[str, Any] = _filled(receipt_email=_payer(purchase).get("email", ""))
    address = purchase.delivery.address
    if purchase.recipient.name and address.street_address and not purchase.quote.is_pickup:
        postal = _filled(
            line1=address.street_address,
            line2=address.extended_address,
            city=address.address_locality,
            state=address.address_region,
            postal_code=address.postal_code,
            country=address.address_country,
        )
        signals["shipping"] = {"name": purchase.recipient.name, "address": postal}
    return signals


def _filled(**texts: str) -> dict[str, str]:
    """To Stripe, an empty string asks for a value to be unset."""
    return {name: text for name, text in texts.items() if text}


def _is_replayed(intent: stripe.PaymentIntent) -> bool:
    response = intent.last_response
    return bool(response and response.headers.get("Idempotent-Replayed") == "true")


def _outcome(intent: stripe.PaymentIntent) -> Outcome:
    funds = _FUNDS.get(intent.status, Funds.PROCESSING)
    if funds is Funds.CHALLENGED:
        return Outcome(funds, challenge_secret=intent.client_secret)
    error = intent.last_payment_error
    return Outcome(funds, _cause(error.code) if error else Cause.FAILED)


def _cause(code: str | None) -> Cause:
    return _CAUSES.get(code or "", Cause.DECLINED)


def _describe(error: stripe.StripeError) -> str:
    """Never Stripe's own message, which can quote the credential."""
    facts = (type(error).__name__, error.http_status, error.code, error.request_id)
    return f"Stripe: {' '.join(str(fact) for fact in facts if fact)}"


def _unknown(error: stripe.StripeError) -> OutcomeUnknown:
    log.warning("%s", _describe(error))
    return OutcomeUnknown(_describe(error))


def _gateway_token(token: str) -> str:
    """Google Pay wraps Stripe's token in JSON; some platforms pass the bare id."""
    try:
        return str(json.loads(token)["id"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return token


def _handlers(settings: PaymentSettings, shop_name: str, is_test: bool) -> tuple[Handler, ...]:
    card = Handler(
        id=CARD_HANDLER,
        name="com.stripe.payment_method",
        version="2026-01-11",
        description="Create a Stripe card PaymentMethod with the publishable key, and send its id"
        " as credential.token.",
        config={"publishable_key": settings.publishable_key},
    )
    # Google requires a merchant id for real payments only.
    if not (is_test or settings.google_merchant_id):
        return (card,)
    gateway = {
        "gateway": "stripe",
        "stripe:version": stripe.api_version,
        "stripe:publishableKey": settings.publishable_key,
    }
    method = {
        "type": "CARD",
        "parameters": {
            "allowed_auth_methods": ["PAN_ONLY"],
            "allowed_card_networks": ["AMEX", "DISCOVER", "MASTERCARD", "VISA"],
        },
        "tokenization_specification": {"type": "PAYMENT_GATEWAY", "parameters": gateway},
    }
    merchant = {"merchant_name": shop_name, "merchant_id": settings.google_merchant_id or "TEST"}
    google_pay = Handler(
        id=GOOGLE_PAY_HANDLER,
        name=GOOGLE_PAY,
        version="2026-01-23",
        spec="https://pay.google.com/gp/p/ucp/2026-01-23/",
        schema="https://pay.google.com/gp/p/ucp/2026-01-23/schemas/config.json",
        description="Request a Google Pay gateway token, and send it as credential.token.",
        config={
            "api_version": 2,
            "api_version_minor": 0,
            "environment": "TEST" if is_test else "PRODUCTION",
            "merchant_info": merchant,
            "allowed_payment_methods": [method],
        },
    )
    return card, google_pay
