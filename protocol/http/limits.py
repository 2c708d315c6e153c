"""Limits on how often a caller may ask, and on how deeply its JSON may nest."""

import re
from collections import OrderedDict
from collections.abc import Callable
from itertools import accumulate
from math import ceil
from typing import TYPE_CHECKING

from protocol.errors import ProtocolError

if TYPE_CHECKING:
    from protocol.http.callers import Caller

MAX_DEPTH = 24
TRACKED_CALLERS = 50_000

_ESCAPE = re.compile(rb"\\.", re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def is_too_deep(json: bytes) -> bool:
    """Counts brackets outside strings, so that no parser has to recurse to find out."""
    if json.count(b"[") + json.count(b"{") <= MAX_DEPTH:
        return False
    outside_strings = b"".join(_ESCAPE.sub(b"", json).split(b'"')[::2])
    steps = (1 if byte in b"[{" else -1 for byte in outside_strings.translate(None, _NOT_BRACKETS))
    return any(depth > MAX_DEPTH for depth in accumulate(steps))


class RateLimit:
    """A token bucket for each caller, holding one minute's allowance."""

    def __init__(self, what: str, guests: int, platforms: int, clock: Callable[[], float]) -> None:
        self._what, self._guests, self._platforms, self._clock = what, guests, platforms, clock
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def take(self, caller: "Caller") -> None:
        """Take one, or refuse."""
        if (wait := self.charge(caller, 1)) > 0:
            self.charge(caller, -1)
            raise ProtocolError(
                "rate_limited", f"Too many {self._what}. Try again in {ceil(wait)} s.", ceil(wait)
            )

    def charge(self, caller: "Caller", count: int) -> float:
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
