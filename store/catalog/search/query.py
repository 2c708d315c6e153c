"""Plan a query: drop filler, and give each word that is left its other spellings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from store.catalog.search.fulltext import AllOf, AnyOf
from store.catalog.search.words import stem, stems

MAX_WORDS = 16

_FILLER_TEXT = """
    a about all also am an and any anything are at available be browse buy by can carry catalog
    catalogue could do does everything find for from get give got has have hello hey hi i id im
    in is it item items kind kinds like list look looking me my need of on or our please product
    products search see sell show some something stock thanks that the there these thing things
    this those to us want we what whats where which with would you your
"""
FILLER = frozenset(_FILLER_TEXT.split())

Phrase = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Concept:
    """One thing that the query asks for. Any of its phrases satisfies it."""

    typed: str
    phrases: tuple[Phrase, ...]  # Of stems, likeliest first.
    guessed: bool = False  # The speller added some of them.

    def is_in(self, present: set[str]) -> bool:
        return any(map(present.issuperset, self.phrases))

    def match(self, prefix: str = "") -> AnyOf:
        return AnyOf([AllOf([prefix + part for part in phrase]) for phrase in self.phrases])


def match_all(concepts: Iterable[Concept], prefix: str = "") -> AllOf:
    return AllOf([concept.match(prefix) for concept in concepts])


class QueryPlanner:
    def __init__(self, synonyms: Iterable[Sequence[str]] = ()) -> None:
        self._equivalents: dict[Phrase, tuple[Phrase, ...]] = {}
        for group in synonyms:
            phrases = [phrase for text in group if (phrase := tuple(stems(text)))]
            for phrase in phrases:
                known = self._equivalents.get(phrase, (phrase,))
                self._equivalents[phrase] = tuple(dict.fromkeys((*known, *phrases)))
        self._longest = max(map(len, self._equivalents), default=1)

    def plan(self, typed: Sequence[str]) -> list[Concept]:
        """Take the result of `words`. The longest phrase that has synonyms wins."""
        stemmed = tuple(map(stem, typed))
        concepts: dict[Phrase, Concept] = {}
        start = 0
        while start < len(typed) and len(concepts) < MAX_WORDS:
            ends = range(min(start + self._longest, len(typed)), start, -1)
            end = next((end for end in ends if stemmed[start:end] in self._equivalents), start + 1)
            phrase = stemmed[start:end]
            if phrase in self._equivalents or typed[start] not in FILLER:
                phrases = self._equivalents.get(phrase, (phrase,))
                concepts[phrase] = Concept(" ".join(typed[start:end]), phrases)
            start = end
        return list(concepts.values())
