"""German, French and Spanish words for what a shopper rules out. The lists are model-made.

They can show that a product has something, never that it is free of it.
"""

import re
from collections.abc import Iterator
from functools import cache

from store.catalog.search.words import fold

# By a word of `ingredients.py` that stands for them. Patterns, without accents. A German one may
# be any part of a compound, and the others may be plural.
_WORDS = {
    "de": {
        "nut": r"(?<!ge)(?<!hasel)(?<!wal)nuss|schalenfr",
        "peanut": "erdnuss",
        "almond": "mandel|marzipan",
        "hazelnut": "haselnuss",
        "walnut": "walnuss",
        "cashew": "cashew|pistazie|macadamia|pekan|pinienkern|marone|nougat|nugat|krokant|pesto",
        "milk": "milch|butter|sahne|rahm(?!en)|kase|quark|joghurt|molke|la[ck]tose|schmand",
        "wheat": "weizen|gerste|roggen|dinkel|hafer|malz|mehl|griess|gluten|semmelbrosel",
        "egg": r"\bei(?:gelb|klar|pulver|weiss)?\b|\beier|huhnerei|vollei|trockenei",
        "soy": "soja",
        "sesame": "sesam",
        "fish": r"(?<!i)fisch|(?<!f)lachs|sardelle|hering|forelle|kabeljau|makrele",
        "shellfish": "garnele|krabbe|krebs|muschel|hummer|weichtier|auster",
        "pork": "schwein|speck|schinken|schmalz|wurst",
        "meat": r"fleisch|\brind(?!e\b)|huhn\b|hahnchen|geflugel|\bpute|\blamm|\bkalb",
        "honey": "honig|bienenwachs",
        "leather": "leder|nubuk",
        "wool": r"woll(?!en\b|te|\b)|kaschmir|merino",
    },
    "fr": {
        "nut": "noix|fruits? a coque",
        "peanut": "arachide|cacahuete|cacahouete",
        "almond": "amande|massepain",
        "hazelnut": "noisette",
        "cashew": "cajou|pistache|pecan|pignon|chataigne",
        "milk": "lait|laitier|laitiere|beurre|creme|fromage|yaourt|lactoserum|babeurre|caseine",
        "wheat": "ble|froment|orge|seigle|epeautre|avoine|farine|semoule|chapelure",
        "egg": "oeuf",
        "soy": "soja",
        "fish": "poisson|anchois|thon|saumon|cabillaud|morue|truite|maquereau|hareng",
        "shellfish": "crustace|mollusque|crevette|crabe|homard|moule|huitre|calamar",
        "pork": "porc|jambon|lardon|saindoux|saucisse|saucisson",
        "meat": "viande|boeuf|poulet|volaille|canard|agneau|dinde|veau",
        "honey": "miel|cire d abeille",
        "leather": "cuir|daim",
        "wool": "laine|cachemire|merinos",
    },
    "es": {
        "nut": "nuez|nueces|frutos? secos?|frutos? de cascara",
        "peanut": "cacahuete|cacahuate|mani",
        "almond": "almendra|mazapan|turron",
        "hazelnut": "avellana",
        "cashew": "anacardo|pistacho|pacana|pinon|castana",
        "milk": "leche|lacteo|mantequilla|nata|crema|queso|yogur|suero|lactosa|caseina",
        "wheat": "trigo|cebada|centeno|espelta|avena|malta|harina|semola|pan rallado",
        "egg": "huevo|yema|mayonesa",
        "soy": "soja",
        "sesame": "sesamo|ajonjoli",
        "fish": "pescado|anchoa|atun|bacalao|merluza|sardina|trucha|caballa",
        "shellfish": "marisco|crustaceo|molusco|gamba|camaron|langostino|cangrejo|mejillon|almeja",
        "pork": "cerdo|jamon|tocino|panceta|manteca|gelatina|salchicha",
        "meat": "carne|ternera|vacuno|pollo|pavo|pato|cordero",
        "honey": "miel|cera de abeja",
        "leather": "cuero|de piel|gamuza",
        "wool": "lana|cachemira?",
    },
}
# What only looks like one of those. The group is what it is made of instead.
_LOOKALIKES = {
    "de": r"(?:kokos|muskat)nuss|buchweizen(?:mehl)?|baumwoll|kunstleder|fruchtfleisch|milchsaure"
    r"|(kakao|shea|erdnuss|mandel|kokos|hafer|soja|reis|mais)(?:butter|milch|mehl)",
    "fr": r"noix de (?:coco|muscade)|(?:simili|faux)[- ]cuir|ble noir"
    r"|(?:beurre|lait|creme|farine) de? (cacao|karite|cacahuete|amande|coco|avoine|soja|riz|mais)",
    "es": r"nuez moscada|trigo sarraceno|(?:cuero|piel) (?:sintetic|vegan)[oa]"
    r"|(?:mante\w+|leche|crema|harina) de (cacao|cacahuete|almendra|coco|avena|soja|arroz|maiz)",
}
_DENIED = re.compile(
    r"\b\w+-?frei(?:e[mnrs]?)?\b|\b(?:ohne|sans|sin) (?:fruits a |frutos (?:de )?)?\w+"
)
_DOUBT = re.compile(r"\b(?:nicht|kein\w*|pas|non?|garanti\w*)\b")


def read_label(text: str, language: str) -> tuple[str, dict[str, list[str]]] | None:
    """The text without what it only denies, and its own words by the English one for them."""
    if language not in _WORDS:
        return None
    parts = (part if _DOUBT.search(part) else _DENIED.sub("", part) for part in _sentences(text))
    kept = re.sub(_LOOKALIKES[language], r" \1", ". ".join(parts))
    spelled = {fold(word): word for word in re.findall(r"\w+", text)}
    found = {name: pattern.findall(kept) for name, pattern in _patterns(language).items()}
    return kept, {name: [spelled.get(word, word) for word in own] for name, own in found.items()}


def _sentences(text: str) -> Iterator[str]:
    # Folding drops an apostrophe, which would hide the almonds in "pâte d'amande".
    return map(fold, re.sub("['’]", " ", text).split("."))


@cache
def _patterns(language: str) -> dict[str, re.Pattern[str]]:
    shape = r"\b\w{{0,40}}?(?:{})\w*" if language == "de" else r"\b(?:{})(?:e?s|x)?\b"
    return {name: re.compile(shape.format(words)) for name, words in _WORDS[language].items()}
