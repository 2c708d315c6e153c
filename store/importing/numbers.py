"""Read prices, counts and weights the way their file writes them, and refuse to guess."""

import re
from decimal import Decimal
from functools import lru_cache

from store.errors import InvalidInput
from store.inventory.repository import MAX_STOCK
from store.money import decimals, is_currency, round_half_up, to_minor

MAX_GRAMS = 10**9

# Japanese and Chinese keyboards type digits and punctuation at full width.
_HALF_WIDTH = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
_GAPS = " \u00a0\u202f\u2009'’"
_AMOUNT = re.compile(rf"([^\d]{{0,12}}?)([.,]?\d(?:[\d.,{_GAPS}]{{0,30}}\d)?)([^\d]{{0,16}})")
_SHAPES = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:(?:[{other}]\d\d)*[{other}]\d{{3}}|(?:[{other}{_GAPS}]\d{{3}})+))"
        rf"(?:[{mark}](\d+))?"
    )
    for mark, other in (".,", ",.")
}
_DOLLARS = "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU BRL JMD TTD BSD BBD XCD FJD NAD DOP"
_SYMBOLS = {
    "$": _DOLLARS,
    "US$": "USD",
    "CA$": "CAD",
    "C$": "CAD",
    "A$": "AUD",
    "AU$": "AUD",
    "NZ$": "NZD",
    "HK$": "HKD",
    "S$": "SGD",
    "MX$": "MXN",
    "R$": "BRL",
    "€": "EUR",
    "£": "GBP EGP GIP",
    "¥": "JPY CNY",
    "￥": "JPY CNY",
    "円": "JPY",
    "元": "CNY TWD",
    "₹": "INR",
    "RS": "INR PKR LKR NPR",
    "₩": "KRW",
    "₪": "ILS",
    "₺": "TRY",
    "₫": "VND",
    "₱": "PHP",
    "₴": "UAH",
    "₦": "NGN",
    "฿": "THB",
    "KR": "SEK NOK DKK ISK",
    "ZŁ": "PLN",
    "KČ": "CZK",
    "FT": "HUF",
    "FR": "CHF",
    "R": "ZAR",
    "RM": "MYR",
    "RP": "IDR",
}
# A bare "$" or "£" settles the currency of a shop that has named none.
_USUAL = {"$": "USD", "£": "GBP"}
_GRAMS = {
    name: Decimal(grams)
    for names, grams in (
        ("g gram grams grm", "1"),
        ("kg kgs kilogram kilograms kgm", "1000"),
        ("oz ounce ounces onz", "28.349523125"),
        ("lb lbs pound pounds lbr", "453.59237"),
    )
    for name in names.split()
}


class NumberStyle:
    """Learns a file's decimal mark and currencies from its prices, then reads its numbers."""

    def __init__(self, marks: str = "") -> None:
        self._marks = set(marks)
        self._currency_signs: set[str] = set()

    def observe(self, price: str, currency: str = "") -> None:
        readings, signs = _parse(price)
        if len(readings) == 1:
            self._marks.update(readings)
        if readings:
            self._currency_signs.update(filter(currencies_for, (*signs, currency.upper())))

    def currency(self) -> str | None:
        """The one currency that the file's prices are in, if they say."""
        if not self._currency_signs:
            return None
        possible = frozenset.intersection(*map(currencies_for, self._currency_signs))
        if len(possible) > 1:
            possible &= {_USUAL.get(sign) for sign in self._currency_signs}
        if len(possible) != 1:
            raise InvalidInput(
                f"The file's prices are in {' and '.join(sorted(self._currency_signs))}. "
                "Set currency in shop.toml to the one that you sell in."
            )
        return min(possible)

    def price(self, text: str, currency: str, stated: str = "", name: str = "price") -> int:
        readings, signs = _parse(text)
        if "-" in signs:
            raise InvalidInput(f'The {name} "{text}" is negative.')
        if not readings or not all(map(currencies_for, signs)):
            raise InvalidInput(f'The {name} "{text[:40]}" is not an amount such as 12.50.')
        for sign in (*signs, stated.upper()):
            if sign and currency not in currencies_for(sign):
                raise InvalidInput(f'The {name} "{text}" is in {sign[:12]}, not in {currency}.')
        # "1,200" yen has no fraction, and "1.200" dinars is how dinars are written.
        sure = "." if decimals(currency) == (0 if "," in text else 3) else ""
        amount = self._choose(readings, text, name, sure)
        # Whatever the other rows suggest, "1.200" dollars is too likely to mean a thousand.
        if amount < max(readings.values()) and decimals(currency) != 3:
            raise _ambiguous(readings, text, name)
        return to_minor(amount, currency)

    def count(self, text: str, is_measured: bool = False) -> int:
        """Negative stock, which means oversold, counts as none."""
        in_brackets = text.startswith("(") and text.endswith(")")
        readings, signs = _parse(f"-{text[1:-1]}" if in_brackets else text)
        if readings and set(signs) <= {"-", "PCS", "UNITS"}:
            count = self._choose(readings, text, "stock", "." if "," in text else "")
            if is_measured or count == count.to_integral_value():
                return 0 if "-" in signs else min(int(count), MAX_STOCK)
        raise InvalidInput(f'The stock "{text[:40]}" is not a whole number.')

    def percent(self, text: str) -> Decimal:
        readings, signs = _parse(text)
        if readings and set(signs) <= {"%"}:
            percent = self._choose(readings, text, "discount", ".")
            # A workbook holds 20% as 0.2.
            if percent == 0 or (0 if signs else 1) <= percent < 100:
                return percent
        raise InvalidInput(f'The discount "{text[:40]}" is not a percentage such as 20 or 20%.')

    def grams(self, text: str, unit: str) -> int:
        readings, signs = _parse(text)
        if readings and not signs and not any(readings.values()):
            return 0
        factor = _GRAMS.get((" ".join(signs) or unit).lower())
        if not readings or factor is None:
            raise InvalidInput(
                f'The weight "{text[:40]}" needs a number and a unit. '
                "Put g, kg, oz or lb in the cell or in its heading."
            )
        weight = self._choose(readings, text, "weight", "." if "." in text else "") * factor
        if weight > MAX_GRAMS:
            raise InvalidInput(f'The weight "{text}" is too large.')
        return round_half_up(weight)

    def _choose(self, readings: dict[str, Decimal], text: str, name: str, sure: str) -> Decimal:
        first, *other = readings.values()
        if not other or other[0] == first:
            return first
        marks = self._marks or set(sure)
        if len(marks) != 1:
            raise _ambiguous(readings, text, name)
        return readings[min(marks)]


def _ambiguous(readings: dict[str, Decimal], text: str, name: str) -> InvalidInput:
    low, high = sorted(readings.values())
    return InvalidInput(
        f'The {name} "{text}" could mean {low.normalize():f} or {high}. '
        "Write it without a thousands separator, and not with exactly three decimals."
    )


def is_money(text: str) -> bool:
    readings, signs = _parse(text)
    return (
        bool(readings and signs)
        and all(len(s) > 2 or not s.isalpha() for s in signs)
        and all(map(currencies_for, signs))
    )


def currencies_for(sign: str) -> frozenset[str]:
    if sign in _SYMBOLS:
        return frozenset(_SYMBOLS[sign].split())
    return frozenset([sign] if len(sign) == 3 and is_currency(sign) else [])


@lru_cache(maxsize=16384)
def _parse(text: str) -> tuple[dict[str, Decimal], tuple[str, ...]]:
    """The value under each decimal mark that fits, and the signs around the digits."""
    found = _AMOUNT.fullmatch(text.translate(_HALF_WIDTH).removeprefix("'"))
    if not found:
        return {}, ()
    before, digits, after = found.groups()
    if digits[0] == "." and before.upper() in ("RS", "RP", "KR", "FR"):  # As in "Rs.500".
        digits = digits[1:]
    readings = {}
    for mark, shape in _SHAPES.items():
        if parts := shape.fullmatch(digits):
            whole = "".join(filter(str.isdigit, parts[1]))
            readings[mark] = Decimal(f"{whole or 0}.{parts[2]}" if parts[2] else whole)
    after = re.sub("^[.,][-–]+", "", after)  # "12,-" is a round twelve.
    around = f"{before} {after}".upper().replace("−", "-").replace("-", " - ")
    return readings, tuple(sign for part in around.split() if (sign := part.rstrip(".")))
