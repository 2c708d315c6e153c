"""The terms under which a product is indexed. A prefix says where a word was found."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

from store.catalog.search.language import Language
from store.catalog.search.words import closed_compounds

# Raise this with any change to the terms, and stored catalogs are indexed again.
VERSION = 1

ANYWHERE = ""
TITLE = "t_"
LABEL = "l_"  # The title, brand, categories, tags or options.
CATEGORY = "c_"
KIND = "k_"  # What a title or category says that the thing is.
OPTION = "o_"  # In an option of a product that has several variants.
# Numbers, with a term for each binary digit that is set.
BREVITY = "b_"
LOWEST_PRICE = "p_"  # Whether or not a sale is on.
HIGHEST_PRICE = "q_"

EVERYTHING = "_all"
MAY_BE_REDUCED = "_sale"

LONG_TITLE = 15
MAX_LABELS = 20_000

_YES = ("yes", "y", "true", "x", "ja", "oui")
_PAUSE = re.compile(r" [-\u2013\u2014|] |, ")
_ASIDE = re.compile(r"\([^()]*\)")
_CATEGORY_NAMES = re.compile("[&,/]| and | und | et | y ")
_EXTRA_SIZE = re.compile(r"\b(?:(x+)|extra)[- ]?(s(?=mall)|l(?=arge))\w+", re.IGNORECASE)


class VariantText(Protocol):
    """Named after the columns of the variants table."""

    @property
    def title(self) -> str: ...
    @property
    def options(self) -> str: ...
    @property
    def price(self) -> int: ...
    @property
    def sale_price(self) -> int | None: ...
    @property
    def list_price(self) -> int | None: ...


class ProductText(NamedTuple):
    title: str
    brand: str | None
    categories: Sequence[str]
    tags: Sequence[str]
    description: str
    variants: Sequence[VariantText]


def searched_text(description: str, attributes: Iterable[tuple[str, str]]) -> str:
    """Attributes are found by their values, and one that says yes, as in "Vegan", by its name."""
    found = (name if text.lower() in _YES else text for name, text in attributes)
    return " ".join([description, *found])


def product_words(product: ProductText, language: Language) -> dict[str, Collection[str]]:
    """By prefix. A term is a prefix and the stem of one of its words."""
    title, variants = product.title, product.variants
    chosen = [_options(variant.options, language) for variant in variants]
    options = {word for _, own in chosen for word in own}
    titles = {v.title.removesuffix(suffix) for v, (suffix, _) in zip(variants, chosen, strict=True)}
    labels = " ".join([product.brand or "", *product.tags, *titles - {title}])[:MAX_LABELS]
    filed, filed_as = _categories(tuple(product.categories), language)
    title_words = language.words(title)
    if len(parts := _PAUSE.split(_ASIDE.sub("", title))) > 1 or "(" in title:
        kinds = _heads(parts[:2], language) | filed_as
    else:
        kinds = filed_as.union(
            filter(None, [language.head(title_words, language.filler_in(title))])
        )
    named = {*title_words, *closed_compounds(title)}
    labelled = named.union(language.words(labels), closed_compounds(labels), filed, options, kinds)
    prices = [p for v in variants for p in (v.price, v.sale_price) if p is not None]
    is_reduced = any(v.sale_price is not None or v.list_price for v in variants)
    return {
        ANYWHERE: labelled.union(language.words(product.description)),
        TITLE: named,
        LABEL: labelled,
        CATEGORY: filed,
        KIND: kinds,
        OPTION: options if len(variants) > 1 else (),
        BREVITY: _digits(max(LONG_TITLE - len(set(title_words) - language.filler), 0)),
        LOWEST_PRICE: _digits(min(prices)),
        HIGHEST_PRICE: _digits(max(prices)),
        EVERYTHING: [""],
        MAY_BE_REDUCED: [""] if is_reduced else (),
    }


@lru_cache(maxsize=4096)
def option_words(value: str, language: Language) -> list[str]:
    """With "X-Small" as "XS", so that it is not taken for Small."""
    short = _EXTRA_SIZE.sub(lambda size: (size[1] or "x") + size[2], value)
    return language.words(short) + closed_compounds(short)


@lru_cache(maxsize=4096)
def _options(stored: str, language: Language) -> tuple[str, list[str]]:
    """What the options add to a variant's title, and their words."""
    label = " / ".join(line.partition("\t")[2] for line in stored.splitlines())
    return f" ({label})", option_words(label, language)


@lru_cache(maxsize=4096)
def _categories(paths: tuple[str, ...], language: Language) -> tuple[set[str], set[str]]:
    """Their words, and the kinds of thing that they name."""
    text = " ".join(paths)
    leaves = (path.rpartition(">")[2] for path in paths)
    names = (name for leaf in leaves for name in _CATEGORY_NAMES.split(leaf))
    return {*language.words(text), *closed_compounds(text)}, _heads(names, language)


def _heads(names: Iterable[str], language: Language) -> set[str]:
    heads = (language.head(language.words(name), language.filler_in(name)) for name in names)
    return {head for head in heads if head}


@lru_cache(maxsize=4096)
def _digits(number: int) -> list[str]:
    return [str(place) for place in range(number.bit_length()) if number >> place & 1]
