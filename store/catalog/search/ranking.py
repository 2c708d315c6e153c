"""Put matching products in the order that a shopper expects.

Every match gets points for where it has each word. The best few dozen are then read, and their
titles and stock settle the order among them.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from math import log

from pyroaring import BitMap

from store.catalog.search.index import Hits, all_of, any_of
from store.catalog.search.language import UNITS, Language
from store.catalog.search.offers import Offer, Offers
from store.catalog.search.query import Concept
from store.catalog.search.tally import Tally
from store.money import MAX_AMOUNT

WINDOW = 40  # How many matches are ranked against each other.
LARGEST_WINDOW = 1280
MOST_SOLD_OUT_PASSED = 1000
MOST_AWAITING_SORT = 5000

# Points, tuned with bench.catalog.ranking. A title also gets one for each word that it is shorter.
FOR_A_WORD = 12
FOR_RARITY = 4
FOR_THE_KIND = 10
FOR_A_PAIR_IN_ORDER = 8
FOR_THE_SAME_FORM = 6  # "lights" as typed, and not "lighting".
UNIT_SHARE = 0.4
NEAR_SHARE = 0.6  # Of the best product's words, by weight, for a partial match.


class Ranking:
    def __init__(
        self,
        language: Language,
        typed: Sequence[str],
        concepts: Sequence[Concept],
        hits: Sequence[Hits],
        head: Hits,
        size: int,
    ) -> None:
        """`head` is of the word that names the thing wanted, and `size` is the catalog's."""
        self._language = language
        self._concepts = concepts
        self._hits = hits
        self._head = head
        self._weights = [_weight(c, h, size) for c, h in zip(concepts, hits, strict=True)]
        self._typed = {*typed, *(word for c in concepts for word in c.typed.split())}
        self._asked = {stem for c in concepts for phrase in c.phrases for stem in phrase}
        meant = [word for concept in concepts for word in concept.typed.split()]
        self._pairs = {*pairwise(map(language.stem, typed)), *pairwise(map(language.stem, meant))}

    def groups(self, allowed: BitMap) -> tuple[BitMap, BitMap]:
        """Of the products with every word: those that are what was asked for, and the rest."""
        full = all_of([allowed, *(hits.anywhere for hits in self._hits)])
        strong = all_of([full, *(hits.label for hits in self._hits)]) | (full & self._head.kind)
        return strong, full - strong

    def overlooked(self, full: BitMap, allowed: BitMap) -> BitMap:
        """When "reflective lights" has every word only in shorts, it is lights that are wanted."""
        return BitMap() if full.intersect(self._head.title) else self._head.kind & allowed

    def near(self, allowed: BitMap) -> BitMap:
        """The products with the most of the query. A bare number or letter is not enough."""
        pairs = zip(self._concepts, self._hits, strict=True)
        pool = any_of(h.label for c, h in pairs if len(c.typed) > 1 and not c.typed[0].isdigit())
        pool = pool & allowed
        covered = Tally()
        for hits, weight in zip(self._hits, self._weights, strict=True):
            covered.add(hits.anywhere & pool, weight)
        _, most = next(covered.in_order(pool), (0, 0))
        return covered.at_least(round(most * NEAR_SHARE), pool)

    def in_order(self, group: BitMap, brevity: Tally, offers: Offers) -> Iterator[Offer]:
        points = Tally([digit & group for digit in brevity.digits])
        for hits, weight in zip(self._hits, self._weights, strict=True):
            points.add(hits.anywhere & group, weight // 2)
            points.add(hits.label & group, weight // 4)
            points.add(hits.title & group, weight // 4)
        points.add(self._head.kind & group, FOR_THE_KIND)
        for window in _windows(points.in_order(group)):
            scored = [(self._score(o, window[o.number]), o) for o in offers.of(list(window))]
            for (is_named, *_), offer in sorted(scored, reverse=True):
                # It leads even when sold out, so that the shopper learns that.
                yield offer._replace(in_stock=True) if is_named else offer

    def _score(self, offer: Offer, points: int) -> tuple[bool, float, int]:
        words = self._language.words(offer.title)
        stems = list(map(self._language.stem, words))
        others = [w for w, stem in zip(words, stems, strict=True) if stem not in self._asked]
        is_named = (
            len(self._concepts) > 1
            and self._language.filler.issuperset(others)
            and all(offer.number in hits.title for hits in self._hits)
        )
        score = (
            points
            + FOR_A_PAIR_IN_ORDER * len(self._pairs.intersection(pairwise(stems)))
            + FOR_THE_SAME_FORM * len(self._typed.intersection(words))
        )
        return is_named, score, -offer.number


def _weight(concept: Concept, hits: Hits, size: int) -> int:
    """Rare words count for more."""
    weight = FOR_A_WORD + FOR_RARITY * log(size / (len(hits.label) or len(hits.anywhere) or size))
    return round(weight * (UNIT_SHARE if concept.typed in UNITS else 1))


def as_listed(group: BitMap, offers: Offers) -> Iterator[Offer]:
    for window in _windows((number, 0) for number in group):
        yield from sorted(offers.of(list(window)))


def by_price(group: BitMap, bounds: Tally, repriced: BitMap, offers: Offers) -> Iterator[Offer]:
    """`bounds` has the best price that each product could have, so few need to be read."""
    sign = 1 if offers.search.sort == "price_asc" else -1
    waiting: list[tuple[int, Offer]] = []
    unbounded = ((number, 0 if sign > 0 else MAX_AMOUNT) for number in group & repriced)
    bounded = bounds.in_order(group - repriced, highest_first=sign < 0)
    for window in _windows(chain(unbounded, bounded)):
        for offer in offers.of(list(window)):
            heapq.heappush(waiting, (sign * offer.price, offer))
        unbeaten = max(sign * bound for bound in window.values())
        while waiting and (waiting[0][0] <= unbeaten or len(waiting) > MOST_AWAITING_SORT):
            yield heapq.heappop(waiting)[1]
    yield from (offer for _, offer in sorted(waiting))


def in_stock_first(offers: Iterable[Offer]) -> Iterator[Offer]:
    sold_out: list[Offer] = []
    for offer in offers:
        if offer.in_stock:
            yield offer
        else:
            sold_out.append(offer)
        if len(sold_out) == MOST_SOLD_OUT_PASSED:
            yield from sold_out
            sold_out = []
    yield from sold_out


def _windows(matches: Iterator[tuple[int, int]]) -> Iterator[dict[int, int]]:
    """They do not depend on the page asked for, so pages neither overlap nor leave gaps."""
    size = WINDOW
    while window := dict(islice(matches, size)):
        yield window
        size = min(size * 2, LARGEST_WINDOW)
