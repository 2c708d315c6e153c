"""Every route of the two bindings."""

import asyncio

from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from protocol.ucp.discovery import MCP_PATH
from server.services import Services
from server.ucp.openapi import docs_routes
from server.ucp.rest import rest_routes


def api_routes(services: Services) -> list[Route]:
    mcp = Route(MCP_PATH, _McpOnDemand(services), methods=["POST"])
    return [*rest_routes(services), mcp, *docs_routes(services.shop.name)]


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
