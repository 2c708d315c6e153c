"""Keeping what a model made up from the shopper: amounts, order references and deeds."""

import re
from collections.abc import Iterator

from google.adk.agents.context import Context

from agent.replies.kept import Remembered
from agent.replies.note import HOST_CHAT, read_note
from agent.replies.outcomes import Done, Refused
from agent.replies.products import CARD_DETAILS
from agent.replies.proof.amounts import amounts, limits, numbers
from agent.replies.proof.claims import Claim, claims
from agent.replies.proof.quotations import without_quotations
from agent.replies.proof.references import references
from agent.replies.shipping import shipping_rates
from agent.turn.events import events_of_turn, heard_in
from agent.turn.state import MadeUp, Turn, kept_of, turn_of
from constants import ADK_HISTORY_STATE, ADK_PROPOSAL_STATE, ADK_SEARCH_RESULTS_STATE
from protocol import Json
from store.ids import REFERENCE_PATTERN

_WEIGHT = re.compile(r"\bpounds?\b", re.I)
_HEARSAY = dict.fromkeys((HOST_CHAT, "likely", "searched_in_vain"))  # Of the note.
_ORDER_WORDS: dict[Claim, str] = {
    "placed": REFERENCE_PATTERN,
    "canceled": r"[Cc]anceled",
    "refunded": r"[Rr]efund",
}


def made_up_in(text: str, context: Context) -> MadeUp | None:
    """Why these words may not be sent to the shopper."""
    turn, state = turn_of(context), context.session.state
    read = [text for result in turn.read for text in result.descriptions()]
    read += [card.get("description", card.get("about", "")) for card in state.get(CARD_DETAILS, [])]
    if not has_known_amounts(without_quotations(text, read), context):
        return "amount"
    if not _has_known_references(text, context, ""):
        return "reference"
    return None if all(_has_happened(claim, context) for claim in claims(text)) else "deed"


def _has_happened(claim: Claim, context: Context) -> bool:
    turn = turn_of(context)
    if _from_other_tools(context):
        return True  # Only the merchant knows what their own tools do.
    if claim in _ORDER_WORDS:
        views = [result.for_model(turn.audience.model) for result in turn.read]
        orders = [view.get("checkout", {}).get("order", "") for view in views]
        orders += [view.get("found_order", {}).get("state", "") for view in views]
        return bool(re.search(_ORDER_WORDS[claim], " ".join([turn.ends.earlier_order, *orders])))
    if any(step.result.may_be_explained for step in turn.steps):
        return False  # It could be said of the very thing that was refused.
    tools = {step.tool for step in turn.steps if isinstance(step.result, Done | Remembered)}
    return bool(tools - {"get_checkout", "remember" if claim == "added" else "add_to_checkout"})


def all_heard(context: Context) -> str:
    """The shopper's own words, and what is kept of older ones."""
    history = context.session.state.get(ADK_HISTORY_STATE, [])
    latest = heard_in(events_of_turn(context.session))
    return " | ".join([latest, *(words for words, _ in history), *kept_of(context).told])


def is_grounded(text: str, context: Context, passage: str = "") -> bool:
    return _has_known_references(text, context, passage) and has_known_amounts(
        text, context, passage
    )


def _has_known_references(text: str, context: Context, passage: str) -> bool:
    """The shopper's own words prove no order. Nor do a host's, or an error that quotes them."""
    if not (named := references(text)):
        return True
    turn, history = turn_of(context), context.session.state.get(ADK_HISTORY_STATE, [])
    results = (step.result for step in turn.steps if not isinstance(step.result, Refused))
    records = [
        passage,
        str(read_note(turn.ends.note) | _HEARSAY) if turn.ends.note else "",
        _from_other_tools(context),
        *(said for _, said in history),
        *(str(result.for_model(turn.audience.model)) for result in results),
    ]
    known = " ".join(records)
    return all(re.search(rf"\b{re.escape(name)}\b", known, re.I) for name in named)


def has_known_amounts(text: str, context: Context, passage: str = "") -> bool:
    """Whether each amount is in the conversation's records, the shopper's words or the passage."""
    turn, state = turn_of(context), context.session.state
    text = re.sub(rf"\b{REFERENCE_PATTERN}\b", "", text)  # VJKEZ-GMD35 is not 35 dalasi.
    stated = list(
        amounts(text if turn.audience.shop.currency == "GBP" else _WEIGHT.sub("lb", text))
    )
    if not stated:
        return True

    events, history = events_of_turn(context.session), state.get(ADK_HISTORY_STATE, [])
    heard, others = all_heard(context), _from_other_tools(context)
    # Both sides go through the same reader, so "1.250" means the same in each.
    records = " | ".join(
        [
            heard,
            passage,
            others,
            str(shipping_rates(None, turn.audience.model)),
            turn.ends.earlier_order,
            *(said for _, said in history),
            *_noted(state.get(ADK_SEARCH_RESULTS_STATE, [])),
            *_noted(state.get(ADK_PROPOSAL_STATE, [])),
            *(text for result in turn.read for text in result.on_record(turn.audience.model)),
        ]
    )
    known = {amount.value for amount in amounts(records)} | limits(heard) | numbers(others)
    known |= numbers(heard_in(events)) & numbers(" | ".join(_price_limits(turn)))
    signs = turn.audience.money(0) + turn.audience.model.money(0) + records
    return all(amount.value in known and amount.sign in signs for amount in stated)


def _from_other_tools(context: Context) -> str:
    """A tool that the merchant added is the merchant's own record."""
    responses = turn_of(context).steps.other_responses(events_of_turn(context.session))
    return " | ".join(str(r.response) for r in responses if "error" not in (r.response or {}))


def _price_limits(turn: Turn) -> Iterator[str]:
    """What the model took for a limit, in whichever language the shopper gave it."""
    for step in turn.steps:
        yield from (str(step.arguments.get(name, "")) for name in ("min_price", "max_price"))


def _noted(views: list[Json]) -> Iterator[str]:
    for view in views:
        yield from (view.get(key, "") for key in ("title", "variant", "price", "was", "saves"))
        yield from _noted(view.get("variants", []))
