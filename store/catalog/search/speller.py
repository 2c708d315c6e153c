"""Guess what a mistyped word meant, from the words that are really in the index."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

from rapidfuzz import process
from rapidfuzz.distance import OSA

from store.catalog.search.query import FILLER, Concept, Phrase
from store.catalog.search.words import stem

MAX_GUESSES = 8
SHORTEST_CORRECTED = 3
SHORTEST_WITH_TWO_TYPOS = 8


class Speller:
    def __init__(self, vocabulary: Iterable[str]) -> None:
        """Take folded words, the most frequent first."""
        self._spellings: dict[str, str] = {}
        self._by_length: dict[int, list[str]] = defaultdict(list)
        for word in vocabulary:
            self._spellings.setdefault(stem(word), word)
            self._by_length[len(word)].append(word)

    def rewrites(self, concepts: Sequence[Concept]) -> Iterator[list[Concept]]:
        """Ever bolder readings of a query that found nothing."""
        corrected = self.correct(concepts)
        if corrected and corrected != concepts:
            yield corrected
        for index, (first, second) in enumerate(pairwise(concepts)):
            if (joined := stem(first.typed + second.typed)) in self._spellings:
                whole = Concept(f"{first.typed} {second.typed}", ((joined,),), guessed=True)
                yield [*concepts[:index], whole, *concepts[index + 2 :]]
        # A typo can be a real word. Only the other words of the query can show that.
        if len(corrected) > 1:
            widened = [self._widen(c) if c in concepts else c for c in corrected]
            if widened != corrected:
                yield widened

    def correct(self, concepts: Sequence[Concept]) -> list[Concept]:
        """Add guesses to unknown words, and drop those that can only be mistyped filler."""
        guessed = [c if self._known(c) else self._widen(c) for c in concepts]
        return [c for c in guessed if not self._is_filler(c)] or guessed

    def spell(self, concept: Concept, present: set[str]) -> str:
        """The reading of a concept that a result with these stems bears out."""
        if not concept.guessed:
            return concept.typed
        known = self._known(concept)
        best = next((phrase for phrase in known if present.issuperset(phrase)), known[0])
        return concept.typed if best == (stem(concept.typed),) else self._written(best)

    def _known(self, concept: Concept) -> list[Phrase]:
        return [p for p in concept.phrases if all(part in self._spellings for part in p)]

    def _written(self, phrase: Phrase) -> str:
        return " ".join(self._spellings[part] for part in phrase)

    def _is_filler(self, concept: Concept) -> bool:
        return concept.guessed and FILLER.issuperset(map(self._written, self._known(concept)))

    def _widen(self, concept: Concept) -> Concept:
        word = concept.typed
        if len(word) < SHORTEST_CORRECTED or not word.isalpha():
            return concept
        guesses = [*self._near(word, 1), *self._split(word)]
        if not guesses and len(word) >= SHORTEST_WITH_TWO_TYPOS:
            guesses = self._near(word, 2)
        guesses = guesses or self._completions(word)
        phrases = tuple(dict.fromkeys((*concept.phrases, *guesses)))
        return Concept(word, phrases, guessed=phrases != concept.phrases)

    def _near(self, word: str, typos: int) -> list[Phrase]:
        found = [
            (near[0] != word[0], place, near)
            for length in range(len(word) - typos, len(word) + typos + 1)
            for near, _, place in process.extract(
                word,
                self._by_length.get(length, ()),
                scorer=OSA.distance,
                score_cutoff=typos,
                limit=MAX_GUESSES,
            )
        ]
        return [(stem(near),) for *_, near in sorted(found)[:MAX_GUESSES]]

    def _split(self, word: str) -> list[Phrase]:
        halves = ((stem(word[:cut]), stem(word[cut:])) for cut in range(3, len(word) - 2))
        return [pair for pair in halves if all(half in self._spellings for half in pair)]

    def _completions(self, word: str) -> list[Phrase]:
        if len(word) <= SHORTEST_CORRECTED:
            return []
        longer = (w for n in range(2, 7) for w in self._by_length.get(len(word) + n, ()))
        return [(stem(w),) for w in islice((w for w in longer if w.startswith(word)), MAX_GUESSES)]
