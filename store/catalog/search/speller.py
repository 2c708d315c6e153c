"""Other ways that a word may have been meant, from the words that are really in the index."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise

from rapidfuzz import process
from rapidfuzz.distance import OSA

from store.catalog.search.language import Language
from store.catalog.search.query import Concept, Phrase

MAX_GUESSES = 8
MAX_COMPOUNDS = 100
SHORTEST_CORRECTED = 3
SHORTEST_PART = 3
SHORTEST_ALONE = 5  # Shorter words are one letter from too many others: "sale" and "salt".
SHORTEST_WITH_TWO_TYPOS = 8
LONGEST_ENDING = 4


class Speller:
    def __init__(self, language: Language, vocabulary: Sequence[str]) -> None:
        """Take folded words, the most frequent first."""
        self._language = language
        self._stem = language.stem
        self._spellings: dict[str, str] = {}
        self._by_length: dict[int, list[str]] = defaultdict(list)
        for word in vocabulary:
            self._spellings.setdefault(self._stem(word), word)
            self._by_length[len(word)].append(word)
        self._compounds = f" {' '.join(vocabulary)} " if language.joins_words else ""

    def with_joined(self, concepts: Sequence[Concept], typed: Sequence[str]) -> list[Concept]:
        """Let "seat post" find a seatpost, and "Messer" a Käsemesser."""
        joined: dict[str, list[Phrase]] = defaultdict(list)
        for first, second in pairwise(typed):
            whole = self._stem(first + second)
            # "A board" is not "aboard", and "bike s" is a size.
            if whole in self._spellings and first not in self._language.filler and second[1:]:
                joined[first].append((whole,))
                joined[second].append((whole,))
        return [
            Concept(
                concept.typed,
                (*concept.phrases, *joined[concept.typed]),
                tuple(islice(self._ending_in(self._stem(concept.typed)), MAX_COMPOUNDS)),
            )
            for concept in concepts
        ]

    def correct(self, concepts: Sequence[Concept]) -> list[Concept]:
        """Add guesses to unknown words, and drop those that can only be mistyped filler."""
        alone = len(concepts) == 1
        guessed = [c if self.knows(c) else self._with_guesses(c, alone) for c in concepts]
        return [c for c in guessed if not self._is_filler(c)] or guessed

    def knows(self, concept: Concept) -> bool:
        return bool(concept.compounds or self._known(concept)) or concept.typed[0].isdigit()

    def near(self, word: str, typos: int = 1) -> list[Phrase]:
        if len(word) < SHORTEST_CORRECTED or word[0].isdigit() or " " in word:
            return []
        return self._stems(self._near(word, typos))

    def splits(self, word: str) -> list[Phrase]:
        cuts = range(SHORTEST_PART, len(word) - SHORTEST_PART + 1) if " " not in word else ()
        halves = ((self._stem(word[:cut]), self._stem(word[cut:])) for cut in cuts)
        return [pair for pair in halves if all(half in self._spellings for half in pair)]

    def written(self, phrase: Phrase) -> str:
        return " ".join(self._spellings.get(part, part) for part in phrase)

    def _known(self, concept: Concept) -> list[Phrase]:
        return [p for p in concept.phrases if all(part in self._spellings for part in p)]

    def _is_filler(self, concept: Concept) -> bool:
        return concept.guessed and self._language.filler.issuperset(
            map(self.written, concept.phrases)
        )

    def _with_guesses(self, concept: Concept, alone: bool) -> Concept:
        word = concept.typed
        if len(word) < SHORTEST_CORRECTED or " " in word:
            return concept
        near = self._near(word, 1)
        if alone and len(word) < SHORTEST_ALONE:
            near = [other for other in near if _is_slip(word, other)]
        guesses = [*self._stems(near), *self.splits(word)]
        if not guesses and len(word) >= SHORTEST_WITH_TWO_TYPOS:
            guesses = self.near(word, 2)
        guesses = guesses or self._completions(word)
        return replace(concept, phrases=tuple(guesses), guessed=True) if guesses else concept

    def _near(self, word: str, typos: int) -> list[str]:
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
        return [near for *_, near in sorted(found)[:MAX_GUESSES]]

    def _completions(self, word: str) -> list[Phrase]:
        if len(word) <= SHORTEST_CORRECTED:
            return []
        longer = (w for n in range(2, 7) for w in self._by_length.get(len(word) + n, ()))
        return self._stems(islice((w for w in longer if w.startswith(word)), MAX_GUESSES))

    def _stems(self, words: Iterable[str]) -> list[Phrase]:
        return list(dict.fromkeys((self._stem(word),) for word in words))

    def _ending_in(self, stem: str) -> Iterator[Phrase]:
        text = self._compounds if len(stem) > 1 else ""
        if stem not in text:  # Saves compiling a pattern.
            return
        for last in re.finditer(rf"{re.escape(stem)}\S{{0,{LONGEST_ENDING}}}(?= )", text):
            first = text[text.rfind(" ", 0, last.start()) + 1 : last.start()]
            if len(first) >= SHORTEST_PART and self._is_compound(first, last[0], stem):
                yield (self._stem(first + last[0]),)

    def _is_compound(self, first: str, last: str, stem: str) -> bool:
        """A short ending is often chance: Milchreis is a kind of Reis, and not of Eis."""
        is_sure = len(last) > SHORTEST_PART or self._stem(first) in self._spellings
        is_longer_word = self._stem(first[-1] + last) in self._spellings
        return self._stem(last) == stem and (is_sure or not is_longer_word)


def _is_slip(typed: str, word: str) -> bool:
    """Letters swapped, doubled or left out, and none changed for another."""
    return set(typed) <= set(word) and typed[0] == word[0]
