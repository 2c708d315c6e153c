"""Shoppers do type card numbers and paste tokens. Neither may reach the model or the history."""

import re
from typing import Any

from store.card_numbers import REMOVED, without_card_numbers

_TOKEN = re.compile(r"""\b(?:pm|tok|spt|mock_token)_[\w-]{6,}|(?<=token["']):\s*["'][^"']+["']""")


def without_credentials(text: str) -> str:
    return _TOKEN.sub("[token removed]", without_card_numbers(text))


def without_cards(arguments: dict[str, Any]) -> dict[str, Any]:
    """At any depth, in names and in numbers too."""
    return {without_card_numbers(name): _cleaned(value) for name, value in arguments.items()}


def _cleaned(value: object) -> object:
    match value:
        case str():
            return without_card_numbers(value)
        case int() | float() if REMOVED in without_card_numbers(str(value)):
            return REMOVED
        case list():
            return [_cleaned(item) for item in value]
        case dict():
            return without_cards(value)
    return value
