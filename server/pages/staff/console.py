"""The one way into every staff page: a session, and for a change, its CSRF token."""

import hmac
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from language.say import ENGLISH
from server.pages.forms import Form, read_form
from server.pages.rendering import Pages, see_other
from store.errors import InvalidInput, NotFound, ShopError
from store.ids import digest
from store.shop import Shop
from store.staff import accounts, uploads

COOKIE = "staff_session"
SIGN_IN, SIGN_OUT = "/staff/sign-in", "/staff/sign-out"
UPLOADS = "/staff/import"
TOO_LARGE = "A file can be at most 20 MB here. Import a larger one with `shopkeeper import`."
MOST_FIELDS = 10_000  # A form has a field for each line of an order, or two for each variant.
OUT_OF_DATE = "That form is out of date or came from another site. Nothing was changed."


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
        return self.pages.render(
            template, self.error, None, ENGLISH, visit=self, counts=counts, **context
        )

    def done(self, what: str, **query: str | list[str]) -> Response:
        """Back to the page, which reads the outcome from the records. A reload repeats nothing."""
        return see_other(
            f"{self.request.url.path}?{urlencode({'done': what, **query}, doseq=True)}"
        )


View = Callable[[Visit], Awaitable[Response]]


class Console:
    def __init__(self, pages: Pages) -> None:
        self._pages, self._sessions = pages, pages.shop.staff.sessions

    def route(self, path: str, show: View, change: View | None = None) -> Route:
        """A refused change shows the page again, with the reason and what was typed."""

        async def endpoint(request: Request) -> Response:
            name = await self._sessions.name_of(request.cookies.get(COOKIE, ""))
            if name is None:
                return _to_sign_in(request)
            if path == UPLOADS and request.method == "POST":
                size = request.headers.get("content-length", "")
                if not size.isdecimal() or int(size) > uploads.MAX_BYTES:
                    blank = Visit(self._pages, request, name, defaultdict(str))
                    return await _shown(show, replace(blank, error=InvalidInput(TOO_LARGE)))
                async with request.form(max_files=1, max_fields=MOST_FIELDS):
                    return await answer(request, name)
            return await answer(request, name)

        async def answer(request: Request, name: str) -> Response:
            visit = Visit(self._pages, request, name, await read_form(request, MOST_FIELDS))
            if not (change and request.method == "POST"):
                return await _shown(show, visit)
            if not hmac.compare_digest(visit.form["csrf"].encode(), visit.csrf.encode()):
                response = await _shown(show, replace(visit, error=InvalidInput(OUT_OF_DATE)))
                response.status_code = 403
                return response
            try:
                return await change(visit)
            except ShopError as error:
                return await _shown(show, replace(visit, error=error))

        return Route(path, endpoint, methods=["GET", "POST"] if change else ["GET"])


async def no_such_page(visit: Visit) -> Response:
    path = visit.request.url.path
    if path.endswith("/"):
        return see_other(path.rstrip("/"))
    raise NotFound("The console has no such page.")


async def _shown(show: View, visit: Visit) -> Response:
    try:
        return await show(visit)
    except ShopError as error:
        return await replace(visit, error=error).render("staff/base.html")


def _to_sign_in(request: Request) -> Response:
    """Signing in leads back to the page. With `unsaved`, staff.js fills its form in again."""
    if request.url.path == SIGN_OUT:
        return see_other(SIGN_IN)
    unsaved = {"unsaved": "1"} if request.method == "POST" else {}
    query = urlencode({**request.query_params, **unsaved})
    page = f"{request.url.path}?{query}".removesuffix("?")
    return see_other(f"{SIGN_IN}?{urlencode({'next': page, **unsaved})}")
