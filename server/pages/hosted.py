"""The pages that a link opens: a checkout's `continue_url` and an order's `permalink_url`."""

from contextlib import suppress
from functools import partial

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from protocol.ucp.documents.checkout import filled
from server.pages.forms import DETAILS, Form, read_form, whole_number
from server.pages.rendering import PRIVATE, Pages, see_other
from server.services import caller_of
from store import basket
from store.basket import Basket
from store.checkout.model import Access, Checkout, Status
from store.errors import InvalidInput, NotFound, ShopError
from store.ids import digest
from store.payments.provider import OutcomeUnknown, Payment

_STRIPE_JS = "https://js.stripe.com https://*.js.stripe.com"
_STRIPE_POLICY = {
    "script-src": f"'self' {_STRIPE_JS}",
    "frame-src": f"{_STRIPE_JS} https://hooks.stripe.com",
    "connect-src": "'self' https://api.stripe.com",
}


class HostedPages:
    """The token in the path is the only key, so another site has nothing to forge a form with."""

    def __init__(self, pages: Pages) -> None:
        self._pages, self._shop = pages, pages.shop
        self._handler = pages.shop.provider.handlers[0]

    def routes(self) -> list[Route]:
        return [
            Route("/checkout/{token}", self._checkout, methods=["GET", "POST"]),
            Route("/checkout/{token}/status", self._status),
            Route("/orders/{token}", self._order),
        ]

    async def _checkout(self, request: Request) -> Response:
        access, form, error = _access(request), await read_form(request), None
        if request.method == "POST":
            try:
                return see_other(_address_of(await self._act(access, form)))
            except ShopError as refusal:
                error = refusal
        checkouts = self._shop.checkouts
        checkout = await (checkouts.refusing(access, error) if error else checkouts.find(access))
        if checkout is None:
            return self._pages.render(
                "missing.html", NotFound("There is no checkout at this link.")
            )
        if checkout.order:
            return see_other(_address_of(checkout))
        secret = None
        if checkout.status is Status.CHALLENGED:
            with suppress(OutcomeUnknown):
                secret = await self._shop.payments.challenge_secret(access)
        stripe_key = self._handler.config.get("publishable_key")
        stored = checkout.basket
        known = filled(stored.address) | filled(stored.named_recipient) | filled(stored.buyer)
        return self._pages.render(
            "checkout.html",
            error,
            _STRIPE_POLICY if stripe_key else None,
            checkout=checkout,
            details=known | _details(form),
            faults=_faults(checkout),
            is_editing="edit" in form or form["do"] == "details",
            stripe_key=stripe_key,
            challenge_secret=secret,
        )

    async def _act(self, access: Access, form: Form) -> Checkout:
        payments = self._shop.payments
        match form["do"]:
            case "pay":
                payment = Payment(
                    self._handler.id,
                    form["credential"],
                    request_key=digest("page", access.key, form["nonce"]),
                    fingerprint=form["fingerprint"],
                )
                return await payments.complete(access, payment)
            case "refresh":
                return await payments.refresh(access)
            case "withdraw":
                return await payments.withdraw(access)
            case _:
                return await self._shop.checkouts.edit(access, partial(_edited, form=form))

    async def _status(self, request: Request) -> Response:
        """What a page asks while it waits. It calls no provider and stores nothing."""
        checkout = await self._shop.checkouts.find(_access(request))
        return JSONResponse(
            {"status": checkout and checkout.status}, 200 if checkout else 404, PRIVATE
        )

    async def _order(self, request: Request) -> Response:
        try:
            order = await self._shop.orders.by_token(request.path_params["token"])
        except NotFound:
            return self._pages.render("missing.html", NotFound("There is no order at this link."))
        return self._pages.render("order.html", order=order)


def _access(request: Request) -> Access:
    return Access("token", request.path_params["token"], client=caller_of(request).client)


def _address_of(checkout: Checkout) -> str:
    return f"/orders/{checkout.order.token}" if checkout.order else f"/checkout/{checkout.token}"


def _details(form: Form) -> dict[str, str]:
    is_sent = form["do"] == "details"
    return {field.name: form[field.name] for field in DETAILS if is_sent and field.name in form}


def _edited(now: Basket, form: Form) -> Basket:
    match form["do"]:
        case "quantity":
            # By line id, since a browser may rewrite the characters of a variant's.
            line = next((line for line in now.lines if line.id == form["line"]), None)
            if line is None:
                raise InvalidInput("That item is no longer in the basket.")
            quantity = whole_number("The quantity", form["quantity"])
            return basket.set_quantity(now, line.variant_id, quantity)
        case "details":
            return basket.with_details(now, _details(form))
        case "shipping":
            return basket.with_shipping_option(now, form["option"])
        case "add_code":
            return basket.with_codes(now, [*now.codes, form["code"]])
        case "remove_code":
            return basket.with_codes(now, [code for code in now.codes if code != form["code"]])
    raise InvalidInput("The form did not say what to do. Reload the page.")


def _faults(checkout: Checkout) -> dict[str, ShopError]:
    """The problems that belong beside a field of the address form."""
    names = {field.name: field.name for field in DETAILS} | {"address": "street_address"}
    return {names[p.about]: p for p in checkout.problems if p.about in names}
