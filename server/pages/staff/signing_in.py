"""Signing in with a password or the start-up link, and signing out."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from server.pages.forms import read_form
from server.pages.rendering import Pages, see_other
from server.pages.staff.console import COOKIE, SIGN_IN, Visit, forbidden
from server.services import caller_of
from store.errors import ShopError
from store.staff.sessions import LIFETIME_SECONDS


def sign_in_routes(pages: Pages) -> list[Route]:
    sessions = pages.shop.staff.sessions

    async def with_password(request: Request) -> Response:
        if request.method != "POST":
            return pages.render("staff/sign_in.html", name="")
        # There is no session to tie a token to yet, so the browser vouches for the form.
        if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
            return forbidden(pages)
        form = await read_form(request)
        try:
            token = await sessions.sign_in(
                form["name"], form["password"], caller_of(request).client
            )
        except ShopError as error:
            return pages.render("staff/sign_in.html", error, name=form["name"])
        return _enter(request, token)

    async def with_link(request: Request) -> Response:
        if await sessions.name_of(request.cookies.get(COOKIE, "")):
            return see_other("/staff")
        try:
            return _enter(request, await sessions.follow_link(request.path_params["token"]))
        except ShopError as error:
            return pages.render("staff/sign_in.html", error, name="")

    return [
        Route(SIGN_IN, with_password, methods=["GET", "POST"]),
        Route(SIGN_IN + "/{token}", with_link),
    ]


async def sign_out(visit: Visit) -> Response:
    await visit.shop.staff.sessions.sign_out(visit.request.cookies[COOKIE], visit.name)
    response = see_other(SIGN_IN)
    response.delete_cookie(COOKIE, "/staff")
    return response


def _enter(request: Request, token: str) -> Response:
    response = see_other("/staff")
    is_https = caller_of(request).base_url.startswith("https:")
    response.set_cookie(
        COOKIE, token, LIFETIME_SECONDS, path="/staff", secure=is_https, httponly=True
    )
    return response
