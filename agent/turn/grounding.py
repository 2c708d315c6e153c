"""Keeping amounts that a model made up from reaching the shopper."""

import re
from collections.abc import Iterator

from google.adk.agents.context import Context

from agent.replies.amounts import amounts, limits, numbers
from agent.turn.events import events_of_turn, heard_in
from agent.turn.state import Turn, turn_of
from constants import ADK_HISTORY_STATE, ADK_PROPOSAL_STATE, ADK_SEARCH_RESULTS_STATE
from protocol import Json

_ORDER_REFERENCE = re.compile(r"\b[2-9A-Z]{5}-[2-9A-Z]{5}\b")  # VJKEZ-GMD35 is not 35 dalasi.
_WEIGHT = re.compile(r"\bpounds?\b", re.I)


def is_grounded(text: str, context: Context, passage: str = "") -> bool:
    """Whether each amount is in the conversation's records, the shopper's words or the passage."""
    turn, state = turn_of(context), context.session.state
    text = _ORDER_REFERENCE.sub("", text)
    stated = list(
        amounts(text if turn.audience.shop.currency == "GBP" else _WEIGHT.sub("lb", text))
    )
    if not stated:
        return True

    events, history = events_of_turn(context.session), state.get(ADK_HISTORY_STATE, [])
    heard = " | ".join([heard_in(events), *(words for words, _ in history)])
    # A tool that the merchant added is the merchant's own record.
    others = " | ".join(
        str(r.response)
        for r in turn.steps.other_responses(events)
        if "error" not in (r.response or {})
    )
    results = [step.result for step in turn.steps]
    results += [turn.ends.shown] if turn.ends.shown else []
    # Both sides go through the same reader, so "1.250" means the same in each.
    records = " | ".join(
        [
            heard,
            passage,
            others,
            *(said for _, said in history),
            *_noted(state.get(ADK_SEARCH_RESULTS_STATE, [])),
            *_noted(state.get(ADK_PROPOSAL_STATE, [])),
            *(text for result in results for text in result.on_record(turn.audience)),
        ]
    )
    known = {amount.value for amount in amounts(records)} | limits(heard) | numbers(others)
    known |= numbers(heard_in(events)) & numbers(" | ".join(_price_limits(turn)))
    signs = turn.audience.money(0) + records
    return all(amount.value in known and amount.sign in signs for amount in stated)


def _price_limits(turn: Turn) -> Iterator[str]:
    """What the model took for a limit, in whichever language the shopper gave it."""
    for step in turn.steps:
        yield from (str(step.arguments.get(name, "")) for name in ("min_price", "max_price"))


def _noted(views: list[Json]) -> Iterator[str]:
    for view in views:
        yield from (view.get(key, "") for key in ("title", "variant", "price"))
        yield from _noted(view.get("variants", []))
