"""Limits on how often a caller may ask, and on how intricate its JSON may be."""

from collections import OrderedDict
from collections.abc import Callable
from itertools import accumulate, takewhile
from math import ceil
from typing import TYPE_CHECKING

from protocol.errors import ProtocolError

if TYPE_CHECKING:
    from protocol.http.callers import Caller

MAX_DEPTH = 24
TRACKED_CALLERS = 50_000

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


class RateLimit:
    """A token bucket for each caller, holding one minute's allowance."""

    def __init__(self, what: str, guests: int, platforms: int, clock: Callable[[], float]) -> None:
        self._what, self._guests, self._platforms, self._clock = what, guests, platforms, clock
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def take(self, caller: "Caller") -> None:
        """Take one, or refuse."""
        if wait := self._take_or_wait(caller):
            raise ProtocolError(
                "rate_limited", f"Too many {self._what}. Try again in {ceil(wait)} s.", ceil(wait)
            )

    def admits(self, caller: "Caller") -> bool:
        """Take one if there is one."""
        return not self._take_or_wait(caller)

    def _take_or_wait(self, caller: "Caller") -> float:
        if (wait := self.charge(caller, 1)) <= 0:
            return 0
        self.charge(caller, -1)
        return wait

    def charge(self, caller: "Caller", count: float) -> float:
        """Returns the seconds until the caller is out of debt."""
        if caller.client is None:
            return 0
        size, now = self._platforms if caller.platform else self._guests, self._clock()
        tokens, then = self._buckets.pop(caller.client, (size, now))
        tokens = min(size, tokens + (now - then) * size / 60) - count
        self._buckets[caller.client] = tokens, now
        if len(self._buckets) > TRACKED_CALLERS:
            self._buckets.popitem(last=False)
        return -tokens * 60 / size
