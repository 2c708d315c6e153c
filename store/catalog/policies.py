"""The merchant's Markdown policies, cut into passages and searched with the catalog's words."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log
from pathlib import Path

from store.catalog.search.language import language_of
from store.catalog.search.query import Concept, QueryPlanner
from store.catalog.search.speller import Speller
from store.errors import SetupError

MAX_BYTES = 1_000_000
PASSAGE_LENGTH = 700

_SYNONYMS = (
    ("ship", "shipping", "shipped", "deliver", "delivery", "delivered", "postage"),
    ("return", "returned", "returning", "send back", "take back"),
    ("refund", "refunded", "money back"),
    ("cost", "much", "fee", "charge"),
    ("long", "day", "week"),
    ("cancel", "canceled", "cancelled", "cancellation"),
    ("contact", "reach", "email"),
    ("warranty", "guarantee"),
)
_ASKING_TEXT = "how if many may policies policy should tell when who why will work"
_ASKING = frozenset(_ASKING_TEXT.split())
_HEADING = re.compile(r"(#{1,6}) +(.*)")
_UNSEEN = re.compile(r"\A---\n.*?\n---\n|<!--.*?(?:-->|\Z)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Passage:
    source: str  # Its headings, as in "Returns > Return window".
    text: str


@dataclass(frozen=True, slots=True)
class Match:
    passage: Passage
    is_close: bool  # It has most of what was asked, so it can be shown without being read first.


class Policies:
    def __init__(
        self,
        passages: Sequence[Passage],
        synonyms: Sequence[Sequence[str]] = (),
        language: str = "en",
    ) -> None:
        self._passages = passages
        self._language = language_of(language)
        stems, words = self._language.stems, self._language.words
        self._planner = QueryPlanner(self._language, [*_SYNONYMS, *synonyms])
        self._headings = [set(stems(passage.source)) for passage in passages]
        self._holders: dict[str, set[int]] = defaultdict(set)
        vocabulary: Counter[str] = Counter()
        for number, passage in enumerate(passages):
            text = f"{passage.source} {passage.text}"
            vocabulary.update(words(text))
            for stem in stems(text):
                self._holders[stem].add(number)
        self._speller = Speller(self._language, [word for word, _ in vocabulary.most_common()])

    def find(self, question: str, limit: int) -> list[Match]:
        """Best first. Rare words count for more, and so do words in a heading."""
        typed = [word for word in self._language.words(question) if word not in _ASKING]
        concepts = self._planner.plan(typed, self._language.filler_in(question))
        covered: dict[int, float] = defaultdict(float)
        scores: dict[int, float] = defaultdict(float)
        asked = 0.0
        for concept in self._speller.correct(self._speller.with_joined(concepts, typed)):
            holders = self._holding(concept)
            weight = log(1 + len(self._passages) / max(len(holders), 1))
            asked += weight
            for number in holders:
                covered[number] += weight
                scores[number] += weight * (1.5 if concept.is_in(self._headings[number]) else 1)
        best = sorted(scores, key=lambda number: (-scores[number], number))[:limit]
        return [Match(self._passages[number], covered[number] > asked * 0.55) for number in best]

    def _holding(self, concept: Concept) -> set[int]:
        return {
            number
            for phrase in concept.phrases + concept.compounds
            for number in set.intersection(*(self._holders.get(stem, set()) for stem in phrase))
        }


def read_passages(folder: Path) -> list[Passage]:
    files = sorted(
        path
        for path in folder.rglob("*.[mM][dD]")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    passages: list[Passage] = []
    size = 0
    for path in files:
        try:
            size += path.stat().st_size
            if size > MAX_BYTES:
                raise SetupError(f"The policies in {folder} exceed {MAX_BYTES:,} bytes.")
            passages += _passages(path.stem.capitalize(), path.read_text("utf-8-sig"))
        except UnicodeDecodeError:
            raise SetupError(f"{path} is not UTF-8. Save it as UTF-8.") from None
        except OSError as error:
            raise SetupError(f"{path}: {error.strerror}.") from None
    return passages


def _passages(name: str, markdown: str) -> Iterator[Passage]:
    headings, lines = {1: name}, list[str]()
    for line in [*_UNSEEN.sub("", markdown).splitlines(), "# "]:
        if not (heading := _HEADING.match(line)):
            lines.append(line)
            continue
        source = " > ".join(headings.values())
        yield from (Passage(source, text) for text in _pieces("\n".join(lines)))
        level, lines = len(heading[1]), []
        headings = {above: title for above, title in headings.items() if above < level}
        headings[level] = heading[2].strip("# ")


def _pieces(section: str) -> Iterator[str]:
    """A section stays whole if it can, so that a rule keeps its exceptions."""
    piece = ""
    for sentence in re.split(r"(?<=[.!?])\s+|\n\s*\n|\n(?=[-*|])", section):
        for part in textwrap.wrap(" ".join(sentence.split()), PASSAGE_LENGTH):
            if piece and len(piece) + len(part) >= PASSAGE_LENGTH:
                yield piece
                piece = ""
            piece = f"{piece} {part}".lstrip()
    if piece:
        yield piece
