"""Finding amounts of money in text, as people and models write them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from babel.numbers import list_currencies

from agent.replies.proof.number_words import IN_WORDS, WORD, value_of
from store.money import decimals, format_money

_FIGURES = r"(?:\d{1,3}(?:[ ,.']\d{3}){1,4}(?!\d)|\d{1,15})(?:[.,]\d{1,3})?|(?<![\w.])\.\d\d"
_NUMBER = rf"(?<!\d)(?:{_FIGURES})|{IN_WORDS}"

_SIGN = r"[$£¥\u20a0-\u20bf฿]"
_NAMES = (
    r"(?:US[ -])?(?:d[oó]ll?ar(?:e?s|i)?|bucks?|euros?|quid|pounds?(?! of| bag)|yen|yuan|rupees?"
    r"|pesos?|reais|francs?|franken|kr(?:on[eo]r?)?|z[lł](?:oty)?|kč|dinars?|dirhams?"
    r"|pfund sterling|livres? sterling|libras? esterlinas?)\b"
    r"|円|元|ドル|美元|원|달러|рубл|доллар|دولار|डॉलर"
)
_CENTS = r"(?:cents?|pence|centavos?|centimes?|c[eé]ntimos?|rappen)\b|¢"
_UNITS = (
    r" ?(?:%|[a-z]?[glm]\b|oz\b|lbs?\b|inch|lit(?:er|re)|[ap]\.?m\b"
    r"|quart|pint|gallon|cups?\b|ounce|gram|kilo|f(?:ee|oo)?t\b|met(?:er|re)"
    r"|zoll\b|pouces?\b|pulgadas?\b|mètre|metro|litro|stunden?\b|heures?\b|horas?\b"
    r"|sterne?n?\b|étoiles?\b|estrellas?\b"
    r"|h\b|hrs?\b|hours?\b|uhr\b|o'clock|stars?\b|[vw]\b|volt|watt|[gmt]b\b|[x×] ?\d+[.,]\d|[\"″])"
)
_MEASURE = re.compile(
    r"(?:\b(?:(?:version|firmware|release|rating)(?: is|:)?|size|model|measures|rated|v\.?) "
    r"|\b\d\d(?:[.,]\d+)? ?[x×] ?|[.,]\d+ ?[x×] ?|\+)$",
    re.I,
)
_CLOCK = re.compile(r"(?:[01]?\d|2[0-4])\.[0-5]\d")
_ABOUT_TIME = re.compile(
    r"\b(?:open(?:s|ing)?|clos(?:es?|ing)|hours|until|till|arriv\w+|cut-?off|uhr|\w*öffne\w+"
    r"|ouvr\w+|ouvert\w*|abr(?:e|imos)|(?:mon|tues|wednes|thurs|fri|satur|sun|week)days?"
    r"|(?:order|deliver|collect|dispatch|pick|ready)[\w ]{0,12} (?:by|before|after|between))\b",
    re.I,
)
_ABOUT_MONEY = re.compile(
    r"\b(?:costs?|pric\w+|total|pay|charge\w*|fees?|each|only|just|sale|off|for"
    r"|koste[nt]|\w*preis|\w*summe|nur|für|coûte(?:nt)?|prix|frais|seulement|pour"
    r"|cuestan?|precio|solo)\b",
    re.I,
)
_CLAUSE_END = re.compile(r"[.!?;]\s|[\n|]")
_LIMIT = (
    r"under|below|over|above|than|up to|most|max(?:imum)?|budget(?: is| of)?|about|around"
    r"|unter|über|bis(?: zu)?|höchstens|maximal|(?:moins|plus|menos|más) de|jusqu['’]à|environ"
    r"|hasta|máximo|(?:budget|presupuesto) (?:von|de)"
)


@dataclass(frozen=True, slots=True)
class Amount:
    value: Decimal  # In major units.
    sign: str = ""


@cache
def _amount_pattern() -> re.Pattern[str]:
    codes = [*sorted(list_currencies()), "F?CFA", "CFPF"]
    code = rf"(?<![a-z])(?:(?-i:{'|'.join(codes)})|usd|eur|gbp)(?![a-z])"
    amount = (
        rf"(?:(?P<before>{_SIGN})|{code}|\b(?:rs|kr)\.?)[\s*_]{{0,3}}(?P<led>{_NUMBER})"
        rf"|(?P<trailed>{_NUMBER})(?:[.,][-–—]{{1,2}})?[\s*_-]{{0,3}}"
        rf"(?:(?-i:[A-Z]{{1,3}}(?=\$))?(?P<after>{_SIGN})(?!\d)|{code}|{_NAMES}|(?P<cents>{_CENTS}))"
        rf"|(?<![\w.,-])(?P<bare>\d[\d,]{{0,15}}[.,]\d\d|\d{{1,3}}(?:\.\d{{3}}){{1,4}},\d\d)"
        rf"(?![.,]?\d|{_UNITS})"
    )
    return re.compile(amount, re.I)


def amounts(text: str) -> Iterator[Amount]:
    """Numbers beside a currency's sign, code or name, and bare ones written like 4.99."""
    if could_begin_amount(text) is None:
        return
    for found in _amount_pattern().finditer(unicodedata.normalize("NFKC", text)):
        if found["bare"] and _is_time_or_measure(found):
            continue
        value = _value(found["led"] or found["trailed"] or found["bare"])
        sign = found["before"] or found["after"] or ""
        yield Amount(value / 100 if found["cents"] else value, sign)


def _is_time_or_measure(found: re.Match[str]) -> bool:
    """Only the words around it tell "opens at 9.30" from "costs 9.30"."""
    start, end = found.span()
    before = _CLAUSE_END.split(found.string[max(0, start - 60) : start])[-1]
    after = _CLAUSE_END.split(found.string[end : end + 30])[0]
    if _ABOUT_MONEY.search(" ".join([*before.split()[-3:], *after.split()[:1]])):
        return False
    is_time = _CLOCK.fullmatch(found[0]) and _ABOUT_TIME.search(f"{before} {after}")
    return bool(is_time or _MEASURE.search(before))


def could_begin_amount(text: str) -> int | None:
    """Where the first figure, number word or currency sign is."""
    found = re.search(rf"\d|{_SIGN}|\b{WORD}", text, re.I)
    return found.start() if found else None


def limits(text: str) -> set[Decimal]:
    """Amounts that a shopper gives with no currency, as in "under 40"."""
    pattern = (
        rf"\b(?:{_LIMIT}) ({_NUMBER})|between ({_NUMBER}) and ({_NUMBER})"
        rf"|({_NUMBER}) (?:to spend|(?:in )?total\b|max\b|tops\b|at most|or less)"
    )
    return {
        _value(number) for found in re.findall(pattern, text, re.I) for number in found if number
    }


def numbers(text: str) -> set[Decimal]:
    return set(map(_value, re.findall(_NUMBER, unicodedata.normalize("NFKC", text), re.I)))


def _value(number: str) -> Decimal:
    if not number[0].isalpha():
        # Three digits after the last mark are thousands, unless a zero or another mark leads.
        marks = re.findall(r"\D", number)
        *groups, last = re.split(r"\D", number)
        is_fraction = marks and (len(last) != 3 or len(set(marks)) > 1 or groups == ["0"])
        return Decimal("".join(groups) + ("." if is_fraction else "") + last)
    return Decimal(value_of(number))


def in_local_format(text: str, currency: str, language: str) -> str:
    """The model reads amounts in English, and copies them so into a sentence in any language."""
    sign, places = re.sub(r"[\d.,]", "", format_money(0, currency)), decimals(currency)
    fraction = rf"\.\d{{{places}}}" if places else ""
    written = rf"(?<!\w){re.escape(sign)}(\d{{1,3}}(?:,\d{{3}}){{0,3}}{fraction})(?![.,]?\d)"

    def local(found: re.Match[str]) -> str:
        return format_money(int(re.sub(r"\D", "", found[1])), currency, language)

    return re.sub(written, local, text)
