"""The terms under which a product is indexed. A prefix says where a word was found."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

from store.catalog.search.language import Language
from store.catalog.search.words import closed_compounds

# Raise this with any change to the terms, and stored catalogs are indexed again.
VERSION = 1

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


def product_terms(product: ProductText, language: Language) -> tuple[list[str], set[str]]:
    """Returns the terms, and the words for the speller."""
    title, stem = product.title, language.stem
    values = [_option_values(variant.options) for variant in product.variants]
    options = {word for own in values for value in own for word in option_words(value, language)}
    own_titles = {
        variant.title.removesuffix(f" ({' / '.join(own)})")
        for variant, own in zip(product.variants, values, strict=True)
    }
    categories = " ".join(product.categories)
    labels = " ".join([categories, product.brand or "", *product.tags, *own_titles - {title}])
    labels = labels[:MAX_LABELS]
    kinds = _heads(_PAUSE.split(_ASIDE.sub("", title))[:2], language)
    kinds |= _category_kinds(tuple(product.categories), language)
    title_words = language.words(title)
    named = {*title_words, *closed_compounds(title)}
    labelled = named.union(language.words(labels), closed_compounds(labels), options, kinds)
    written = labelled.union(language.words(product.description))
    prices = [p for v in product.variants for p in (v.price, v.sale_price) if p is not None]
    terms = [
        EVERYTHING,
        *map(stem, written),
        *(TITLE + stem(word) for word in named),
        *(LABEL + stem(word) for word in labelled),
        *(CATEGORY + part for part in language.stems(categories)),
        *(KIND + stem(word) for word in kinds),
        *(OPTION + stem(word) for word in options if len(values) > 1),
        *_digits(BREVITY, max(LONG_TITLE - len(set(title_words) - language.filler), 0)),
        *_digits(LOWEST_PRICE, min(prices)),
        *_digits(HIGHEST_PRICE, max(prices)),
    ]
    if any(v.sale_price is not None or v.list_price for v in product.variants):
        terms.append(MAY_BE_REDUCED)
    return terms, written


@lru_cache(maxsize=4096)
def option_words(value: str, language: Language) -> list[str]:
    """With "X-Small" as "XS", so that it is not taken for Small."""
    short = _EXTRA_SIZE.sub(lambda size: (size[1] or "x") + size[2], value)
    return language.words(short) + closed_compounds(short)


def _option_values(stored: str) -> list[str]:
    return [line.partition("\t")[2] for line in stored.splitlines()]


@lru_cache(maxsize=4096)
def _category_kinds(paths: tuple[str, ...], language: Language) -> set[str]:
    leaves = (path.rpartition(">")[2] for path in paths)
    return _heads((name for leaf in leaves for name in _CATEGORY_NAMES.split(leaf)), language)


def _heads(names: Iterable[str], language: Language) -> set[str]:
    heads = (language.head(language.words(name), language.filler_in(name)) for name in names)
    return {head for head in heads if head}


@lru_cache(maxsize=4096)
def _digits(prefix: str, number: int) -> list[str]:
    return [f"{prefix}{place}" for place in range(number.bit_length()) if number >> place & 1]
