"""Find products: by code, by their words, by corrected words, then by some of the words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, islice
from threading import Lock

from sqlalchemy import Connection, select

from store.catalog.errors import PageOutOfRange, QueryTooLong, TooManyCategories
from store.catalog.model import Search, SearchPage
from store.catalog.repository import products_by_number, top_categories
from store.catalog.search.candidates import MAX_CATEGORIES, Candidate, Candidates
from store.catalog.search.fulltext import AllOf, AnyOf, Match
from store.catalog.search.query import FILLER, Concept, QueryPlanner, match_all
from store.catalog.search.ranking import best_variant_first, rank
from store.catalog.search.speller import Speller
from store.catalog.search.terms import KIND, LABEL, TITLE, code_terms, whole_title_term
from store.catalog.search.words import fold, words
from store.catalog.tables import catalog, vocabularies

MAX_QUERY_LENGTH = 1000
MAX_RESULTS = 10_000
WINDOW = 60  # How many matches are ranked against each other.

COMMON_SYNONYMS = (
    ("extra small", "x small", "xs"),
    ("small", "s"),
    ("medium", "m"),
    ("large", "l"),
    ("extra large", "x large", "xl"),
    ("grey", "gray"),
    ("bike", "bicycle"),
    ("t shirt", "tshirt", "tee"),
)
# Shoppers say "size 10" or "colour red", but a variant is just "10" or "Red".
OPTION_NAMES = frozenset({"size", "color", "colour", "sku", "barcode"})

_POINTER = select(catalog.c.slot, catalog.c.generation)


@dataclass(frozen=True, slots=True)
class _Reading:
    """One way to understand the query, with its results in order."""

    results: Iterator[Candidate]
    concepts: Sequence[Concept] = ()
    speller: Speller | None = None  # Set when the words were changed.
    partial: bool = False


class CatalogSearch:
    """Safe to share between threads."""

    def __init__(self, synonyms: Sequence[Sequence[str]] = ()) -> None:
        self._planner = QueryPlanner([*COMMON_SYNONYMS, *synonyms])
        self._speller: tuple[int, Speller] | None = None
        self._speller_lock = Lock()

    def find(self, conn: Connection, search: Search, now: float) -> SearchPage:
        _check(search)
        slot, generation = conn.execute(_POINTER).one()
        for reading in self._readings(Candidates(conn, slot, search, now), generation):
            if best := next(reading.results, None):
                break
        else:
            return SearchPage((), categories=top_categories(conn))
        end = search.offset + search.limit
        results: Iterable[Candidate] = chain([best], reading.results)
        if search.sort:
            results = list(islice(results, MAX_RESULTS))
            priced = products_by_number(conn, [candidate.number for candidate in results], now)
            results.sort(
                key=lambda c: min(variant.price for variant in priced[c.number].variants),
                reverse=search.sort == "price_desc",
            )
        found = list(islice(results, search.offset, end + 1))
        numbers = [candidate.number for candidate in found[: search.limit]]
        loaded = products_by_number(conn, numbers, now)
        return SearchPage(
            tuple(
                best_variant_first(loaded[number], search, reading.concepts)
                for number in numbers
                if number in loaded
            ),
            has_more=len(found) > search.limit,
            corrected=_correction(reading, best),
            partial=reading.partial,
        )

    def _readings(self, source: Candidates, generation: int) -> Iterator[_Reading]:
        text = source.search.text
        typed = words(text)
        concepts = self._planner.plan([word for word in typed if word not in OPTION_NAMES])
        if not concepts:
            if typed:
                yield _Reading(_by_terms(source, [whole_title_term(typed), *code_terms([text])]))
            yield _Reading(_in_tiers(source, [(None, True), (None, False)]))
            return
        pieces = [p for p in fold(text).split() if p not in FILLER and p not in OPTION_NAMES]
        whole_codes = code_terms([text, "".join(pieces)])
        if not "".join(pieces).isalpha():
            yield _Reading(_by_terms(source, whole_codes))
        yield _Reading(_with_all(source, concepts, typed), concepts)
        # A short number among other words is more likely a size or a count than a SKU.
        loose_codes = code_terms(p for p in pieces if len(p) > 4 and not p.isalpha())
        yield _Reading(_by_terms(source, whole_codes + loose_codes))
        speller = self._speller_for(source, generation)
        for rewritten in speller.rewrites(concepts):
            yield _Reading(_with_all(source, rewritten, typed), rewritten, speller)
        corrected = speller.correct(concepts)
        for size in sorted({len(corrected) - 1, 1} - {0, len(corrected)}, reverse=True):
            yield _Reading(_with_some(source, corrected, size), corrected, speller, partial=True)

    def _speller_for(self, source: Candidates, generation: int) -> Speller:
        with self._speller_lock:
            if self._speller is None or self._speller[0] != generation:
                stored = select(vocabularies.c.words).where(vocabularies.c.slot == source.slot)
                self._speller = generation, Speller((source.conn.scalar(stored) or "").split())
            return self._speller[1]


def _check(search: Search) -> None:
    if len(search.text) > MAX_QUERY_LENGTH:
        raise QueryTooLong(MAX_QUERY_LENGTH)
    if len(search.categories) > MAX_CATEGORIES:
        raise TooManyCategories(MAX_CATEGORIES)
    if search.offset < 0 or search.limit < 1 or search.offset + search.limit > MAX_RESULTS:
        raise PageOutOfRange(MAX_RESULTS)


def _by_terms(source: Candidates, terms: Sequence[str]) -> Iterator[Candidate]:
    return _in_tiers(source, [(AnyOf(terms), False)] if terms else [])


def _with_all(
    source: Candidates, concepts: Sequence[Concept], typed: Sequence[str]
) -> Iterator[Candidate]:
    anywhere = match_all(concepts)
    matches = source.fetch(anywhere, WINDOW)
    if len(matches) < WINDOW:
        return iter(rank(matches, concepts, typed))
    # Too many to rank them all: ask for the strongest kinds of match first.
    in_title, in_labels = match_all(concepts, TITLE), match_all(concepts, LABEL)
    right_kind = concepts[-1].match(KIND)
    tiers: list[tuple[Match, bool]] = [
        (whole_title_term(typed), len(concepts) == 1),
        (AllOf([in_title, right_kind]), True),
        (AllOf([in_labels, right_kind]), True),
        (in_title, True),
        (AllOf([anywhere, right_kind]), True),
        (in_labels, True),
        (in_labels, False),
        (anywhere, True),
        (anywhere, False),
    ]
    return _in_tiers(source, tiers, concepts, typed)


def _in_tiers(
    source: Candidates,
    tiers: Sequence[tuple[Match | None, bool]],
    concepts: Sequence[Concept] = (),
    typed: Sequence[str] = (),
) -> Iterator[Candidate]:
    """Each tier is a match and whether it must be in stock. Only what is consumed is fetched.

    The windows do not depend on the page asked for, so pages neither overlap nor leave gaps.
    """
    seen: set[int] = set()
    for match, in_stock in tiers:
        after, size = -1, WINDOW
        while True:
            window = source.fetch(match, size, in_stock=in_stock, after=after)
            yield from rank((c for c in window if c.number not in seen), concepts, typed)
            seen.update(candidate.number for candidate in window)
            if len(window) < size:
                break
            after, size = window[-1].number, size * 2


def _with_some(source: Candidates, concepts: Sequence[Concept], size: int) -> Iterator[Candidate]:
    """One word alone counts only outside descriptions, and a bare number or letter never does."""
    pool: set[Candidate] = set()
    for subset in combinations(concepts, size):
        if any(len(c.typed) > 1 and not c.typed[0].isdigit() for c in subset):
            match = match_all(subset, LABEL if size == 1 else "")
            pool.update(source.fetch(match, WINDOW // 2))
    return iter(rank(pool, concepts, ()))


def _correction(reading: _Reading, best: Candidate) -> str | None:
    if reading.speller is None:
        return None
    present = set(best.label_stems.split())
    spelled = [reading.speller.spell(concept, present) for concept in reading.concepts]
    return " ".join(spelled) if spelled != [c.typed for c in reading.concepts] else None
