"""What a heading says, and whether a column that no format knows is safe to pass over."""

import json
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from store.catalog.search.words import fold
from store.errors import InvalidInput
from store.importing import values
from store.importing.numbers import currencies_for, is_money

# What `[columns]` may say of a column, besides another heading.
IGNORE, ATTRIBUTE, OPTION = "ignore", "attribute", "option"

_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_SYMBOL = re.compile(r"((?:\b[A-Z]{1,2})?[$€£¥₹])")
_DECORATION = re.compile(r"^g:|[\W_]+")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_\d]+")
# What a price's heading may say besides its currency without changing what the figure means.
_HARMLESS = re.compile(
    r"(?:\d[\d.,]* ?% ?)?\b(?:vat|gst|tax|mwst)\b(?: \d[\d.,]* ?%)?|\b(?:in|inc|incl|inkl|including"
    r"|included|ex|excl|excluding|with|net|gross|retail|required|optional|each|ea|per|unit|item"
    r"|piece|pcs?)\b",
    re.I,
)
_SPELLED_OUT = {"EURO": "EUR", "DOLLAR": "$", "POUND": "£", "YEN": "JPY"}

# The merchant's own business, which changes no sale and is not for shoppers.
_PRIVATE = re.compile(
    r"(?<!shipping )(?<!delivery )\bcosts?\b|\b(?:wholesale|trade|purchase|buy(?:ing)?|margin"
    r"|markup|profit|supplier|internal|private|notes?|comments?|remarks?|bin|shelf$|location$"
    r"|warehouse$|reorder|low stock|seo|created|creation|updated|modified|sort|cogs|commission)\b"
    r"|^meta (?:title|keywords|description)$"
)
# What a column could change, the words that show it, and the likeliest meaning. First match wins.
_DOUBTS = [
    (subject, re.compile(words), meaning)
    for subject, words, meaning in (
        (
            "who may buy",
            r"\bage (?:limit|check|restr|verif)|\bmin\w* age|\bage$|restrict|adult",
            "minimum age",
        ),
        (
            "how many may be bought",
            r"\bmax\w* (?:q|order|per)|\blimit\b|individual",
            "most per order",
        ),
        ("how many may be bought", r"\bmin\w* (?:q|order)|\bmoq\b|increment|multiple", ""),
        ("which variant is sold", r"\bvariant id\b", ""),
        ("the price", r"^price\b", "price"),
        ("the currency", r"currenc|w[aä]hrung|devise|moneda|valuta", "currency"),
        ("the price", r"(?:discount|sale|special|promo|offer).* (?:from|start)", "sale starts"),
        ("the price", r"(?:discount|sale|special|promo|offer).* (?:to|end|until)", "sale ends"),
        ("the price", r"discount amount|amount off", "discount amount"),
        (
            "the price",
            r"discount|percent|\boff\b|rabatt|remise|descuento|sconto",
            "discount percent",
        ),
        ("the price", r"^on sale$", "sale is on"),
        (
            "the price",
            r"\b(?:sale|special|promo\w*|offer|deal|clearance|reduced|now)\b|angebot",
            "sale price",
        ),
        ("the price", r"\b(?:was|mrp|retail|original|compare|strike\w*)\b", "compare at price"),
        (
            "the price",
            r"price|preis|prix|preci?o|prezzo|prijs|\b(?:fee|cost|amount|rate)\b|charge|deposit"
            r"|pfand|ecotax",
            "",
        ),
        ("the price", r"subscri|recurring|instal+ment|gift ?card|voucher", ""),
        ("the tax", r"\b(?:tax|vat|gst|mwst|tva|iva|btw)|steuer", "tax class"),
        ("the unit", r"\b(?:unit[sy]?|uom|per|einheit|unite|unidad|sold by|measure)\b", "unit"),
        (
            "the stock",
            r"stock|invent|quantit|\b(?:qty|count|left|remaining|on hand)\b|bestand|lager|menge"
            r"|cantidad|existenc|voorraad",
            "stock",
        ),
        (
            "what is on sale",
            r"availab|\bsold\b|back ?order|pre ?order|purchas|verfugbar|disponib|vorratig",
            "availability",
        ),
        (
            "what is on sale",
            r"visib|publi[sceé]|status|activ|aktiv|enabl|disabl|hid(?:e|den)|draft|archiv"
            r"|discontinu|delet|expir|\b(?:live|online|show|display|listed|state)\b",
            "published",
        ),
        (
            "which variant is sold",
            r"varia[nt]|option|parent|\b(?:sizes?|colou?rs?|pack|choices?|grosse|farbe|taille"
            r"|couleur|talla)\b",
            OPTION,
        ),
        ("which variant is sold", r"^(?:x*[sl]|m|small|medium|large)$", ""),
        ("how it is delivered", r"download|digital|virtual", "download link"),
    )
]
# Apart from the others, since a heading's words leave out its figures.
_AGE_CHECK = re.compile(r"^(?:1[68]|21) ?\+|\b(?:over|ab) ?(?:1[68]|21)s?\b|\bid required", re.I)
_KINDS_OF_ROW = {"variation", "variable", "variant", "configurable"}
_NOT_ON_SALE = {"draft", "hidden", "archived", "inactive", "disabled", "unpublished"}
_PER_UNIT = re.compile(r"(?:per |/)\d* ?(?:k?g|lb|oz|m?l|m|litre|metre|dozen)", re.I)
_FIGURE = re.compile(r"-?[\d.,]{1,9} ?%?")


def heading_key(heading: str) -> str:
    """Headings compare without case, spaces or punctuation."""
    return _DECORATION.sub("", heading.strip().lower())


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    key: str  # "Weight (kg)" has the key "weight"...
    unit: str  # ...and the unit "kg".
    meaning: str = ""  # As `[columns]` gives it. The key is then that of the meaning.

    @classmethod
    def parse(cls, text: str) -> "Heading":
        tidy = unicodedata.normalize("NFKC", text[:200]).strip()
        if found := _BRACKETED.search(tidy) or _SYMBOL.search(tidy):
            name = f"{tidy[: found.start()].rstrip().removesuffix(' in')}{tidy[found.end() :]}"
            return cls(text, heading_key(name), found[1].strip())
        name, _, last = tidy.replace("_", " ").rpartition(" ")
        if name and (currencies_for(last.upper()) or last.lower() in ("g", "kg", "oz", "lb")):
            return cls(text, heading_key(name.removesuffix(" in")), last)
        key = heading_key(tidy)
        return cls(text, key, "g" if key == "grams" else "")

    def mapped(self, columns: Mapping[str, str]) -> "Heading":
        """`columns` is keyed by `spelling`."""
        if not (meaning := columns.get(spelling(self.text))):
            return self
        meant = Heading.parse(meaning)
        return replace(self, key=meant.key, unit=meant.unit or self.unit, meaning=meaning)

    @property
    def name(self) -> str:
        return values.one_line(self.text[:200])

    @property
    def words(self) -> str:
        return fold(" ".join(_WORD_BREAK.sub(" ", self.name).split()))

    @property
    def is_private(self) -> bool:
        return bool(_PRIVATE.search(self.words))


def spelling(heading: str) -> str:
    return unicodedata.normalize("NFKC", values.one_line(heading[:200])).casefold()


@dataclass(frozen=True, slots=True)
class Doubt:
    heading: str
    subject: str  # What the column could change.
    meaning: str = ""  # The likeliest, if there is one.


def doubt_about(heading: Heading, cells: Collection[str], is_foreign: bool) -> Doubt | None:
    """Where headings are in words that we do not know, any figure or flag could matter."""
    name = heading.name
    if not cells or (heading.is_private and not _doubt_in_words(name, cells)):
        return None
    if _AGE_CHECK.search(name):
        return Doubt(name, "who may buy", "minimum age")
    if "allerg" not in heading.words:
        for subject, words, meaning in _DOUBTS:
            if words.search(heading.words):
                return Doubt(name, subject, meaning)
    if any(map(is_money, cells)) or all(len(c) == 3 and currencies_for(c) for c in cells):
        return Doubt(name, "the price")
    is_coded = any(_FIGURE.fullmatch(c) or values.availability(c) is not None for c in cells)
    if is_foreign and is_coded:
        return Doubt(name, "the price or the stock")
    return _doubt_in_words(name, cells)


def _doubt_in_words(name: str, cells: Collection[str]) -> Doubt | None:
    if any(map(values.is_about_stock, cells)):
        return Doubt(name, "what is on sale", "availability")
    if _NOT_ON_SALE.intersection(map(str.lower, cells)):
        return Doubt(name, "what is on sale", "status")
    if any(map(_PER_UNIT.fullmatch, cells)):
        return Doubt(name, "the unit", "unit")
    if _KINDS_OF_ROW.intersection(map(str.lower, cells)):
        return Doubt(name, "which variant is sold")
    return None


class UnclearColumns(InvalidInput):
    """Stops the import, and shows the lines that settle it."""

    def __init__(self, doubts: Collection[Doubt]) -> None:
        lines = [
            f'{toml_key(d.heading)} = "{d.meaning or IGNORE}"  # It could change {d.subject}.'
            for d in doubts
        ]
        super().__init__(
            "Some columns could change what is sold, so nothing was imported. Check these guesses"
            " and add them to shop.toml:\n\n[columns]\n" + "\n".join(lines) + "\n\nIn place of a"
            f' guess, write the heading that the column stands for, "{OPTION}" for a choice,'
            f' "{ATTRIBUTE}" for a fact that shoppers may see, or "{IGNORE}".'
        )


def toml_key(heading: str) -> str:
    return json.dumps(heading, ensure_ascii=False)


def currency_in(prices: Collection[Heading]) -> str:
    """As in "Price (EUR)". Empty if the headings name none."""
    signs = []
    for heading in prices:
        unit = heading.unit
        for word in filter(None, re.split("[ ,;./]", _HARMLESS.sub("", unit).upper())):
            signs.append(_SPELLED_OUT.get(word.removesuffix("S"), word))
            # "Per pound" is a weight.
            if not currencies_for(signs[-1]) or re.search(r"(per |/)pound", unit, re.I):
                raise InvalidInput(
                    f'Prices are headed "{unit}". Give the price of one item, as in 12.50,'
                    ' under a heading such as "Price" or "Price (EUR)". If they already are, add'
                    f' {toml_key(heading.name)} = "price (each)" under [columns] in shop.toml.'
                )
    if signs and not frozenset.intersection(*map(currencies_for, signs)):
        raise InvalidInput(f"The price columns are in {' and '.join(signs)}. Use one currency.")
    return min(signs, key=lambda sign: len(currencies_for(sign)), default="")
