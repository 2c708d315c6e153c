"""Find products: by code, by all of the query's words, then by most of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from threading import Lock

from pyroaring import BitMap
from sqlalchemy import Connection, select

from store.catalog.errors import PageOutOfRange, QueryTooLong, TooManyCategories
from store.catalog.model import Search, SearchPage
from store.catalog.repository import products_by_number, top_categories
from store.catalog.search import terms
from store.catalog.search.index import Hits, Index, Postings, any_of
from store.catalog.search.language import language_of
from store.catalog.search.offers import ANY_PRICE, Offer, Offers, price_range
from store.catalog.search.query import Concept, QueryPlanner
from store.catalog.search.ranking import Ranking, as_listed, by_price, in_stock_first
from store.catalog.search.reading import settle
from store.catalog.search.speller import Speller
from store.catalog.search.words import fold
from store.catalog.tables import (
    catalog,
    code_indexes,
    is_repriced,
    products,
    variants,
    vocabularies,
)

MAX_QUERY_LENGTH = 1000
MAX_CATEGORIES = 50
MAX_RESULTS = 10_000
OFFERED_CATEGORIES = 12
SMALL_CATALOG = 60  # Products.
# Within these, a search is too short to be worth a thread.
QUICK_CATALOG = 1000  # Variants.
QUICK_QUERY = 100  # Characters.
QUICK_RESULTS = 20

COMMON_SYNONYMS = (
    ("extra small", "x small", "xs"),
    ("small", "s"),
    ("medium", "m"),
    ("large", "l"),
    ("extra large", "x large", "xl"),
    ("grey", "gray"),
    ("bike", "bicycle"),
    ("tyre", "tire"),
    ("t shirt", "tshirt", "tee"),
    ("inch", "in"),
    ("foot", "ft"),
    ("pound", "lb", "lbs"),
    ("ounce", "oz"),
    ("gallon", "gal"),
    ("quart", "qt"),
    ("square", "sq"),
    ("cubic", "cu"),
    ("volt", "v"),
    ("watt", "w"),
    ("litre", "liter"),
    ("two", "2"),
    ("three", "3"),
    ("four", "4"),
)
SIZES = COMMON_SYNONYMS[:5]
# Shoppers say "size 10" or "colour red", but a variant is just "10" or "Red".
OPTION_NAMES = frozenset(
    {"size", "color", "colour", "sku", "barcode", "grosse", "farbe", "taille", "couleur", "talla"}
)
SALE_WORDS = {
    "en": {"sale", "sales", "discounted"},
    "de": {"sale", "angebot", "angebote", "reduziert"},
    "es": {"oferta", "ofertas", "rebajas"},
    "fr": {"promo", "promotion", "solde", "soldes"},
}

_POINTER = select(catalog.c.slot, vocabularies.c.build).join(
    vocabularies, vocabularies.c.slot == catalog.c.slot
)
_REPRICED = select(variants.c.product_number).where(is_repriced)


class _Edition:
    """What holds for every search of one build of the index."""

    def __init__(self, conn: Connection, slot: int, synonyms: Sequence[Sequence[str]]) -> None:
        stored = conn.execute(select(vocabularies).where(vocabularies.c.slot == slot)).one()
        self.build: int = stored.build
        self.codes = code_indexes[slot]
        self.language = language_of(stored.language)
        common = COMMON_SYNONYMS if stored.language == "en" else SIZES
        self.planner = QueryPlanner(self.language, [*common, *synonyms])
        self.speller = Speller(self.language, stored.words.split())
        self.postings = Postings(self.build)
        index = Index(conn, self.postings)
        self.everything = index.having([terms.EVERYTHING])
        self.may_be_reduced = index.having([terms.MAY_BE_REDUCED])
        self.brevity = index.tally(terms.BREVITY)
        self.lowest_prices = index.tally(terms.LOWEST_PRICE)
        self.highest_prices = index.tally(terms.HIGHEST_PRICE)
        few = list(self.everything) if len(self.everything) <= SMALL_CATALOG else []
        titles = select(products.c.title).where(products.c.number.in_(few))
        self.whole_range = tuple(sorted(conn.scalars(titles)))
        # At worst, a search reads every variant.
        beyond = select(variants.c.id).where(variants.c.slot == slot).offset(QUICK_CATALOG)
        self.is_quick = conn.scalar(beyond.limit(1)) is None


@dataclass(frozen=True, slots=True)
class _Attempt:
    """One way to answer, with its results in order."""

    offers: Offers
    results: Iterator[Offer]
    partial: bool = False


class CatalogSearch:
    """Safe to share between threads."""

    def __init__(self, synonyms: Sequence[Sequence[str]] = ()) -> None:
        self._synonyms = synonyms
        self._edition: _Edition | None = None
        self._lock = Lock()

    def find(self, conn: Connection, search: Search, now: float) -> SearchPage:
        _check(search)
        edition = self._current(conn)
        return self._find_in(edition, conn, search, now) if edition else SearchPage(())

    def is_quick(self, search: Search) -> bool:
        """Going by the catalog that was searched last."""
        is_short = len(search.text) <= QUICK_QUERY and search.offset + search.limit <= QUICK_RESULTS
        return is_short and self._edition is not None and self._edition.is_quick

    def find_if_loaded(self, conn: Connection, search: Search, now: float) -> SearchPage | None:
        """None after an import, since the new catalog may take any time to load."""
        _check(search)
        edition, live = self._edition, conn.execute(_POINTER).first()
        if edition and live and edition.build == live.build:
            return self._find_in(edition, conn, search, now)
        return None

    def _find_in(
        self, edition: _Edition, conn: Connection, search: Search, now: float
    ) -> SearchPage:
        for attempt in _Finder(conn, edition, search, now).attempts():
            if best := next(attempt.results, None):
                break
        else:
            categories = top_categories(conn)[:OFFERED_CATEGORIES]
            return SearchPage((), categories=categories, whole_range=edition.whole_range)
        end = search.offset + search.limit
        found = list(islice(chain([best], attempt.results), search.offset, end + 1))
        numbers = [offer.number for offer in found[: search.limit]]
        loaded = products_by_number(conn, numbers, now)
        concepts = attempt.offers.concepts
        is_corrected = any(concept.guessed for concept in concepts)
        return SearchPage(
            tuple(attempt.offers.best_variant_first(loaded[n]) for n in numbers if n in loaded),
            has_more=len(found) > search.limit,
            corrected=" ".join(concept.typed for concept in concepts) if is_corrected else None,
            partial=attempt.partial,
            whole_range=edition.whole_range if attempt.partial or is_corrected else (),
        )

    def _current(self, conn: Connection) -> _Edition | None:
        """None until a catalog has been imported."""
        if (live := conn.execute(_POINTER).first()) is None:
            return None
        with self._lock:
            if self._edition is None or self._edition.build != live.build:
                self._edition = _Edition(conn, live.slot, self._synonyms)
            return self._edition


def _check(search: Search) -> None:
    if len(search.text) > MAX_QUERY_LENGTH:
        raise QueryTooLong(MAX_QUERY_LENGTH)
    if len(search.categories) > MAX_CATEGORIES:
        raise TooManyCategories(MAX_CATEGORIES)
    if search.offset < 0 or search.limit < 1 or search.offset + search.limit > MAX_RESULTS:
        raise PageOutOfRange(MAX_RESULTS)


class _Finder:
    """One search."""

    def __init__(self, conn: Connection, edition: _Edition, search: Search, now: float) -> None:
        self._edition, self._language = edition, edition.language
        self._index = Index(conn, edition.postings)
        self._filler = self._language.filler_in(search.text) | OPTION_NAMES
        self._typed = self._language.words(search.text)
        for word in SALE_WORDS.get(self._language.code, set()).intersection(self._typed):
            if not self._is_merchants_word(word):
                self._filler |= {word}
                is_asked = "for sale" not in " ".join(self._typed)
                search = replace(search, on_sale_only=search.on_sale_only or is_asked)
        self._search = search
        self._offers = Offers(conn, self._language, search, now)
        uses_prices = search.sort or search.on_sale_only or price_range(search) != ANY_PRICE
        self._repriced = BitMap(conn.scalars(_REPRICED) if uses_prices else ()) & edition.everything
        self._allowed = self._within_filters()

    def attempts(self) -> Iterator[_Attempt]:
        text, typed = self._search.text, self._typed
        if not (concepts := self._edition.planner.plan(typed, self._filler)):
            if typed:
                yield self._by_code([text])
                yield self._listing(self._titled_in_filler())
            yield self._listing(self._allowed)
            return
        pieces = [piece for piece in fold(text).split() if piece not in self._filler]
        codes = [text, "".join(pieces)]
        if not "".join(pieces).isalpha():
            yield self._by_code(codes)
        concepts = self._edition.speller.with_joined(concepts, typed)
        if not self._has_all(concepts):
            # A short number among other words is more likely a size or a count than a SKU.
            yield self._by_code([*codes, *(p for p in pieces if len(p) > 4 and not p.isalpha())])
        yield from self._by_words(settle(concepts, self._index, self._edition.speller))
        yield self._by_code(codes)

    def _is_merchants_word(self, word: str) -> bool:
        """A sale word asks for reduced prices, unless it is in a title, or only a tag can tell."""
        by_tag = not self._edition.may_be_reduced and "for" not in self._typed
        place = terms.LABEL if by_tag else terms.TITLE
        return bool(self._index.having([self._language.stem(word)], place))

    def _within_filters(self) -> BitMap:
        """The products that may pass. Their prices at this moment are checked later."""
        edition, search = self._edition, self._search
        allowed = edition.may_be_reduced if search.on_sale_only else edition.everything
        low, high = price_range(search)
        if search.min_price is not None:
            allowed = edition.highest_prices.at_least(low, allowed)
        if search.max_price is not None:
            allowed = allowed - edition.lowest_prices.at_least(high + 1, allowed)
        allowed = allowed | self._repriced
        if not search.categories:
            return allowed
        names = [self._language.stems(name[:200]) for name in search.categories]
        self._index.read(terms.CATEGORY + stem for name in names for stem in name)
        return allowed & any_of(self._index.having(name, terms.CATEGORY) for name in names)

    def _has_all(self, concepts: Sequence[Concept]) -> bool:
        return bool(self._allowed.intersection(*(h.anywhere for h in self._index.hits(concepts))))

    def _titled_in_filler(self) -> BitMap:
        """A product may be called "The Thing"."""
        titled = self._index.having([*map(self._language.stem, self._typed)], terms.TITLE)
        return self._edition.brevity.at_least(terms.LONG_TITLE, titled)

    def _by_code(self, codes: Sequence[str]) -> _Attempt:
        return self._listing(BitMap(self._edition.codes.find(self._offers.conn, codes)))

    def _listing(self, group: BitMap) -> _Attempt:
        offers, group = self._offers, group & self._allowed
        results = self._by_price(group, offers) if self._search.sort else as_listed(group, offers)
        return _Attempt(offers, in_stock_first(results))

    def _by_price(self, group: BitMap, offers: Offers) -> Iterator[Offer]:
        edition, is_rising = self._edition, self._search.sort == "price_asc"
        bounds = edition.lowest_prices if is_rising else edition.highest_prices
        return by_price(group, bounds, self._repriced, offers)

    def _by_words(self, concepts: Sequence[Concept]) -> Iterator[_Attempt]:
        hits, allowed = self._index.hits(concepts), self._allowed
        place = self._head_of(concepts, hits)
        ranking = Ranking(
            self._language,
            self._typed,
            concepts,
            hits,
            hits[place],
            len(self._edition.everything) or 1,
        )
        offers = replace(self._offers, concepts=concepts, by_variant=any_of(h.option for h in hits))

        def ranked(*groups: BitMap) -> Iterator[Offer]:
            for group in filter(None, groups):
                if self._search.sort:
                    yield from in_stock_first(self._by_price(group, offers))
                else:
                    yield from in_stock_first(
                        ranking.in_order(group, self._edition.brevity, offers)
                    )

        strong, weak = ranking.groups(allowed)
        if self._search.sort:
            # The cheapest bike is not a bike stand, nor a bell that "fits any bike".
            names = [self._index.having(p, terms.CATEGORY) for p in concepts[place].phrases]
            filed = strong & hits[place].kind
            if filed.intersect(any_of(names)):
                yield _Attempt(offers, ranked(filed))
            yield _Attempt(offers, ranked(strong))
        if weak and not strong and (named := ranking.overlooked(weak, allowed)):
            groups = [named] if self._search.sort else [named, weak - named]
            yield _Attempt(offers, ranked(*groups), partial=True)
        yield _Attempt(offers, ranked(strong, weak))
        yield _Attempt(offers, ranked(ranking.near(allowed - strong - weak)), partial=True)

    def _head_of(self, concepts: Sequence[Concept], hits: Sequence[Hits]) -> int:
        """Which concept names the thing wanted. In "dress small" it is not the last."""
        meant = [word for concept in concepts for word in concept.typed.split()]
        is_corrected = any(concept.guessed for concept in concepts)
        head = self._language.head(meant if is_corrected else self._typed, self._filler) or ""
        return max(
            range(len(concepts)),
            key=lambda at: (bool(hits[at].kind), head in concepts[at].typed.split(), at),
        )
