"""Every request passes here first: the trust rules, its caller, and the limits on its body."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import orjson
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from constants import UCP_AGENT_HEADER
from language.choosing import preferred_language
from protocol.errors import ProtocolError
from protocol.http.callers import Caller, Callers
from protocol.http.outbound import is_loopback
from protocol.http.signatures import SignedRequest
from protocol.ucp.discovery import MCP_PATH
from protocol.ucp.documents.envelope import refusal_document
from protocol.ucp.negotiation import Negotiator, profile_url
from protocol.ucp.terms import Terms
from server.http.bodies import Bodies
from server.pages.staff.console import UPLOADS
from server.ucp.tool_arguments import named_profile

# Probes, pictures and scripts are cheap, and a page asks for many at once.
_UNCOUNTED = ("/healthz", "/readyz", "/images/", "/static/")
_FORWARDED_FOR = re.compile(r'for="?(\[[^\]]*\]|[^;,":]*)', re.IGNORECASE)


@dataclass(frozen=True)
class Site:
    is_local: bool
    base_url: str | None  # None for the demo on a network, which goes by each request's Host.
    origins: tuple[str, ...]


class Gate:
    """Leaves `caller` and `body` in the request's state."""

    def __init__(self, app: ASGIApp, site: Site, callers: Callers, negotiator: Negotiator) -> None:
        self._app, self._site, self._callers, self._negotiator = app, site, callers, negotiator
        self._bodies = Bodies()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers, state = Headers(scope=scope), scope.setdefault("state", {})
        try:
            if self._site.is_local:
                self._require_loopback(headers)
            state["caller"] = await self._caller(scope, headers)
            if scope["path"] == UPLOADS:  # The console reads the body, once it knows who sent it.
                await self._app(scope, receive, send)
                return
            body = state["body"] = await self._body(scope, headers, receive)
            if "signature-input" in headers and not scope["path"].startswith(_UNCOUNTED):
                state["caller"] = await self._signed_caller(scope, headers, state["caller"], body)
            unread = [body]

            async def receive_again() -> Message:
                return {"type": "http.request", "body": unread.pop()} if unread else await receive()

            await self._app(scope, receive_again, send)
        except ProtocolError as error:
            is_mcp = scope["path"] == MCP_PATH
            response = _mcp_refusal(error, scope) if is_mcp else self._refusal(error, scope)
            if "body" not in state and _has_body(headers):
                response.headers["Connection"] = "close"  # Which frees what has arrived of it.
            await response(scope, receive, send)

    def _refusal(self, error: ProtocolError, scope: Scope) -> JSONResponse:
        """In the shape of the platform's version, if that is known."""
        caller, agent = scope["state"].get("caller"), Headers(scope=scope).get(UCP_AGENT_HEADER)
        base_url = caller.base_url if caller else self._site.base_url
        terms = Terms(base_url or "", self._negotiator.last_version(caller, agent))
        return JSONResponse(refusal_document(error, terms), error.http_status, error.headers)

    async def _body(self, scope: Scope, headers: Headers, receive: Receive) -> bytes:
        if scope["path"].startswith(_UNCOUNTED) and _has_body(headers):
            raise ProtocolError("request_too_large", "This address takes no body.")
        return await self._bodies.read(headers, receive, scope["state"]["caller"])

    async def _caller(self, scope: Scope, headers: Headers) -> Caller:
        base_url = self._site.base_url or f"{scope['scheme']}://{_host(headers)}"
        if scope["path"].startswith(_UNCOUNTED):
            return Caller(base_url)
        address = scope["client"][0] if scope.get("client") else ""
        language = preferred_language(headers.get("accept-language", ""))
        return await self._callers.identify(headers, address, base_url, language)

    async def _signed_caller(
        self, scope: Scope, headers: Headers, caller: Caller, body: bytes
    ) -> Caller:
        """A signature that names no UCP profile, such as a crawler's, is not ours to judge."""
        match _json_rpc(body) if scope["path"] == MCP_PATH else None:
            case {"params": {"arguments": arguments}} if profile := named_profile(arguments):
                pass
            case _ if UCP_AGENT_HEADER in headers:
                profile = profile_url(headers[UCP_AGENT_HEADER])
            case _:
                return caller
        # A public shop goes by its own name, so that a request signed for another is no good here.
        origin = f"http://{_host(headers)}" if self._site.is_local else caller.base_url
        target = b"?".join(filter(None, (scope["raw_path"], scope["query_string"])))
        lines: dict[str, list[str]] = {}
        for name, value in headers.items():
            lines.setdefault(name, []).append(value)
        fields = {name: ", ".join(values) for name, values in lines.items()}
        request = SignedRequest(scope["method"], origin + target.decode("latin-1"), fields, body)
        if not request.is_covered:
            return caller
        platform = await self._negotiator.signer(caller, profile, request)
        if platform and not caller.platform:
            return await self._callers.recognise(caller, platform)
        return caller

    def _require_loopback(self, headers: Headers) -> None:
        """Local mode's freedoms must not reach a tunnel, a proxy or a rebinding web page."""
        names = [_hostname(f"//{headers.get('host', '')}")]
        if (origin := headers.get("origin")) and origin not in self._site.origins:
            names.append(_hostname(origin))
        for header in ("x-forwarded-for", "x-real-ip"):
            names += [name.strip() for line in headers.getlist(header) for name in line.split(",")]
        for line in headers.getlist("forwarded"):
            names += _FORWARDED_FOR.findall(line)
        if not all(map(is_loopback, names)):
            content = (
                "This shop is in local mode. Set public_url to serve other machines and sites."
            )
            raise ProtocolError("forbidden", content)


def _has_body(headers: Headers) -> bool:
    return headers.get("content-length", "0") != "0" or "transfer-encoding" in headers


def _mcp_refusal(error: ProtocolError, scope: Scope) -> JSONResponse:
    request = _json_rpc(scope["state"].get("body", b""))
    request_id = request.get("id") if isinstance(request, dict) else None
    reply = {"jsonrpc": "2.0", "id": request_id, "error": error.json_rpc}
    return JSONResponse(reply, error.http_status, error.headers)


def _json_rpc(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        return None


def _hostname(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _host(headers: Headers) -> str:
    host = headers.get("host", "localhost")
    if not re.fullmatch(r"[\w.:\[\]-]{1,260}", host, re.ASCII):
        raise ProtocolError("invalid_request", "The Host header is malformed.")
    return host
