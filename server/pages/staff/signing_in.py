"""Signing in with a password or the start-up link, and signing out."""

import re

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from server.pages.forms import read_form
from server.pages.rendering import Pages, see_other
from server.pages.staff.console import COOKIE, OUT_OF_DATE, SIGN_IN, Visit
from server.services import caller_of
from store.errors import InvalidInput, ShopError
from store.staff.sessions import LIFETIME_SECONDS

_CONSOLE_PAGE = re.compile(r"/staff(/[\w-]+)*(\?\S*)?")


def sign_in_routes(pages: Pages) -> list[Route]:
    sessions = pages.shop.staff.sessions

    async def with_password(request: Request) -> Response:
        form = await read_form(request)
        if request.method != "POST":
            return pages.render("staff/sign_in.html", form=form)
        # There is no session to tie a token to yet, so the browser vouches for the form.
        if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
            response = pages.render("missing.html", InvalidInput(OUT_OF_DATE))
            response.status_code = 403
            return response
        try:
            token = await sessions.sign_in(
                form["name"], form["password"], caller_of(request).client
            )
        except ShopError as error:
            return pages.render("staff/sign_in.html", error, form=form)
        return _enter(request, token, form["next"])

    async def with_link(request: Request) -> Response:
        """The link is used up even by someone who is signed in, and who stays who they were."""
        is_signed_in = await sessions.name_of(request.cookies.get(COOKIE, ""))
        try:
            token = await sessions.follow_link(request.path_params["token"])
        except ShopError as error:
            if not is_signed_in:
                return pages.render("staff/sign_in.html", error, form=await read_form(request))
        return see_other("/staff") if is_signed_in else _enter(request, token)

    return [
        Route(SIGN_IN, with_password, methods=["GET", "POST"]),
        Route(SIGN_IN + "/{token}", with_link),
    ]


async def sign_out(visit: Visit) -> Response:
    await visit.shop.staff.sessions.sign_out(visit.request.cookies[COOKIE], visit.name)
    response = see_other(SIGN_IN)
    response.delete_cookie(COOKIE, "/staff")
    return response


def _enter(request: Request, token: str, page: str = "") -> Response:
    response = see_other(page if _CONSOLE_PAGE.fullmatch(page) else "/staff")
    is_https = caller_of(request).base_url.startswith("https:")
    response.set_cookie(
        COOKIE, token, LIFETIME_SECONDS, path="/staff", secure=is_https, httponly=True
    )
    return response
