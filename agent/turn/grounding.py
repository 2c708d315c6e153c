"""Keeping amounts and order references that a model made up from reaching the shopper."""

import re
from collections.abc import Iterator

from google.adk.agents.context import Context

from agent.replies.note import HOST_CHAT, read_note
from agent.replies.outcomes import Refused
from agent.replies.proof.amounts import amounts, limits, numbers
from agent.replies.proof.references import references
from agent.replies.shipping import shipping_rates
from agent.turn.events import events_of_turn, heard_in
from agent.turn.state import Turn, kept_of, turn_of
from constants import ADK_HISTORY_STATE, ADK_PROPOSAL_STATE, ADK_SEARCH_RESULTS_STATE
from protocol import Json
from store.ids import REFERENCE_PATTERN

_WEIGHT = re.compile(r"\bpounds?\b", re.I)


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
        str(read_note(turn.ends.note) | {HOST_CHAT: ""}) if turn.ends.note else "",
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
    heard = " | ".join(
        [heard_in(events), *(words for words, _ in history), *kept_of(context).facts]
    )
    others = _from_other_tools(context)
    results = [step.result for step in turn.steps]
    results += filter(None, (turn.ends.shown, *turn.ends.noted))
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
            *(text for result in results for text in result.on_record(turn.audience.model)),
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
