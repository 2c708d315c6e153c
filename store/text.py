"""Text that people type, made fit to store and show."""

import re
from dataclasses import dataclass

from store.card_numbers import REMOVED, without_card_numbers
from store.errors import InvalidInput, LimitExceeded

MAX_FIELD_LENGTH = 254

_SPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+")
# A real one can look like a card number.
_MAY_BE_ANY_NUMBER = ("product_id", "tracking_number", "tracking_url", "search")


@dataclass
class CardNumberGiven(InvalidInput):
    field: str


@dataclass
class TooLong(LimitExceeded):
    field: str
    most: int


def one_line(field: str, text: str) -> str:
    if len(text) > MAX_FIELD_LENGTH:
        raise TooLong(field, MAX_FIELD_LENGTH)
    if field not in _MAY_BE_ANY_NUMBER and REMOVED in without_card_numbers(text):
        raise CardNumberGiven(field)
    return _SPACE_OR_CONTROL.sub(" ", text).strip()


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length].rpartition(' ')[0] or text[:length]}…"
