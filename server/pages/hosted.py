"""The pages that a link opens: a checkout's `continue_url` and an order's `permalink_url`."""

from collections import defaultdict
from functools import partial

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from server.pages.checkout import Pressed, press, view
from server.pages.forms import read_form
from server.pages.order import order_page
from server.pages.presses import note_press
from server.pages.rendering import PRIVATE, Pages, see_other
from server.services import caller_of
from store.checkout.errors import NoCheckout
from store.checkout.model import Access, Status
from store.payments.provider import OutcomeUnknown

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

    def routes(self) -> list[Route]:
        return [
            Route("/checkout/{token}", self._checkout, methods=["GET", "POST"]),
            Route("/checkout/{token}/status", self._status),
            Route("/orders/{token}", partial(order_page, self._pages), methods=["GET", "POST"]),
        ]

    async def _checkout(self, request: Request) -> Response:
        access, form = _access(request), await read_form(request)
        if request.method == "POST":
            if language := caller_of(request).language:
                await self._shop.checkouts.note_language(access, language, is_guess=True)
            pressed = await press(self._shop, access, form)
        else:
            pressed = Pressed(defaultdict(str, edit="change" if "edit" in form else ""))
        checkout = await self._shop.checkouts.find(access)
        if checkout is None:
            return self._pages.render(
                "missing.html", NoCheckout(access.by), language=self._pages.language(request)
            )
        if request.method == "POST":
            await note_press(self._shop, access, pressed, checkout)
        if checkout.order:
            return see_other(f"/orders/{checkout.order.token}")
        say = self._pages.language(request, checkout.basket.language)
        shown = view(self._shop, checkout, pressed, say, is_hosted=True)
        has_more_to_show = pressed.error or pressed.removed or shown.form
        if request.method == "POST" and not (form["in_place"] or has_more_to_show):
            return see_other(f"/checkout/{checkout.token}")  # So that a reload sends nothing.
        secret, is_bank_unreachable = None, False
        if checkout.status is Status.CHALLENGED:
            try:
                secret = await self._shop.payments.challenge_secret(access)
            except OutcomeUnknown:
                is_bank_unreachable = True
        return self._pages.render(
            "checkout.html",
            pressed.error,
            _STRIPE_POLICY if self._pages.stripe_key else None,
            language=say,
            view=shown,
            challenge_secret=secret,
            is_bank_unreachable=is_bank_unreachable,
        )

    async def _status(self, request: Request) -> Response:
        """What a page asks while it waits. It calls no provider and stores nothing."""
        checkout = await self._shop.checkouts.find(_access(request))
        return JSONResponse(
            {"status": checkout and checkout.status}, 200 if checkout else 404, PRIVATE
        )


def _access(request: Request) -> Access:
    return Access("token", request.path_params["token"], client=caller_of(request).client)
