"""Read the index: for each term, the set of products that have it.

The sets are combined here and not in SQL, so both databases give the same results, and a common
word costs little more than a rare one.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pyroaring import BitMap
from sqlalchemy import Connection, bindparam, select

from store.catalog.search import terms
from store.catalog.search.query import Concept, Phrase
from store.catalog.search.tally import Tally
from store.catalog.tables import postings

KEPT_BYTES = 32 * 2**20

_PLACES = (terms.ANYWHERE, terms.LABEL, terms.TITLE, terms.KIND, terms.OPTION)
_MAX_DIGITS = 63
_TERMS_AT_ONCE = 5000
_BYTES_OF_AN_ENTRY = 300

_terms: Any = bindparam("terms", expanding=True)
_POSTINGS = select(postings.c.term, postings.c.numbers).where(
    postings.c.build == bindparam("build"), postings.c.term.in_(_terms)
)


@dataclass(frozen=True, slots=True)
class Hits:
    """The products that have a concept, by where they have it."""

    anywhere: BitMap
    label: BitMap
    title: BitMap
    kind: BitMap
    option: BitMap


class Postings:
    """One build's sets, which never change, so those read lately are kept. Threads may share it."""

    def __init__(self, build: int) -> None:
        self._build = build
        self._kept: dict[str, BitMap] = {}
        self._kept_bytes = 0

    def read(self, conn: Connection, wanted: Collection[str]) -> dict[str, BitMap]:
        kept = self._kept
        found = {term: kept[term] for term in wanted if term in kept}
        fresh = {term: BitMap() for term in wanted if term not in found}
        missing, size = list(fresh), sum(len(term) + _BYTES_OF_AN_ENTRY for term in fresh)
        for start in range(0, len(missing), _TERMS_AT_ONCE):
            values = {"build": self._build, "terms": missing[start : start + _TERMS_AT_ONCE]}
            for term, numbers in conn.execute(_POSTINGS, values).all():
                fresh[term] |= BitMap.deserialize(numbers)
                size += len(numbers)
        self._kept_bytes += size
        if self._kept_bytes > KEPT_BYTES:
            self._kept, self._kept_bytes = {}, 0
        else:
            kept |= fresh
        return found | fresh


class Index:
    """One search's view. It reads each term once. Never change a set that it returns."""

    def __init__(self, conn: Connection, postings: Postings) -> None:
        self._conn, self._postings = conn, postings
        self._sets: dict[str, BitMap] = {}

    def read(self, wanted: Iterable[str]) -> None:
        self._sets |= self._postings.read(self._conn, set(wanted).difference(self._sets))

    def having(self, wanted: Sequence[str], prefix: str = "") -> BitMap:
        """The products with all of these terms."""
        self.read(prefix + term for term in wanted)
        return all_of(self._sets[prefix + term] for term in wanted)

    def tally(self, prefix: str) -> Tally:
        names = [f"{prefix}{place}" for place in range(_MAX_DIGITS)]
        self.read(names)
        digits = [self._sets[name] for name in names]
        while digits and not digits[-1]:
            digits.pop()
        return Tally(digits)

    def hits(self, concepts: Sequence[Concept]) -> list[Hits]:
        stems = {s for c in concepts for phrase in (*c.phrases, *c.compounds) for s in phrase}
        self.read(place + stem for stem in stems for place in _PLACES)
        return [self._hits(concept) for concept in concepts]

    def _hits(self, concept: Concept) -> Hits:
        def at(place: str, phrases: Iterable[Phrase]) -> BitMap:
            return any_of(all_of(self._sets[place + stem] for stem in phrase) for phrase in phrases)

        # In a description, a "Durchmesser" is no kind of "Messer".
        named = (*concept.phrases, *concept.compounds)
        label = at(terms.LABEL, named)
        anywhere = at(terms.ANYWHERE, concept.phrases)
        kind = at(terms.KIND, (phrase[-1:] for phrase in named))
        return Hits(
            anywhere | label if concept.compounds else anywhere,
            label,
            at(terms.TITLE, named),
            kind & label,
            at(terms.OPTION, named),
        )


def all_of(sets: Iterable[BitMap]) -> BitMap:
    first, *others = [*sets] or [BitMap()]
    return first.intersection(*others) if others else first


def any_of(sets: Iterable[BitMap]) -> BitMap:
    first, *others = [*sets] or [BitMap()]
    return first.union(*others) if others else first
