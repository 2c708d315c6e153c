"""Answers to questions: the policies that were read, and the model's own reply."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from agent.replies.details import Details
from agent.replies.products import MOST_COMPARED, Found
from agent.replies.result import Audience, Result, Source
from language.say import sentences
from protocol import Json
from store.catalog.model import Variant
from store.catalog.policies import Passage
from store.conversations.model import Want


@dataclass(frozen=True)
class PoliciesRead(Result):
    """The passages that bear on a question. The model answers from them."""

    question: str
    passages: Sequence[Passage]
    closest: Passage | None = None  # It can be shown without being read first.
    whom_to_ask: str = ""
    is_all: bool = False  # The shop has no other passage.

    @property
    def needs_model(self) -> bool:
        return True

    def for_model(self, to: Audience) -> Json:
        policies = [{"source": passage.source, "text": passage.text} for passage in self.passages]
        if self.is_all and not policies:
            return {"policies": "The shop has published none, so look no further. Invent none."}
        others = {"other_policies": "none"} if self.is_all else {}
        return {"policies": policies or "None covers this. Invent none."} | others

    def in_words(self, to: Audience) -> str:
        if self.closest:
            return _quoted(self.closest, to)
        unknown = to.say("I do not know: I found nothing on that in the shop's policies.")
        return sentences(unknown, self.whom_to_ask)

    def sources(self, to: Audience) -> Iterator[Source]:
        if self.closest:
            yield Source(self.closest.source, self.closest.text)

    def wants(self) -> Iterator[Want]:
        if not self.passages:
            yield Want("question", self.question)

    def after(self, earlier: list[Result]) -> list[Result]:
        """A search that found nothing was only looking in the wrong place."""
        return [*(r for r in earlier if not isinstance(r, Found) or r.page.products), self]


@dataclass(frozen=True)
class Answer(Result):
    """The model's own words, with the cards and the sources that it chose."""

    ends_turn = True
    text: str
    cards: Found | None
    passages: Sequence[Passage]
    lacking: Sequence[Want]
    counts: Collection[int] = ()  # The numbers in the shopper's message.

    @property
    def spoken(self) -> str:
        return self.text

    @property
    def silences_model(self) -> bool | None:
        return False if self.cards or self.passages else None

    def for_model(self, to: Audience) -> Json:
        return {"message": "Not sent. Read what came with it, and answer again."}

    def in_words(self, to: Audience) -> str:
        """For when its own words were not fit to send."""
        return "\n".join(_quoted(passage, to) for passage in self.passages)

    def sources(self, to: Audience) -> Iterator[Source]:
        return (Source(passage.source, passage.text) for passage in self.passages)

    def on_record(self, to: Audience) -> Iterator[str]:
        if self.cards:
            yield from self.cards.on_record(to)
            yield from map(to.money, _sums([v.price for v in self.cards.offered()], self.counts))

    def offered(self) -> Iterator[Variant]:
        yield from self.cards.offered() if self.cards else ()

    def wants(self) -> Sequence[Want]:
        return self.lacking

    def after(self, earlier: list[Result]) -> list[Result]:
        """It takes the place of whatever the model read on the way to it."""
        others = [r for r in earlier if not isinstance(r, Found | Details | PoliciesRead)]
        return [*others, self, *filter(None, [self.cards])]


def _sums(prices: Sequence[int], counts: Collection[int]) -> set[int]:
    """What a model may work out about a few cards. With more, too many wrong sums would pass."""
    if len(prices) > MOST_COMPARED:
        return set()
    groups = (group for size in range(2, len(prices) + 1) for group in combinations(prices, size))
    return {
        *map(sum, groups),
        *(abs(a - b) for a, b in combinations(prices, 2) if a != b),
        *(price * count for price in prices for count in counts),
    }


def _quoted(passage: Passage, to: Audience) -> str:
    return to.say("From {source}: “{text}”", source=passage.source, text=passage.text)
