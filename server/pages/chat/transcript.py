"""A stored conversation as the storefront shows it, with today's prices and stock on its cards."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from constants import (
    BASKET_PROPOSAL_KEY,
    PRODUCT_RESULTS_KEY,
    SEARCH_SUGGESTIONS_KEY,
    SOURCES_KEY,
    UCP_CHECKOUT_KEY,
)
from executor.reply import Reply
from language.say import Language
from protocol import Json
from server.pages.chat.order_help import Help, caption, help_in
from server.pages.chat.products import Card, Comparison, cards_for, compare, numbered
from store.aftersale.model import Message, Thread
from store.catalog.model import Variant
from store.conversations.model import Press
from store.conversations.presses import still_to_add
from store.conversations.transcript import PastTurn, Transcript
from store.ids import digest
from store.orders.model import Order
from store.shop import Shop

_SEARCH, _ADD = "search_shopping_catalog", "add_to_checkout"
_STYLE = re.compile(r"<style[^>]*>(.*?)</style>", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A proposed basket."""

    lines: list[tuple[Variant, int]]
    goals: list[Json]
    to_add: dict[str, int]  # What the shopper has not yet added, by any means.
    is_accepted: bool
    message_id: str  # The same in every tab, so that the shop adds it once.

    @property
    def total(self) -> int:
        return sum(variant.price * quantity for variant, quantity in self.lines)

    @property
    def actions(self) -> list[Json]:
        return [
            {"action": _ADD, "product_id": key, "quantity": n} for key, n in self.to_add.items()
        ]

    @property
    def is_partly_added(self) -> bool:
        return self.to_add != {variant.id: quantity for variant, quantity in self.lines}


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    at: float
    heard: str = ""
    model_words: str = ""
    shop_words: str = ""
    cards: Sequence[Card] = ()
    comparison: Comparison | None = None  # In place of the cards.
    sources: Sequence[Json] = ()
    search_suggestions: Json | None = None
    categories: Sequence[str] = ()
    next_page: Json | None = None  # The action that shows more.
    suggestion: Suggestion | None = None
    is_about_checkout: bool = False
    order: Order | None = None
    help: Help = field(default_factory=Help)
    staff_answer: Message | None = None


async def entries(
    shop: Shop, transcript: Transcript, thread: Thread | None, say: Language
) -> list[Entry]:
    turns = transcript.turns
    replies = [Reply.load(turn.reply) for turn in turns]
    named = (key for reply in replies for key in (*_found(reply), *_proposed(reply)))
    cards = await cards_for(shop, list(dict.fromkeys(named)))
    said = [
        _entry(turn, reply, transcript, cards, say)
        for turn, reply in zip(turns, replies, strict=True)
    ]
    for index, (entry, reply) in enumerate(zip(said, replies, strict=True)):
        if reply.data.get(PRODUCT_RESULTS_KEY, {}).get("compare") and len(entry.cards) > 1:
            said[index] = replace(entry, comparison=await compare(shop, entry.cards, say))
    placed = [Entry(order.reference, order.created_at, order=order) for order in transcript.orders]
    answers = [
        Entry(f"staff-{number}", message.at, staff_answer=message)
        for number, message in enumerate(thread.messages if thread else ())
        if message.staff
    ]
    return sorted((*said, *placed, *answers), key=lambda entry: entry.at)


def _found(reply: Reply) -> list[str]:
    return [
        card["productID"] for card in reply.data.get(PRODUCT_RESULTS_KEY, {}).get("results", ())
    ]


def _proposed(reply: Reply) -> dict[str, int]:
    items = reply.data.get(BASKET_PROPOSAL_KEY, {}).get("items", ())
    return {item["product_id"]: item["quantity"] for item in items}


def _entry(
    turn: PastTurn,
    reply: Reply,
    transcript: Transcript,
    cards: Mapping[str, Card],
    say: Language,
) -> Entry:
    results = reply.data.get(PRODUCT_RESULTS_KEY, {})
    searches = [call.arguments for call in turn.tool_calls if call.tool == _SEARCH]
    search = searches[0] if len(searches) == 1 else {}
    next_page = None
    if search and results.get("has_more"):
        next_page = {**search, "action": _SEARCH, "page": _page(search) + 1}
    later = [past for past in transcript.turns if past.at > turn.at]
    presses = [press for press in transcript.presses if press.at > turn.at]
    suggestion = _suggestion(reply, later, presses, cards)
    # The words stand alone for other callers. Here the link is a button, and goals are on a card.
    link = reply.data.get(UCP_CHECKOUT_KEY, {}).get("continue_url")
    goals = tuple(f": {goal['text']}." for goal in suggestion.goals) if suggestion else ()
    # Format 0001 kept no authors, so there the shop's words are among the model's.
    words = {who: _without(text, link, goals) for who, text in reply.authors.items()}
    is_pressed = turn.heard.startswith("(pressed ")
    return Entry(
        id=reply.message_id,
        at=turn.at,
        heard=(_caption(search, say) or caption(turn, say)) if is_pressed else turn.heard,
        model_words=words["model"],
        shop_words=words["shop"],
        cards=numbered(_found(reply), cards),
        sources=reply.data.get(SOURCES_KEY, ()),
        search_suggestions=_search_suggestions(reply),
        categories=results.get("categories", ()),
        next_page=next_page,
        suggestion=suggestion,
        is_about_checkout=UCP_CHECKOUT_KEY in reply.data,
        help=help_in(turn, reply, later),
    )


def _without(words: str, link: str | None, goals: tuple[str, ...]) -> str:
    lines = (words.replace(f" {link}", "") if link else words).split("\n")
    return "\n".join(line for line in lines if not line.endswith(goals))


def _search_suggestions(reply: Reply) -> Json | None:
    """The styles go apart from the markup, since the page's policy refuses a style element."""
    html = reply.data.get(SEARCH_SUGGESTIONS_KEY, {}).get("html")
    return {"html": _STYLE.sub("", html), "styles": "".join(_STYLE.findall(html))} if html else None


def _page(search: Mapping[str, Any]) -> int:
    """A model may have written it as "2" or 2.0."""
    return int(float(search.get("page") or 1))


def _caption(search: Mapping[str, Any], say: Language) -> str:
    """What the button said."""
    return say("Show more") if _page(search) > 1 else search.get("category") or ""


def _suggestion(
    reply: Reply, later: Sequence[PastTurn], presses: Sequence[Press], cards: Mapping[str, Card]
) -> Suggestion | None:
    proposed = _proposed(reply)
    lines = [(cards[key].variant, quantity) for key, quantity in proposed.items() if key in cards]
    if not lines:
        return None
    calls = [call for turn in later for call in turn.tool_calls if call.tool == _ADD]
    tried = [call.arguments.get("product_id") for call in calls]
    added = [call.arguments.get("product_id") for call in calls if not call.error]
    to_add = still_to_add(
        {variant.id: quantity for variant, quantity in lines if variant.id not in added}, presses
    )
    return Suggestion(
        lines,
        reply.data[BASKET_PROPOSAL_KEY]["goals"],
        to_add,
        is_accepted=all(key in tried for key in to_add),
        message_id=digest("accept", reply.message_id, to_add),
    )
