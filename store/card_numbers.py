"""Finding card numbers in what people type, so that none is kept."""

import re

REMOVED = "[card number removed]"

_GAP = r"[\s.,/_\u00b7\u200b\u2010-\u2015\u2212-]{1,5}"
# As cards print them. Any run of 13 digits would also catch barcodes, and postal codes beside
# phone numbers. Inside a lookahead, so that a year just before the number does not hide it.
_CARD_NUMBER = re.compile(
    rf"(?<!\d)(?=([2-6]\d{{14,18}}|[2-6]\d{{3}}(?:(?:{_GAP}\d{{4}}){{2}}{_GAP}\d{{3,4}}"
    rf"|{_GAP}\d{{6}}{_GAP}\d{{4,5}}))(?!\d))"
)


def without_card_numbers(text: str) -> str:
    kept, position = [], 0
    for found in _CARD_NUMBER.finditer(text):
        if _passes_luhn(found[1]):
            kept.append(text[position : found.start()])
            position = found.end(1)
    return REMOVED.join([*kept, text[position:]])


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(digit * 2, 10)) for digit in digits[1::2])) % 10 == 0
