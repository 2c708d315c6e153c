"""The one way into every staff page: a session, and for a change, its CSRF token."""

import hmac
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from server.pages.forms import Form, read_form
from server.pages.rendering import Pages, see_other
from store.errors import InvalidInput, ShopError
from store.ids import digest
from store.shop import Shop
from store.staff import accounts

COOKIE = "staff_session"
SIGN_IN = "/staff/sign-in"


@dataclass(frozen=True)
class Visit:
    """One request from someone who is signed in."""

    pages: Pages
    request: Request
    name: str
    form: Form
    error: ShopError | None = None

    @property
    def shop(self) -> Shop:
        return self.pages.shop

    @property
    def actor(self) -> str:
        return accounts.actor(self.name)

    @property
    def csrf(self) -> str:
        return digest("csrf", self.request.cookies[COOKIE])

    async def render(self, template: str, **context: object) -> Response:
        counts = await self.shop.staff.queue_lengths()
        return self.pages.render(template, self.error, None, visit=self, counts=counts, **context)

    def done(self, what: str, **query: str) -> Response:
        """Back to the page, which says what was done. A reload then repeats nothing."""
        return see_other(f"{self.request.url.path}?{urlencode({'done': what, **query})}")


View = Callable[[Visit], Awaitable[Response]]


class Console:
    def __init__(self, pages: Pages) -> None:
        self._pages, self._sessions = pages, pages.shop.staff.sessions

    def route(self, path: str, show: View, change: View | None = None) -> Route:
        """A refused change shows the page again, with the reason and what was typed."""

        async def endpoint(request: Request) -> Response:
            name = await self._sessions.name_of(request.cookies.get(COOKIE, ""))
            if name is None:
                return see_other(SIGN_IN)
            visit = Visit(self._pages, request, name, await read_form(request))
            if change and request.method == "POST":
                if not hmac.compare_digest(visit.form["csrf"].encode(), visit.csrf.encode()):
                    return forbidden(self._pages)
                try:
                    return await change(visit)
                except ShopError as error:
                    visit = replace(visit, error=error)
            try:
                return await show(visit)
            except ShopError as error:
                return await replace(visit, error=error).render("staff/base.html")

        return Route(path, endpoint, methods=["GET", "POST"] if change else ["GET"])


def forbidden(pages: Pages) -> Response:
    error = InvalidInput("That form is out of date or came from another site. Nothing was changed.")
    response = pages.render("missing.html", error)
    response.status_code = 403
    return response
