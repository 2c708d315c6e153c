"""Settle what each word of a query means, by what the other words find."""

from collections.abc import Sequence
from dataclasses import replace

from pyroaring import BitMap

from store.catalog.search.index import Hits, Index, all_of
from store.catalog.search.query import Concept, Phrase
from store.catalog.search.speller import Speller
from store.catalog.search.terms import TITLE

SHORTEST_DOUBTED = 4


def settle(concepts: Sequence[Concept], index: Index, speller: Speller) -> list[Concept]:
    """Afterwards a guessed concept has one phrase, and is typed as the catalog spells it."""
    settled = [_with_split(concept, index, speller) for concept in speller.correct(concepts)]
    for place, concept in enumerate(settled):
        if concept.guessed:
            others = _hits_of_others(settled, place, index)
            best = max(_apart(concept.phrases, index), key=lambda guess: _support(guess[1], others))
            settled[place] = _guess(best[0], speller)
    if len(settled) > 1 and not all_of(hits.anywhere for hits in index.hits(settled)):
        return _with_real_word_corrected(settled, index, speller)
    return settled


def _with_split(concept: Concept, index: Index, speller: Speller) -> Concept:
    """A "bathtub" may be a "bath tub" too, where titles have it so more than in one word."""
    if concept.guessed or not (splits := speller.splits(concept.typed)):
        return concept
    index.read(TITLE + stem for phrase in (concept.phrases[0], *splits) for stem in phrase)
    joined = len(index.having(concept.phrases[0], TITLE))
    usual = [split for split in splits if len(index.having(split, TITLE)) > joined]
    return replace(concept, phrases=(*concept.phrases, *usual))


def _with_real_word_corrected(
    concepts: list[Concept], index: Index, speller: Speller
) -> list[Concept]:
    """A typo can be a real word. Only the other words of the query can show that."""
    best, most = concepts, 0
    for place, concept in enumerate(concepts):
        word = concept.typed
        if concept.guessed or len(word) < SHORTEST_DOUBTED:
            continue
        if not (rest := all_of(hits.label for hits in _hits_of_others(concepts, place, index))):
            continue
        near = [phrase for phrase in speller.near(word) if phrase[0][0] == word[0]]
        for phrase, hits in _apart(near, index):
            if (count := rest.intersection_cardinality(hits.label)) > most:
                best = [*concepts[:place], _guess(phrase, speller), *concepts[place + 1 :]]
                most = count
    return best


def _guess(phrase: Phrase, speller: Speller) -> Concept:
    return Concept(speller.written(phrase), (phrase,), guessed=True)


def _apart(phrases: Sequence[Phrase], index: Index) -> list[tuple[Phrase, Hits]]:
    hits = index.hits([Concept("", (phrase,)) for phrase in phrases])
    return list(zip(phrases, hits, strict=True))


def _hits_of_others(concepts: Sequence[Concept], place: int, index: Index) -> list[Hits]:
    return index.hits([*concepts[:place], *concepts[place + 1 :]])


def _support(guess: Hits, others: Sequence[Hits]) -> tuple[int, int, int, int]:
    """First how many of the other words go with a guess, then in how many products."""

    def together(start: BitMap, sets: Sequence[BitMap]) -> tuple[int, int]:
        count = 0
        for other in sets:
            if start.intersect(other):
                start, count = start & other, count + 1
        return count, len(start)

    in_labels = together(guess.label, [hits.label for hits in others])
    anywhere = together(guess.anywhere, [hits.anywhere for hits in others])
    return anywhere[0], *in_labels, anywhere[1]
