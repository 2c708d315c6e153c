"""Searching on the shopper's own words before the model is asked, to save it a call."""

import re
from dataclasses import dataclass, replace
from itertools import accumulate

from google.adk.agents.context import Context

from agent.replies.answers import PoliciesRead
from agent.replies.products import Found
from agent.tools.answering import AnsweringTools
from agent.tools.catalog import PAGE_SIZE, presented
from store.catalog.model import Search
from store.catalog.search.language import language_of

MOST_PHRASES = 4
MOST_WORDS = 10  # A longer phrase is talk, and what it matched would be chance.
HITS = 12  # Shared among the phrases.
LOOSE_HITS = 3
VARIANTS = 32  # Shared too. Each one is some 90 bytes of prompt.
PASSAGES = 2
READ_LENGTH = 600

_BETWEEN_THINGS = re.compile(
    r"\b(?:(?:ship|deliver)(?: it| them)? to|my address)\b[^;!?\n]*"  # A street is no product.
    r"|[,;:!?\n]|\.(?!\S)|\b(?:and|plus|then|but)\b",
    re.I,
)
# The catalog's search would take these for part of a product's name.
_ASKING = re.compile(
    r"\b(?:add(?: \d+)?|put|take|order|remove|swap|(?:my|the) (?:basket|cart)|check ?out|how much"
    r"|cost|yes|no|ok|okay|thank|instead|too|more|another|first|second|third|last|ones?|two|three"
    r"|four|five|six|(?:jar|bag|box|pack|bottle|pair|carton|tin|can)(?:e?s)? of|i['\u2019]ll)\b",
    re.I,
)


@dataclass(frozen=True)
class Lookahead:
    desk: AnsweringTools

    async def products(self, heard: str, context: Context) -> dict[str, Found]:
        """The best few for each thing that is named, by the words that found them."""
        pieces = (_ASKING.sub(" ", p).split() for p in _BETWEEN_THINGS.split(heard[:READ_LENGTH]))
        named = dict.fromkeys(" ".join(piece) for piece in pieces if len(piece) <= MOST_WORDS)
        phrases, found = list(filter(self._names_something, named))[-MOST_PHRASES:], {}
        for phrase in phrases:
            search = Search(phrase, limit=min(PAGE_SIZE, HITS // len(phrases)))
            page = await self.desk.shop.catalog.search(search)
            sizes = accumulate(1 if p.variant_named else len(p.variants) for p in page.products)
            fitting = max(1, sum(size <= VARIANTS // len(phrases) for size in sizes))
            kept = page.products[: min(fitting, LOOSE_HITS) if page.partial else fitting]
            page = replace(page, products=kept, has_more=page.has_more or kept != page.products)
            if page.products:
                found[phrase] = await presented(page, context)
        return found

    def policies(self, heard: str) -> PoliciesRead | None:
        matches = self.desk.policies.find(heard[:READ_LENGTH], PASSAGES)
        is_likely = "?" in heard or any(match.is_close for match in matches)
        passages = [match.passage for match in matches]
        return PoliciesRead(heard, passages) if passages and is_likely else None

    def _names_something(self, phrase: str) -> bool:
        """A search for nothing but filler would list the whole catalog."""
        language = language_of(self.desk.shop.settings.language)
        return "@" not in phrase and not language.filler_in(phrase).issuperset(
            language.words(phrase)
        )
