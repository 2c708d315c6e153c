"""What a product's own text says about its ingredients and servings."""

import re

from agent.specialists.foreign_labels import read_label
from agent.specialists.ingredients import FAMILIES, MATERIALS, OTHERS
from agent.specialists.proposal import GoalStatus
from store.catalog.model import Product
from store.catalog.search.words import stem, stems, words

_COVERED = {tuple(stems(name)): set(stems(members)) for name, members in FAMILIES.items()}
_KINDS = {tuple(stems(name)): set(stems(kinds)) for name, kinds in MATERIALS.items()}
_KNOWN = set(stems(OTHERS)).union(*_COVERED.values())

_INGREDIENTS = re.compile(r"\bingredients\s?:\s*(\w.*)", re.I | re.DOTALL)
_PARTIAL_LIST = re.compile(r"\b(?:key|main|active|star|featured|top) ingredients", re.I)
_NO_LIST = re.compile(r"(?:please|see|refer|check|ask|not|n/a|none|unknown|var[iy]|tb[acd])", re.I)
_DOUBT = r"not\b|n['’]t\b|guarantee"
_WARNING = re.compile(rf"contain|trace|allerg|facility|equipment|factory|{_DOUBT}", re.I)
_FREE_OF = re.compile(r"\b\w+[- ]free\b(?![- ](?:range|from|of)\b)|\bcontains no \w+", re.I)
# "Cocoa butter" is cocoa and "rice flour" is rice.
_LOOKALIKE = re.compile(
    # Only in lower case: a capital may begin the next line of a list whose breaks were lost.
    r"\b(?i:(cocoa|shea|peanut|almond|cashew)) butter\b"
    r"|\b(?i:(almond|cashew|coconut|oat|soya?|rice)) (?:milk|cream)\b"
    r"|\b(?i:(almond|coconut|rice|corn|chickpea)) flour\b"
)
# Never for food, where a needless warning costs less than a missed one.
_NOT_MADE_OF = re.compile(
    r"\b(?:faux|vegan|imitation|instead of|replac(?:es|ing)(?: (?:their|the|standard|usual))*)"
    rf" (?:{'|'.join(' '.join(MATERIALS.values()).split())})\b",
    re.I,
)
_SERVES = re.compile(r"\bserves:? (\d{1,3})\b|\b(\d{1,3}) servings\b", re.I)


def _label(product: Product) -> str:
    """Its description and attributes as one text. A list of ingredients runs to the end."""
    facts, lists = [], []
    for name, text in product.attributes:
        if "ingredients" in name.lower():
            lists.append(f". {name}: {text}")
        elif text.lower() not in ("no", "none", "false") or "free" in name.lower():
            # "Gluten free: no" is a warning, which must not read as "gluten free".
            is_denied = text.lower() in ("no", "false")
            fact = (
                f"Contains {name.lower().replace('free', '')}" if is_denied else f"{name}: {text}"
            )
            facts.append(f"{fact.replace('.', ',')}. ")
    return "".join([*facts, product.description, *lists])


def lists_ingredients(product: Product) -> bool:
    from store.importing.values import MAX_DESCRIPTION  # Start-up does not need the importer.

    listed = _INGREDIENTS.search(_label(product))
    is_whole = len(_label(product)) < MAX_DESCRIPTION
    is_whole = is_whole and not _PARTIAL_LIST.search(_label(product))
    return bool(listed and is_whole and not _NO_LIST.match(listed[1]))


def is_food(name: str) -> bool:
    return tuple(stems(name)) in _COVERED or _KNOWN.issuperset(stems(name))


def traces_of(product: Product, excluded: str, language: str = "en") -> list[str]:
    """The product's own words for what is excluded, such as "cashews" for "tree nuts"."""
    variant, name = product.variants[0], tuple(stems(excluded))
    family = _COVERED.get(name) or _KINDS.get(name)
    text = ". ".join([variant.title, _label(product), *variant.tags])
    if foreign := read_label(text, language):
        rest, named = foreign
        own = [word for key, its in named.items() if stem(key) in (family or name) for word in its]
        if own:
            return list(dict.fromkeys(own))
        declared = _mentions(rest.split("."))  # Many words, such as gluten, are the English ones.
    else:
        declared = _declared(product)
    found = (family or set(name)) & declared
    if not (family or declared.issuperset(name)):
        return []
    own = words(text) if found else []
    spelled = {part: word for word in own for part in stems(word) if part in found}
    return list(spelled.values()) or sorted(found)


def _declared(product: Product) -> set[str]:
    variant, listed = product.variants[0], _INGREDIENTS.search(_label(product))
    sentences = _label(product).split(".")
    warnings = filter(_WARNING.search, [*sentences, *variant.tags])
    return _mentions([variant.title, *(listed[1].split(".") if listed else sentences), *warnings])


def is_free_of(product: Product, excluded: str, language: str = "en") -> GoalStatus:
    """Only a list of known ingredients can clear a product, and only of a known family."""
    if traces_of(product, excluded, language):
        return "unmet"
    listed, name = _INGREDIENTS.search(_label(product)), tuple(stems(excluded))
    family = _COVERED.get(name)
    # With no nuts of any kind, there are no cashews. A mention in passing leaves doubt.
    families = [family] if family else [kin for kin in _COVERED.values() if " ".join(name) in kin]
    mentioned = _declared(product) | _mentions(_label(product).split("."))
    is_clear = any(kin.isdisjoint(mentioned) for kin in families)
    is_read = listed and lists_ingredients(product) and _is_understood(listed[1])
    return "met" if is_clear and is_read else "unknown"


def _is_understood(listed: str) -> bool:
    """A word that is not known here could be "pollock" or "noisettes"."""
    first, *later = re.split(r"\.(?!\d)", listed)
    # A later part with a heading of its own, such as "Filling:", is more of the list.
    named = stems(" ".join([first, *(part.partition(":")[2] for part in later)]))
    return all(word in _KNOWN or word[0].isdigit() for word in named)


def _mentions(sentences: list[str]) -> set[str]:
    """Stems, without those that are only denied: "nut-free" names no nut; "not nut-free" does."""
    kept = (text if re.search(_DOUBT, text, re.I) else _FREE_OF.sub("", text) for text in sentences)
    return set(stems(_LOOKALIKE.sub(r"\1\2\3", _NOT_MADE_OF.sub("", " | ".join(kept)))))


def servings(product: Product) -> int | None:
    found = _SERVES.search(_label(product))
    return int(found[1] or found[2]) if found else None
