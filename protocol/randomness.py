"""Telling a key that a random generator made from one that somebody thought of."""

import re
from itertools import pairwise

SHORTEST = 20  # A nanoid has 21 characters, and a ULID 26.
FEWEST_DISTINCT = 7

_WORDS_AND_NUMBER = re.compile(
    r"([A-Za-z][a-z]{1,15}([A-Z][a-z]{3,15})*|[A-Z]{2,15}|v)?[0-9]*(T[0-9]+|Z)?"
)
_UNPRONOUNCEABLE = re.compile(r"[b-df-hj-np-tv-xz]{5}", re.IGNORECASE)
_HEX = re.compile(r"[0-9a-f]{32}")
# How the UUIDs of well-known documents begin. A model that is asked for a random one gives these.
_EXAMPLES = ("550e8400e29b", "123e4567e89b", "f47ac10b58cc", "6ba7b8109dad", "3fa85f645717")


def looks_random(key: str) -> bool:
    """True of a UUID, a ULID or a nanoid, and false of "1" or "create-checkout-order-1001".

    It cannot prove that a key is secret: the hash of a counter passes.
    """
    parts = re.findall(r"[A-Za-z0-9]+", key)
    letters = "".join(parts)
    if len(key) < SHORTEST or len(set(letters)) < FEWEST_DISTINCT:
        return False
    repeats_and_counts = sum(ord(b) - ord(a) in (0, 1) for a, b in pairwise(letters))
    if 2 * repeats_and_counts >= len(letters) or any(e in letters.lower() for e in _EXAMPLES):
        return False
    is_composed = all(
        _WORDS_AND_NUMBER.fullmatch(part) and not _UNPRONOUNCEABLE.search(part) for part in parts
    )
    return not is_composed or bool(_HEX.search(letters.lower()))
