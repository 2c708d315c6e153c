"""What must happen to A2A's bytes just outside a2a-sdk.

Coming in, payment credentials are set aside, since the SDK stores, logs and echoes messages.
So is a host's history, which could otherwise carry an action or a payment.
Going out, documents cross the SDK as JSON text, since its protobuf would turn 499 into 499.0.
"""

from typing import Any

import orjson
from a2a.server.request_handlers import build_error_response
from a2a.utils.error_handlers import build_rest_error_payload
from a2a.utils.errors import ContentTypeNotSupportedError
from pydantic import Secret
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agent.turn.message import json_object
from constants import UCP_EXTENSION_URIS, UCP_PAYMENT_DATA_KEY, UCP_PAYMENT_KEY
from executor.call import Call
from executor.reply import PACKED
from protocol.errors import ProtocolError
from protocol.host_history import History, split_history
from protocol.http.callers import Callers
from protocol.http.limits import check_json

# Less than other routes take, since the SDK copies each value into protobuf and back, in Python.
MAX_BYTES, MAX_VALUES = 128 * 1024, 2000

_PAYMENT_KEYS = (UCP_PAYMENT_KEY, UCP_PAYMENT_DATA_KEY)
_EXTENSION_HEADERS = ("a2a-extensions", "x-a2a-extensions")
_MALFORMED = object()
_URIS = frozenset(UCP_EXTENSION_URIS.values())


class Wire:
    """ASGI middleware for the A2A routes. The server's gate has already read the body."""

    def __init__(self, app: ASGIApp, callers: Callers) -> None:
        self._app, self._callers = app, callers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, state = Headers(scope=scope), scope["state"]
        self._callers.admit(state["caller"])
        document = _parsed(state["body"])
        body, history = _without_history(state["body"], document)
        if len(body) > MAX_BYTES:
            raise ProtocolError("request_too_large", "An A2A request can be at most 128 KiB.")
        check_json(body, MAX_VALUES)
        if body and "json" not in headers.get("content-type", "json").lower():
            await _not_json(is_json_rpc=scope["path"] == "/")(scope, receive, send)
            return
        asked = ",".join(line for name in _EXTENSION_HEADERS for line in headers.getlist(name))
        extensions = sorted(_URIS.intersection(map(str.strip, asked.split(","))))
        call = state["call"] = Call(state["caller"], extensions, history)
        unread = [_without_payments(body, document, call.payments)]

        async def receive_cleaned() -> Message:
            message = await receive()
            return {**message, "body": unread.pop()} if unread else message

        await self._app(scope, receive_cleaned, _unpacking(send, extensions))


def _not_json(is_json_rpc: bool) -> JSONResponse:
    error = ContentTypeNotSupportedError(message="Send Content-Type: application/json.")
    if is_json_rpc:
        return JSONResponse(build_error_response(None, error))
    body = build_rest_error_payload(error)
    body["error"]["code"] = 415
    return JSONResponse(body, 415)


def _parsed(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        return _MALFORMED


def _without_history(body: bytes, document: Any) -> tuple[bytes, History]:
    """Takes it out of `document` too."""
    match document:
        case {"params": {"message": dict(message)}} | {"message": dict(message)}:
            key = "parts" if "parts" in message else "content"  # As in 0.3's HTTP+JSON.
            parts = message.get(key)
            if isinstance(parts, list) and all(isinstance(part, dict) for part in parts):
                message[key], history = split_history(parts)
                if len(message[key]) < len(parts):
                    return orjson.dumps(document), history
    return body, ()


def _without_payments(body: bytes, document: Any, payments: list[Secret[Any]]) -> bytes:
    if document is _MALFORMED:
        return body and b"{"  # The SDK reports bad JSON, without seeing what it held.
    _set_payments_aside(document, payments)
    return orjson.dumps(document) if payments else body


def _unpacking(send: Send, extensions: list[str]) -> Send:
    """Also echoes the active extensions, which the SDK does not."""
    held: Message | None = None

    async def send_unpacked(message: Message) -> None:
        nonlocal held
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name in _EXTENSION_HEADERS if extensions else ():
                headers.append(name, ", ".join(extensions))
            if "content-length" in headers:
                held = message  # The length is about to change.
                return
        else:
            message["body"] = _unpack_body(message.get("body", b""), is_stream=held is None)
            if held:
                MutableHeaders(scope=held)["content-length"] = str(len(message["body"]))
                await send(held)
        await send(message)

    return send_unpacked


def _set_payments_aside(node: Any, payments: list[Secret[Any]]) -> None:
    """Wherever they are, so that even a malformed request cannot carry one into the SDK."""
    if isinstance(node, list):
        for item in node:
            _set_payments_aside(item, payments)
    elif isinstance(node, dict):
        for key in _PAYMENT_KEYS:
            if key in node:
                payments.append(Secret(node[key]))
                node[key] = {}
        if "credential" in node:
            # Under a key that UCP does not define: it cannot pay, but it must not leak either.
            payments.append(Secret(None))
            del node["credential"]
        if isinstance(text := node.get("text"), str) and (inner := json_object(text)):
            found = len(payments)
            _set_payments_aside(inner, payments)
            if len(payments) > found:
                node["text"] = orjson.dumps(inner).decode()
        for value in node.values():
            _set_payments_aside(value, payments)


def _unpack_body(body: bytes, is_stream: bool) -> bytes:
    if PACKED.encode() not in body:
        return body
    if not is_stream:
        return orjson.dumps(_unpack(orjson.loads(body)))
    return b"\r\n".join(
        b"data: " + _unpack_body(line[6:], False) if line.startswith(b"data: ") else line
        for line in body.split(b"\r\n")
    )


def _unpack(node: Any) -> Any:
    if isinstance(node, list):
        return [_unpack(item) for item in node]
    if not isinstance(node, dict):
        return node
    if isinstance(text := node.get(PACKED), str):
        return orjson.Fragment(text)
    return {key: _unpack(value) for key, value in node.items()}
