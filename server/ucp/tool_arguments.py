"""An operation's arguments over MCP: `meta`, an `id`, and the body under its subject's name."""

from functools import cache
from typing import Any

import orjson

from protocol import Json
from protocol.errors import ProtocolError
from protocol.http.callers import Caller
from protocol.ucp.negotiation import MAX_HEADER_LENGTH
from protocol.ucp.requests import Body
from server.ucp.call import RawCall
from server.ucp.operations import OPERATIONS, Operation

BY_NAME = {operation.name: operation for operation in OPERATIONS}

_TEXT, _OBJECT = {"type": "string"}, {"type": "object"}
_PLACE = dict.fromkeys(("address_country", "address_region", "postal_code"), _TEXT)
# UCP's members that the shop accepts and may not read. Strict clients send only what is listed.
_STANDARD_IN_BODY = {"signals": _OBJECT, "attribution": _OBJECT}
_STANDARD: dict[str, Json] = {
    "Context": {
        **_PLACE,
        "intent": _TEXT,
        "location": _TEXT,
        "eligibility": {"type": "array", "items": _TEXT},
        "payment": {"type": "array", "items": _OBJECT},
    },
    "LineItem": {"id": _TEXT, "parent_id": _TEXT},
}


def input_schema(operation: Operation) -> Json:
    meta = {"ucp-agent": _object({"profile": _TEXT})}
    if operation.writes:
        needed = " A UCP platform must send one." if operation.is_final else ""
        meta["idempotency-key"] = _TEXT | {"description": f"A new random UUID.{needed}"}
    about = "Only for UCP platforms, which name their profile here. Others leave it out."
    arguments: Json = {}
    if operation.takes_id:
        arguments["id"] = _TEXT | {"description": f"The {operation.subject}'s id."}
    if operation.body:
        body = body_schema(operation.body)
        arguments[operation.subject] = _with_members(body, _STANDARD_IN_BODY)
    optional = {"meta": {"type": "object", "description": about, "properties": meta}}
    return _with_members(_object(arguments), optional)


@cache
def body_schema(body: type[Body]) -> Json:
    """With no `$ref`, since clients show or copy one argument's schema without the rest."""
    schema = body.model_json_schema()
    definitions = schema.pop("$defs", {})

    def inlined(given: Json) -> Json:
        if "$ref" in given:
            name = given["$ref"].rpartition("/")[2]
            given = _with_members(definitions[name], _STANDARD.get(name, {})) | given
        plain = {key: value for key, value in given.items() if key not in ("$ref", "title")}
        if "default" in plain and plain["default"] is None:
            del plain["default"]
        if "items" in plain:
            plain["items"] = inlined(plain["items"])
        if "anyOf" in plain:
            plain["anyOf"] = [inlined(choice) for choice in plain["anyOf"]]
        if "properties" in plain:
            plain["properties"] = {key: inlined(of) for key, of in plain["properties"].items()}
        return plain

    return inlined(schema)


def claims_profile(arguments: object) -> bool:
    """Even one that is malformed. A blank is a model's way of leaving it out."""
    match arguments:
        case {"meta": {"ucp-agent": {"profile": claim} | claim}}:
            return bool(claim)
    return False


def named_profile(arguments: object) -> str | None:
    match arguments:
        case {"meta": {"ucp-agent": {"profile": str(url)}}} if 0 < len(url) <= MAX_HEADER_LENGTH:
            return url
    return None


def read_arguments(
    operation: Operation, arguments: dict[str, Any], caller: Caller, header_key: str | None
) -> RawCall:
    """A UCP platform's. The `Idempotency-Key` header counts if `meta` has no key."""
    if (url := named_profile(arguments)) is None:
        content = (
            'Name your profile in the meta argument: {"ucp-agent": {"profile": "https://..."}}.'
        )
        raise ProtocolError("invalid_profile_url", content)
    key = arguments["meta"].get("idempotency-key") or header_key or None
    if not isinstance(key, str) and (key or operation.is_final):
        raise _invalid("meta needs an idempotency-key: a new random UUID, as a string.")
    return raw_call(operation, arguments, caller, url, key)


def raw_call(
    operation: Operation, arguments: Json, caller: Caller, profile_url: str, key: str | None
) -> RawCall:
    resource_id = arguments.get("id") if operation.takes_id else ""
    if not isinstance(resource_id, str):
        raise _invalid(f"The id argument must be the {operation.subject}'s id.")
    body = arguments.get(operation.subject) if operation.body else {}
    if not isinstance(body, dict):
        raise _invalid(f"The {operation.subject} argument must be an object.")
    if operation.subject == "checkout" and "id" in body:
        raise _invalid("The checkout argument must not contain id.")
    # The arguments stand for the body, since a retry comes under a new JSON-RPC id.
    return RawCall(caller, profile_url, resource_id, as_json(body), key)


def as_json(arguments: Json) -> bytes:
    try:
        return orjson.dumps(arguments, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:
        raise _invalid("The arguments hold a number that is too large, or broken text.") from None


def _object(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _with_members(schema: Json, optional: Json) -> Json:
    return schema | {"properties": optional | schema["properties"]}


def _invalid(content: str) -> ProtocolError:
    return ProtocolError("invalid_request", content)
