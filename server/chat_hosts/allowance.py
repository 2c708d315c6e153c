"""A cloud host's users share its network address, and so one guest's requests a minute.

Greeting the shop and browsing store nothing and call no model, so they count for less.
"""

from math import ceil

from protocol.errors import ProtocolError
from protocol.http.callers import Caller
from protocol.http.rates import RateLimit

BYTES_A_TENTH = 32 * 1024
KEPT_FOR_READS_SECONDS = 6  # Of the minute's allowance.


def count_as_light(requests: RateLimit, caller: Caller, size: int) -> None:
    """The gate took a whole request. `size` is of the request and its reply together."""
    requests.give_back(caller, 1 - min(ceil(size / BYTES_A_TENTH) / 10, 1))


def admit_change(requests: RateLimit, caller: Caller) -> None:
    """Changes stop first, with words that a model can read. The gate has only an HTTP status."""
    if requests.seconds_left(caller) < KEPT_FOR_READS_SECONDS:
        words = f"The shop is busy, and nothing changed. Try again in {KEPT_FOR_READS_SECONDS} s."
        raise ProtocolError("rate_limited", words)
