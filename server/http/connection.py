"""What a connected shop adds: the way over to its checkout, and its webhooks."""

from contextlib import suppress

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from store.checkout.model import Access
from store.connections.connected import HINT_PATH
from store.errors import ShopError
from store.shop import Shop

_PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}


def connection_routes(shop: Shop) -> list[Route]:
    if not (connected := shop.connected):
        return []

    async def hand_over(request: Request) -> Response:
        """The cart is made on the click, so even an old link opens the basket as it is now."""
        checkout = await shop.checkouts.find(Access("token", request.path_params["token"]))
        if checkout and checkout.hands_over:
            with suppress(ShopError):
                return RedirectResponse(await connected.hand_over(checkout), 303, _PRIVATE)
        # Our own page says what stands in the way.
        return RedirectResponse(f"/checkout/{checkout.token if checkout else '-'}", 303, _PRIVATE)

    async def hint(request: Request) -> Response:
        """WooCommerce tries a new webhook with an unsigned post, which must get a 200 too."""
        await connected.take_hint(request.headers, await request.body())
        return Response()

    return [
        Route("/checkout/{token}/continue", hand_over),
        Route(HINT_PATH, hint, methods=["POST"]),
    ]
