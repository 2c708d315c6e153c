"""/mcp: the SDK's stateless streamable HTTP, for UCP platforms and for chat hosts.

A call that names a profile gets UCP's binding, with one tool for each operation. Any other is a
chat host's.
"""

import logging
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.apps import EXTENSION_ID
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from constants import UCP_AGENT_HEADER
from language.choosing import preferred_language
from protocol import Json
from protocol.errors import ProtocolError
from server.chat_hosts import calls
from server.chat_hosts.allowance import admit_change, count_as_light
from server.chat_hosts.resource import VIEW, ViewResource
from server.chat_hosts.tools import INSTRUCTIONS, OFFERED, OWN_TOOLS, operation_tool, writes
from server.pages.rendering import Pages
from server.services import Services, caller_of
from server.ucp.operations import OPERATIONS, perform
from server.ucp.tool_arguments import BY_NAME, claims_profile, read_arguments

log = logging.getLogger(__name__)

Context = ServerRequestContext[Any]


class McpBinding:
    def __init__(self, services: Services) -> None:
        self._services, self._pages = services, Pages(services)
        self._view = ViewResource(self._pages)
        self._server: Server[Any] = Server(
            services.shop.name,
            version=version("shopkeeper"),
            instructions=INSTRUCTIONS,
            # No argument travels in a header, so the SDK need not list the tools on every call.
            get_tool_input_schema=lambda name: {"type": "object"},
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_read_resource=self._read_resource,
        )
        self._server.extensions[EXTENSION_ID] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        state, headers = scope["state"], MutableHeaders(scope=scope)
        headers.setdefault("accept", "*/*")  # As HTTP reads its absence. The SDK would refuse.
        state["counts_whole"] = UCP_AGENT_HEADER in headers or "signature-input" in headers

        async def send_with_status(message: Message) -> None:
            if message["type"] == "http.response.start":
                reply = MutableHeaders(scope=message)
                # UCP wants a protocol error's HTTP status too, where the SDK would send 200.
                if refusal := state.get("refusal"):
                    message["status"] = refusal.http_status
                    reply.update(refusal.headers)
                elif message["status"] < 400 and not state["counts_whole"]:
                    size = len(state["body"]) + int(reply.get("content-length", 0))
                    count_as_light(self._services.callers.requests, state["caller"], size)
            await send(message)

        # A stateless manager holds nothing between requests, so each gets its own.
        manager = StreamableHTTPSessionManager(self._server, json_response=True, stateless=True)
        async with manager.run():
            await manager.handle_request(scope, receive, send_with_status)

    async def _list_tools(
        self, context: Context, _: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        is_platform = _is_known_platform(_request(context))
        tools = [operation_tool(operation, is_platform) for operation in OPERATIONS]
        return types.ListToolsResult(tools=[*tools, *OWN_TOOLS.values()])

    async def _list_resources(
        self, context: Context, _: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=[VIEW])

    async def _read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if params.uri != VIEW.uri:
            raise MCPError(types.INVALID_PARAMS, f"The only resource is {VIEW.uri}.")
        try:
            view = await self._view.read(caller_of(_request(context)).base_url)
        except Exception:
            raise MCPError(**_fault().json_rpc) from None
        return types.ReadResourceResult(contents=[view])

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        request, name, arguments = _request(context), params.name, params.arguments or {}
        names_ucp = claims_profile(arguments) or _is_known_platform(request)
        is_from_host = name in OWN_TOOLS or not names_ucp
        request.scope["state"]["counts_whole"] |= names_ucp
        try:
            if name not in BY_NAME and name not in OWN_TOOLS:
                names = ", ".join(OFFERED if is_from_host else BY_NAME)
                raise ProtocolError("invalid_request", f"Use one of: {names}.")
            if is_from_host:
                return await self._for_host(request, params)
            return await self._for_platform(request, name, arguments)
        except ProtocolError as error:
            refusal = error
        except Exception:
            refusal = _fault()
        if is_from_host:
            return calls.failure(refusal.content)
        request.scope["state"]["refusal"] = refusal
        raise MCPError(**refusal.json_rpc)

    async def _for_platform(
        self, request: Request, name: str, arguments: Json
    ) -> types.CallToolResult:
        operation = BY_NAME[name]
        key = request.headers.get("idempotency-key")
        received = read_arguments(operation, arguments, caller_of(request), key)
        return calls.success(
            await perform(self._services, operation, received, lambda dialect: dialect.has_mcp)
        )

    async def _for_host(
        self, request: Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        caller = caller_of(request)
        # The request comes from ChatGPT's servers, so this stands for Accept-Language.
        if language := preferred_language(str((params.meta or {}).get("openai/locale", ""))):
            caller = replace(caller, language=language)
        if writes(params.name):
            admit_change(self._services.callers.requests, caller)
            request.scope["state"]["counts_whole"] = True
        return await calls.answer(self._pages, caller, params.name, params.arguments or {})


def _is_known_platform(request: Request) -> bool:
    platform = caller_of(request).platform
    return UCP_AGENT_HEADER in request.headers or bool(platform and platform.profile_url)


def _fault() -> ProtocolError:
    """For an exception that is being handled. The SDK would send its text to the caller."""
    log.exception("An MCP call failed")
    return ProtocolError("internal_error", "The shop had a fault. It is safe to try again.")


def _request(context: Context) -> Request:
    assert isinstance(context.request, Request)
    return context.request
