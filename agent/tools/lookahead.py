"""Searching on the shopper's own words before the model is asked, to save it a call."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import accumulate, zip_longest

from google.adk.agents.context import Context

from agent.replies.answers import PoliciesRead
from agent.replies.products import CARD_DETAILS, Found, InBasket
from agent.tools.answering import AnsweringTools
from agent.tools.catalog import PAGE_SIZE, presented, room_for
from agent.turn.state import turn_of
from protocol import Json
from store.catalog.model import Product, Search, SearchPage
from store.catalog.search.language import language_of
from store.checkout.model import Checkout

MOST_PHRASES = 4
MOST_WORDS = 12  # A longer phrase is talk, and what it matched would be chance.
NAME_WORDS = 3  # That a longer phrase found nothing says little about what is sold.
HITS = 12  # Shared among the phrases.
LOOSE_HITS = 3
VARIANTS = 32  # Shared too. Each one is some 90 bytes of prompt.
PASSAGES = 2
READ_LENGTH = 600
SHORTEST_TYPO = 5  # Letters. A shorter word is one slip away from too many others.
PREVIEWED = 4
DESCRIBED_LINES = 3

_BETWEEN_THINGS = re.compile(
    r"\b(?:(?:ship|deliver)(?: it| them)? to|my address)\b[^;!?\n]*"  # A street is no product.
    r"|[,;:!?\n]|\.(?!\S)|\b(?:and|plus|then|but|or|vs|versus|und|oder|et|ou|y)\b",
    re.I,
)
# The catalog's search would take these for part of a product's name.
_ASKING = re.compile(
    r"\b(?:add(?: \d+)?|put|take|order|remove|swap|(?:my|the) (?:basket|cart)|check ?out|how much"
    r"|cost|yes|no|ok|okay|thank|instead|too|more|another|first|second|third|last|ones?|two|three"
    r"|four|five|six|(?:jar|bag|box|pack|bottle|pair|carton|tin|can)(?:e?s)? of|i['\u2019]?ll"
    r"|u|pls|plz|rn|ugh|hmm|ah|oh|yep|yeah|sorry|just|actually|really|maybe|guys|if|so|will|how"
    r"|ive|dont|doesnt|try|make|same|other|difference|between|made|weighs?|fine|lot|my total"
    r"|go ahead"
    r"|never mind|throw in|(?:ready to )?pay|a note|cheap(?:e(?:r|st))?"
    r"|(?:my|for) (?:wife|husband|mum|mom|dad|son|daughter|friend))\b",
    re.I,
)
_CHEAPEST = re.compile(r"\b(?:cheapest|least expensive)\b", re.I)
# An email address, a postal code, a phone number or a street. A town may be called Orange.
_CONTACT_DETAILS = re.compile(
    r"@|\d{4}|\b[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}\b|\b(?:street|st|road|rd|lane|avenue|ave)\b", re.I
)


@dataclass(frozen=True)
class Lookahead:
    desk: AnsweringTools

    async def products(self, heard: str, context: Context) -> dict[str, Found]:
        """The best few for each thing that is named, by the words that found them."""
        pieces = _BETWEEN_THINGS.split(heard[:READ_LENGTH])
        named = {" ".join(_ASKING.sub(" ", piece).split()): piece for piece in pieces}
        short = (phrase for phrase in named if len(phrase.split()) <= MOST_WORDS)
        phrases, found = list(filter(self._names_something, short))[-MOST_PHRASES:], {}
        for phrase in phrases:
            search = Search(phrase, limit=min(PAGE_SIZE, HITS // len(phrases)))
            if _CHEAPEST.search(named[phrase]):
                search = replace(search, sort="price_asc", in_stock_only=True)
            page = self._without_strays(await self.desk.shop.catalog.search(search), phrase)
            sizes = accumulate(1 if p.variant_named else len(p.variants) for p in page.products)
            fitting = max(1, sum(size <= VARIANTS // len(phrases) for size in sizes))
            kept = page.products[: min(fitting, LOOSE_HITS) if page.partial else fitting]
            page = replace(page, products=kept, has_more=page.has_more or kept != page.products)
            found[phrase] = await presented(page, context)
        turn = turn_of(context)
        if turn.preview and not _CONTACT_DETAILS.search(heard[:READ_LENGTH]):
            held = turn.ends.checkout
            in_basket = held.basket.quantities if held and held.status.is_open else {}
            if products := self._worth_showing(found, in_basket):
                await turn.preview(Found(SearchPage(products)), turn.audience)
        return found

    def for_model(self, likely: dict[str, Found], context: Context) -> Json:
        """A question gets whole descriptions, and what is not sold, so that it takes one call."""
        to, pages = turn_of(context).audience.model, [found.page for found in likely.values()]
        room = room_for(sum(len(page.products) for page in pages), context)
        views = {
            words: replace(found, page=replace(found.page, whole_range=()), room=room).for_model(to)
            for words, found in likely.items()
            if found.page.products
        }
        if not turn_of(context).ends.is_question:
            return {"likely": views}
        # Words in another language than the catalog's find nothing, whatever is sold.
        is_telling = turn_of(context).language in ("", self.desk.shop.settings.language)
        missed = (words for words in likely if words not in views)
        return {
            "likely": views,
            "searched_in_vain": is_telling and [w for w in missed if len(w.split()) <= NAME_WORDS],
            "all_that_is_sold": max((page.whole_range for page in pages), default=()),
        }

    async def in_basket(
        self, checkout: Checkout | None, likely: dict[str, Found], context: Context
    ) -> InBasket:
        """A question is often about what was just added."""
        latest = [*checkout.basket.quantities][-DESCRIBED_LINES:] if checkout else []
        known = await self.desk.shop.catalog.products(*latest) if latest else {}
        products = {product.id: product for product in known.values()}.values()
        read = {key for found in likely.values() for key in found.records}
        cards = {card.get("title") for card in context.session.state.get(CARD_DETAILS, [])}
        return InBasket([p for p in products if p.id not in read and p.title not in cards])

    def policies(self, heard: str, is_question: bool) -> PoliciesRead | None:
        if self.desk.few_passages is not None and is_question:
            return PoliciesRead(heard, self.desk.few_passages, is_all=True)
        if not is_question and _CONTACT_DETAILS.search(heard[:READ_LENGTH]):
            return None  # Names and streets would only be taken for misspelt words.
        matches = self.desk.policies.find(heard[:READ_LENGTH], PASSAGES)
        is_likely = is_question or any(match.is_close for match in matches)
        passages = [match.passage for match in matches]
        return PoliciesRead(heard, passages) if passages and is_likely else None

    def _without_strays(self, page: SearchPage, phrase: str) -> SearchPage:
        """Talk is not a query: "mum" is no slip for "mud", and "hold" is in many descriptions."""
        if not (page.partial or page.corrected):
            return page
        meant = [word for word in (page.corrected or "").split() if len(word) >= SHORTEST_TYPO]
        words = " ".join([phrase, *meant])
        kept = tuple(p for p in page.products if self._is_named(p, words, is_loose=False))
        return replace(page, products=kept, corrected=None)

    def _worth_showing(
        self, found: dict[str, Found], in_basket: Collection[str]
    ) -> tuple[Product, ...]:
        """Each thing's best first. The model can ignore a stray hit, but a shopper would wonder."""
        lists = [
            [
                product
                for product in hits.page.products
                if self._is_named(product, phrase, is_loose=hits.page.partial)
                and product.variants[0].in_stock
                and product.variants[0].id not in in_basket
                and not hits.ruled_out.get(product.id)
            ]
            for phrase, hits in found.items()
        ]
        products = {p.id: p for rank in zip_longest(*lists) for p in rank if p}
        return tuple(products.values())[:PREVIEWED]

    def _is_named(self, product: Product, phrase: str, is_loose: bool) -> bool:
        """Among other words, only its kind will do: "Olive Smith" names no olive oil."""
        language = language_of(self.desk.shop.settings.language)
        filler = language.filler_in(phrase)
        said = {language.stem(w) for w in language.words(phrase) if w not in filler and w.isalpha()}
        name = f"{product.title} {product.brand or ''}"
        if is_loose:
            name = language.head(language.words(product.title), language.filler) or ""
        return not said.isdisjoint(language.stems(f"{name} {product.category or ''}"))

    def _names_something(self, phrase: str) -> bool:
        """A search for nothing but filler would list the whole catalog."""
        language = language_of(self.desk.shop.settings.language)
        return "@" not in phrase and not language.filler_in(phrase).issuperset(
            language.words(phrase)
        )
