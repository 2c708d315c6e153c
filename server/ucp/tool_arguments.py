"""An operation's arguments over MCP: `meta`, an `id`, and the body under its subject's name."""

from typing import Any

import orjson

from constants import UCP_PROFILE_PATH
from protocol import Json
from protocol.errors import ProtocolError
from protocol.http.callers import Caller
from protocol.ucp.negotiation import MAX_HEADER_LENGTH
from server.ucp.call import RawCall
from server.ucp.operations import Operation


def input_schema(operation: Operation, base_url: str) -> Json:
    about = f"Your platform's UCP profile. If you have none, give {base_url}{UCP_PROFILE_PATH}"
    meta = {"ucp-agent": _object({"profile": {"type": "string", "description": about}})}
    if operation.writes:
        about = "A new random UUID. Repeat it only to retry the same call."
        meta["idempotency-key"] = {"type": "string", "description": about}
    arguments = {
        "meta": _object(meta) | ({} if operation.is_final else {"required": ["ucp-agent"]})
    }
    if operation.takes_id:
        arguments["id"] = {"type": "string", "description": f"The {operation.subject}'s id."}
    if not operation.body:
        return _object(arguments)
    body = arguments[operation.subject] = operation.body.model_json_schema()
    return _object(arguments) | {"$defs": body.pop("$defs")}


def named_profile(arguments: object) -> str | None:
    match arguments:
        case {"meta": {"ucp-agent": {"profile": str(url)}}} if 0 < len(url) <= MAX_HEADER_LENGTH:
            return url
    return None


def read_arguments(operation: Operation, arguments: dict[str, Any], caller: Caller) -> RawCall:
    if (url := named_profile(arguments)) is None:
        content = (
            'Name your profile in the meta argument: {"ucp-agent": {"profile": "https://..."}}.'
        )
        raise ProtocolError("invalid_profile_url", content)
    key = arguments["meta"].get("idempotency-key") or None
    if not isinstance(key, str) and (key or operation.is_final):
        raise _invalid("meta needs an idempotency-key: a new random UUID, as a string.")
    resource_id = arguments.get("id") if operation.takes_id else ""
    if not isinstance(resource_id, str):
        raise _invalid(f"The id argument must be the {operation.subject}'s id.")
    body = arguments.get(operation.subject) if operation.body else {}
    if not isinstance(body, dict):
        raise _invalid(f"The {operation.subject} argument must be an object.")
    if operation.subject == "checkout" and "id" in body:
        raise _invalid("The checkout argument must not contain id.")
    try:
        # The arguments stand for the body, since a retry comes under a new JSON-RPC id.
        raw = orjson.dumps(body, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:
        raise _invalid("The arguments hold a number that is too large, or broken text.") from None
    return RawCall(caller, url, resource_id, raw, key)


def _object(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _invalid(content: str) -> ProtocolError:
    return ProtocolError("invalid_request", content)
