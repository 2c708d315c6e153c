"""Whole numbers written out in English, German, French or Spanish."""

import re


def _counting(words: str, start: int, step: int = 1) -> dict[str, int]:
    """A slash separates spellings of one number."""
    return {
        word: start + step * place
        for place, spellings in enumerate(words.split())
        for word in spellings.split("/")
    }


_ENGLISH = _counting(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""",
    0,
) | _counting("twenty thirty forty fifty sixty seventy eighty ninety hundred", 20, 10)
_GERMAN = _counting(
    """ein/einen/einem zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn
    fünfzehn sechzehn siebzehn achtzehn neunzehn""",
    1,
) | _counting(
    "zwanzig dreißig/dreissig vierzig fünfzig sechzig siebzig achtzig neunzig hundert", 20, 10
)
_FRENCH = _counting(
    "un deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize", 1
) | _counting(
    """vingt trente quarante cinquante soixante septante quatre-vingt/quatre-vingts nonante
    cent/cents""",
    20,
    10,
)
_SPANISH = (
    _counting(
        """dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciséis
        diecisiete dieciocho diecinueve veinte veintiún/veintiuno veintidós veintitrés veinticuatro
        veinticinco veintiséis veintisiete veintiocho veintinueve""",
        2,
    )
    | _counting("treinta cuarenta cincuenta sesenta setenta ochenta noventa cien/ciento", 30, 10)
    | _counting(
        """doscientos trescientos cuatrocientos quinientos seiscientos setecientos ochocientos
        novecientos""",
        200,
        100,
    )
)
_THOUSAND = dict.fromkeys(("thousand", "tausend", "mille", "mil"), 1000)
_VALUES = _ENGLISH | _GERMAN | _FRENCH | _SPANISH | _THOUSAND


def _any_of(*words: str) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


# German joins its parts into one word, as in fünfundzwanzig. "Un peso" is usually a weight.
_JOINED = rf"(?:(?>{_any_of(*_GERMAN, 'tausend')})(?:und)?){{1,7}}"
WORD = rf"(?!un peso\b)(?:{_any_of(*_ENGLISH, *_FRENCH, *_SPANISH, *_THOUSAND)}|{_JOINED})\b"
IN_WORDS = rf"\b{WORD}(?:(?:[ -](?:and|et|y))?[ -]{WORD}){{0,6}}"


def value_of(words: str) -> int:
    total = 0
    for word in re.findall(_any_of(*_VALUES, "und"), words.lower()):
        value = _VALUES.get(word, 0)
        if value == 100:
            total += (total % 100 or 1) * 100 - total % 100
        elif value == 1000:
            total = (total or 1) * 1000
        else:
            total += value
    return total
