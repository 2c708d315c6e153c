"""Amounts are integers in a currency's minor unit. All rounding happens here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import cache, lru_cache

from babel import Locale, numbers

from store.errors import InvalidInput

# ISO 4217 minor units, which UCP and payment providers count in. Babel's figures are CLDR's
# display digits, which differ for currencies such as HUF, IQD and RSD.
_WHOLE = "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF"
_THOUSANDTHS = "BHD IQD JOD KWD LYD OMR TND"
_DECIMALS = dict.fromkeys(_WHOLE.split(), 0) | dict.fromkeys(_THOUSANDTHS.split(), 3)

# Keeps the largest basket inside the integers that JSON carries exactly.
MAX_AMOUNT = 10**10


@dataclass(frozen=True, slots=True)
class Money:
    """For an amount that travels without its quote."""

    amount: int
    currency: str


def decimals(currency: str) -> int:
    return _DECIMALS.get(currency, 2)


@cache
def is_currency(code: str) -> bool:
    return numbers.is_currency(code)


def to_minor(amount: Decimal, currency: str) -> int:
    """Convert exactly: an amount finer than the currency allows is refused, not rounded."""
    if not amount.is_finite() or amount.copy_abs() > to_major(MAX_AMOUNT, currency):
        raise InvalidInput(f"{amount} {currency} is too large an amount.")
    minor = amount.scaleb(decimals(currency))
    if minor != minor.to_integral_value():
        raise InvalidInput(f"{amount} has more decimals than {currency} allows.")
    return int(minor)


def nearest_minor(amount: float, currency: str) -> int:
    """For a limit or a budget, which need not be exact."""
    return round_half_up(Decimal(str(amount)).scaleb(decimals(currency)))


def to_major(amount: int, currency: str) -> Decimal:
    return Decimal(amount).scaleb(-decimals(currency))


@lru_cache(maxsize=4096)
def format_money(amount: int, currency: str, locale: str = "en") -> str:
    fraction = f".{'0' * decimals(currency)}".rstrip(".")
    pattern = re.sub(r"\.0+", fraction, Locale.parse(locale).currency_formats["standard"].pattern)
    return numbers.format_currency(
        to_major(amount, currency), currency, pattern, locale=locale, currency_digits=False
    )


def round_half_up(amount: Decimal) -> int:
    return int(amount.to_integral_value(ROUND_HALF_UP))


def spread(amount: int, weights: Sequence[int]) -> list[int]:
    """Split an amount in proportion to weights, by largest remainder, so the parts add up."""
    whole = sum(weights) or 1
    parts = [amount * weight // whole for weight in weights]
    by_remainder = sorted(range(len(weights)), key=lambda i: -(amount * weights[i] % whole))
    for index in by_remainder[: amount - sum(parts)]:
        parts[index] += 1
    return parts
