"""The terms under which a product is indexed. A prefix says where a word was found."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from zlib import crc32

from store.catalog.search.query import FILLER
from store.catalog.search.words import closed_compounds, code, stem, stems, words

TITLE = "t_"
LABEL = "l_"  # The title, brand, categories, tags or options.
CATEGORY = "c_"
KIND = "k_"  # The last word of a title or category says what a thing is.


@dataclass(frozen=True, slots=True)
class ProductTerms:
    title_stems: str
    label_stems: str
    kind_stems: str
    terms: str
    words: set[str]  # For the speller.


def product_terms(
    title: str, categories: Sequence[str], labels: str, description: str, codes: Iterable[str]
) -> ProductTerms:
    title_words = words(title)
    category_text = " ".join(categories)
    label_text = f"{title} {category_text} {labels}"
    compounds = closed_compounds(title)
    label_words = {*words(label_text), *closed_compounds(label_text)}
    all_words = label_words.union(words(description))
    title_stems = [stem(word) for word in compounds + title_words]
    label_stems = set(map(stem, label_words))
    leaves = (path.rpartition(">")[2] for path in categories)
    names = (name for leaf in leaves for name in re.split("[&,/]| and ", leaf))
    kinds = {*title_stems[-1:], *(kind for name in names for kind in stems(name)[-1:])}
    terms = {
        whole_title_term(title_words),
        *map(stem, all_words),
        *(TITLE + part for part in title_stems),
        *(LABEL + part for part in label_stems),
        *(CATEGORY + part for part in stems(category_text)),
        *(KIND + part for part in kinds),
        *code_terms(codes),
    }
    return ProductTerms(
        " ".join(title_stems), " ".join(label_stems), " ".join(kinds), " ".join(terms), all_words
    )


def whole_title_term(title_words: Sequence[str]) -> str:
    """The same for a title and for a query that has just its words, in any order."""
    telling = [word for word in title_words if word not in FILLER] or title_words
    return f"w_{crc32(' '.join(sorted(set(map(stem, telling)))).encode()):x}"


def code_terms(codes: Iterable[str]) -> list[str]:
    return [f"s_{plain}" for plain in dict.fromkeys(map(code, codes)) if plain]
