"""Limits on how intricate a caller's JSON may be."""

from itertools import accumulate, takewhile

from protocol.errors import ProtocolError

MAX_DEPTH = 24

_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def check_json(json: bytes, most_values: int) -> None:
    """Counts marks outside strings, so that no parser has to do the work to find out."""
    if _values(json) > most_values and _values(_outside_strings(json)) > most_values:
        raise ProtocolError("request_too_large", f"JSON can hold at most {most_values:,} values.")
    if is_too_deep(json):
        raise ProtocolError("invalid_request", f"JSON can nest at most {MAX_DEPTH} deep.")


def is_too_deep(json: bytes) -> bool:
    if _openings(json) <= MAX_DEPTH:
        return False
    brackets = _outside_strings(json).translate(None, _NOT_BRACKETS)
    depths = accumulate(1 if byte in b"[{" else -1 for byte in brackets)
    return any(depth > MAX_DEPTH for depth in takewhile(lambda depth: depth >= 0, depths))


def _outside_strings(json: bytes) -> bytes:
    unescaped = json.replace(rb"\\", b"").replace(rb"\"", b"")
    return b"".join(unescaped.split(b'"')[::2])


def _values(json: bytes) -> int:
    return json.count(b",") + _openings(json)


def _openings(json: bytes) -> int:
    return json.count(b"[") + json.count(b"{")
