"""Read a query as the things that it asks for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from store.catalog.search.language import Language

MAX_WORDS = 16

Phrase = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Concept:
    """One thing that the query asks for. Any of its phrases satisfies it."""

    typed: str
    phrases: tuple[Phrase, ...]  # Of stems, likeliest first.
    compounds: tuple[Phrase, ...] = ()  # Longer words that end in it.
    guessed: bool = False  # The speller chose some of the phrases.

    def is_in(self, present: set[str]) -> bool:
        return any(map(present.issuperset, self.phrases + self.compounds))


class QueryPlanner:
    def __init__(self, language: Language, synonyms: Iterable[Sequence[str]] = ()) -> None:
        self._language = language
        self._equivalents: dict[Phrase, tuple[Phrase, ...]] = {}
        for group in synonyms:
            phrases = [phrase for text in group if (phrase := tuple(language.stems(text)))]
            for phrase in phrases:
                known = self._equivalents.get(phrase, (phrase,))
                self._equivalents[phrase] = tuple(dict.fromkeys((*known, *phrases)))
        self._longest = max(map(len, self._equivalents), default=1)

    def plan(self, typed: Sequence[str], filler: frozenset[str]) -> list[Concept]:
        """Take the result of `words`. The longest phrase that has synonyms wins."""
        stemmed = tuple(map(self._language.stem, typed))
        concepts: dict[Phrase, Concept] = {}
        start = 0
        while start < len(typed) and len(concepts) < MAX_WORDS:
            ends = range(min(start + self._longest, len(typed)), start, -1)
            end = next((end for end in ends if stemmed[start:end] in self._equivalents), start + 1)
            phrase = stemmed[start:end]
            if end > start + 1 or typed[start] not in filler or self._is_size(typed[start]):
                phrases = self._equivalents.get(phrase, (phrase,))
                concepts[phrase] = Concept(" ".join(typed[start:end]), phrases)
            start = end
        return list(concepts.values())

    def _is_size(self, word: str) -> bool:
        """S, M and L are also on the stop word lists of some languages."""
        return len(word) == 1 and (word,) in self._equivalents
