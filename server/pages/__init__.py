"""The storefront, the hosted checkout and the staff console."""

from fastapi import FastAPI
from starlette.requests import Request
from starlette.responses import Response

from server.pages.assets import asset_routes
from server.pages.chat.storefront import Storefront
from server.pages.hosted import HostedPages
from server.pages.rendering import Pages
from server.pages.staff import staff_routes
from server.services import Services
from server.ucp.routes import unrouted
from store.errors import NotFound


def add_pages(app: FastAPI, services: Services) -> None:
    pages = Pages(services)
    app.router.routes += [
        *Storefront(pages).routes(),
        *HostedPages(pages).routes(),
        *staff_routes(pages),
        *asset_routes(services),
    ]

    async def no_such_path(request: Request, error: Exception) -> Response:
        """A browser asks for HTML by name, and gets a page. A program gets JSON."""
        if "text/html" not in request.headers.get("accept", ""):
            return await unrouted(request, error)
        say = pages.language(request)
        missing = NotFound(say("There is no page at this address."))
        return pages.render("missing.html", missing, language=say)

    app.add_exception_handler(404, no_such_path)
