"""The API's addresses, its key and its errors."""

import hmac
from collections.abc import Awaitable, Callable

import orjson
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from language.errors import describe
from protocol import Json
from protocol.errors import ProtocolError
from server.merchant_api import orders, variants
from server.merchant_api.call import Call
from server.services import Services
from store.errors import Conflict, NotFound, ShopError

Handler = Callable[[Call], Awaitable[Json]]

OPERATIONS: tuple[tuple[str, str, Handler], ...] = (
    ("GET", "/orders", orders.listing),
    ("GET", "/orders/{reference}", orders.one),
    ("POST", "/orders/{reference}/shipments", orders.ship),
    ("PUT", "/orders/{reference}/shipments/{id}", orders.correct_tracking),
    ("PUT", "/orders/{reference}/shipments/{id}/delivered", orders.delivered),
    ("PUT", "/orders/{reference}/ready", orders.ready),
    ("POST", "/orders/{reference}/refunds", orders.refund),
    # A variant's id can hold a slash.
    ("GET", "/variants/{id:path}", variants.one),
    ("PUT", "/variants/{id:path}/stock", variants.set_stock),
    ("PUT", "/variants/{id:path}/price", variants.set_price),
)


def merchant_routes(services: Services) -> list[Route]:
    if not (secret := services.settings.merchant_api_key):
        return []
    key = secret.get_secret_value().encode()

    def route(method: str, path: str, handler: Handler) -> Route:
        async def answer(request: Request) -> Response:
            headers = {"Cache-Control": "no-store"}
            try:
                _require(key, request)
                status, body = 200, await handler(Call(services.shop, services.base_url, request))
            except ProtocolError as error:
                status, body = error.http_status, error.body
                headers |= {"WWW-Authenticate": "Bearer"} if status == 401 else {}
            except ShopError as error:
                status, body = _status(error), {"code": error.code, "content": describe(error)}
            return Response(orjson.dumps(body), status, headers, "application/json")

        return Route(f"/api/v1{path}", answer, methods=[method])

    return [route(*operation) for operation in OPERATIONS]


def _require(key: bytes, request: Request) -> None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if not (scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), key)):
        raise ProtocolError("unauthorized", "Send merchant_api_key as Authorization: Bearer.")


def _status(error: ShopError) -> int:
    return 404 if isinstance(error, NotFound) else 409 if isinstance(error, Conflict) else 422
