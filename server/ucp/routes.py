"""Every route of the two bindings."""

import asyncio

from fastapi.exception_handlers import http_exception_handler
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from constants import UCP_PROFILE_PATH
from protocol.errors import ProtocolError
from protocol.ucp.discovery import MCP_PATH, REST_PATH
from server.services import Services
from server.ucp.openapi import docs_routes
from server.ucp.rest import rest_routes

_PREFIXES = tuple(f"{path}/" for path in (REST_PATH, MCP_PATH, UCP_PROFILE_PATH))


def api_routes(services: Services) -> list[Route]:
    mcp = Route(MCP_PATH, _McpOnDemand(services), methods=["POST"])
    return [*rest_routes(services), mcp, *docs_routes(services.shop.name)]


async def unrouted(request: Request, error: Exception) -> Response:
    """Makes the router's 404 and 405 protocol errors, on UCP's paths."""
    assert isinstance(error, HTTPException)
    if not f"{request.url.path}/".startswith(_PREFIXES):
        return await http_exception_handler(request, error)
    if allowed := (error.headers or {}).get("Allow"):
        refusal = ProtocolError("method_not_allowed", f"This path takes only {allowed}.")
        refusal.headers["Allow"] = allowed
        raise refusal
    raise ProtocolError("not_found", "There is no such path. /openapi.json lists the operations.")


class _McpOnDemand:
    """The SDK takes half a second to import, so the first MCP caller waits for it, not start-up."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._binding: ASGIApp | None = None
        self._loading = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._services.callers.admit(scope["state"]["caller"])
        async with self._loading:
            self._binding = self._binding or await asyncio.to_thread(self._load)
        await self._binding(scope, receive, send)

    def _load(self) -> ASGIApp:
        from server.ucp.mcp import McpBinding

        return McpBinding(self._services)
