"""Put products, and the variants within one, in the order a shopper expects."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from store.catalog.model import Product, Search, Variant
from store.catalog.search.candidates import Candidate, price_range
from store.catalog.search.query import FILLER, Concept
from store.catalog.search.words import code, stem, stems

IN_TITLE, IN_LABELS, ELSEWHERE = 3, 2, 1
RIGHT_KIND = 3

_FILLER_STEMS = frozenset(map(stem, FILLER))


def rank(
    candidates: Iterable[Candidate], concepts: Sequence[Concept], typed: Sequence[str]
) -> list[Candidate]:
    """A product asked for by its full name leads, even sold out, so the shopper learns that.

    Then come matches on what a product is, then those that rest on its description. Each group
    has what is in stock first.
    """
    asked = set(map(stem, typed)).union(*(p for concept in concepts for p in concept.phrases))

    def order(candidate: Candidate) -> tuple[bool, bool, bool, float, int]:
        title, labels = set(candidate.title_stems.split()), set(candidate.label_stems.split())
        places = [
            IN_TITLE if concept.is_in(title) else IN_LABELS if concept.is_in(labels) else ELSEWHERE
            for concept in concepts
        ]
        # In English the last word names the thing wanted: "bike locks" are not bikes.
        right_kind = concepts[-1].is_in(set(candidate.kind_stems.split()))
        named = len(places) > 1 and min(places) == IN_TITLE and title - asked <= _FILLER_STEMS
        incidental = ELSEWHERE in places and not right_kind
        score = sum(places) + RIGHT_KIND * right_kind + len(title & asked) / (len(title) or 1)
        return not named, incidental, not candidate.in_stock, -score, candidate.number

    return sorted(candidates, key=order if concepts else lambda candidate: not candidate.in_stock)


def best_variant_first(product: Product, search: Search, concepts: Sequence[Concept]) -> Product:
    if len(product.variants) == 1:
        return product
    low, high = price_range(search)
    codes = {code(search.text), *map(code, search.text.split())} - {""}

    def fit(variant: Variant) -> int:
        own_codes = (variant.id, variant.sku, variant.barcode)
        if not concepts and any(code(own) in codes for own in own_codes if own):
            return 1
        present = set(stems(f"{variant.title} {variant.label}")) if concepts else set()
        return sum(concept.is_in(present) for concept in concepts)

    fits = {variant.id: fit(variant) for variant in product.variants}
    first, *others = sorted(
        product.variants, key=lambda v: (not low <= v.price <= high, not v.in_stock, -fits[v.id])
    )
    named = all(fits[first.id] > fits[other.id] for other in others)
    return replace(product, variants=(first, *others), variant_named=named)
