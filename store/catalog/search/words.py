"""Turn text into comparable words, the same way for what is indexed and what is asked."""

import re
import unicodedata
from functools import lru_cache

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# To `\w`, the vowel signs of Hindi and its relatives are not letters.
_VOWEL_SIGNS = "".join(
    sign for sign in map(chr, range(0x0900, 0x10A0)) if unicodedata.category(sign)[0] == "M"
)
_NUMBER = r"\d{1,2}/\d{1,2}(?!\d)|\d{1,40}(?:\.\d{1,9})?"
_WORD = re.compile(
    rf"(?:[^\W\d_{_UNSPACED}]|[{_VOWEL_SIGNS}]){{1,40}}|{_NUMBER}|(?=\w)[{_UNSPACED}]"
)
_ASCII_WORD = re.compile(rf"[a-z]{{1,40}}|{_NUMBER}", re.ASCII)
# Hebrew and Arabic are typed without their vowel points.
_POINTS = re.compile("[\u05b0-\u05bd\u05c1\u05c2\u064b-\u0652]")
_HYPHENATED = re.compile(r"\b([a-z]{1,20})-([a-z]{1,20})\b")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_SIGNS = re.compile("[\u0300-\u036f’]")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "\u0131": "i"})

_SOFT_ENDING = re.compile(r"(?<=..)(?:(ss|us|x|z|ch|sh|o)es?|(?<![su])s)$")
IRREGULAR = {
    "children": "child",
    "feet": "foot",
    "halves": "half",
    "knives": "knife",
    "leaves": "leaf",
    "lenses": "lens",
    "loaves": "loaf",
    "men": "man",
    "mens": "man",
    "menus": "menu",
    "mice": "mouse",
    "scarves": "scarf",
    "shelves": "shelf",
    "teeth": "tooth",
    "women": "woman",
    "womens": "woman",
}


def fold(text: str) -> str:
    """Lower case, without accents or apostrophes."""
    if not text.isascii():
        # Decomposed, a trademark sign would become letters stuck to its word.
        text = unicodedata.normalize("NFKD", text.replace("™", " ")).casefold()
        text = unicodedata.normalize("NFC", _SIGNS.sub("", text).translate(_LETTERS))
    return text.lower().replace("'", "")


def words(text: str) -> list[str]:
    """Numbers are words of their own, so "50mm" and "50 mm" agree."""
    folded = fold(text)
    if folded.isascii():
        return _ASCII_WORD.findall(folded)
    # Stemmers need the Cyrillic short i, which folding would make a plain one.
    if "й" in text.lower():
        folded = "й".join(map(fold, text.lower().split("й")))
    return _WORD.findall(_POINTS.sub("", folded).replace("\u2044", "/"))


def closed_compounds(text: str) -> list[str]:
    """The hyphenated words, as people also type them: "tshirt" for "T-shirt"."""
    return [a + b for a, b in _HYPHENATED.findall(fold(text))] if "-" in text else []


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """One form for an English singular and its plural. It need not be a real word.

    For reading labels, where Snowball is too bold: it would take "flavouring" for "flavour".
    """
    word = IRREGULAR.get(word, word)
    if len(word) > 4 and word.endswith(("ies", "ie")):
        return word[: word.rindex("i")] + "y"
    return _SOFT_ENDING.sub(r"\1", word)


def stems(text: str) -> list[str]:
    return [stem(word) for word in words(text)]


def code(text: str) -> str:
    """A SKU or barcode without punctuation, or the zeros that turn a UPC into an EAN."""
    return _NOT_ALPHANUMERIC.sub("", fold(text)).lstrip("0")[:60]
