"""Ending a turn: what the shop adds to the model's words, and what the conversation keeps."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from google.adk.events import Event
from google.adk.sessions import Session
from google.genai import types

from agent.replies.kept import AgainstBudget
from agent.replies.outcomes import Refused
from agent.replies.reply import Findings
from agent.replies.result import Memory, Source, present
from agent.turn.events import events_of_turn, heard_in, words_in
from agent.turn.state import Turn, kept_in
from constants import ADK_FINGERPRINT_STATE, ADK_HISTORY_STATE, ADK_PROPOSAL_STATE, SOURCES_KEY
from language.say import Language, paragraphs, sentences
from store.conversations.model import Press
from store.conversations.presses import still_to_add
from store.text import shorten

REMEMBERED_TURNS = 6
REMEMBERED_PRESSES = 8
REMEMBERED_LENGTH = 1000

_BUDGET_WARNING = "budget_warning"  # In the state: the one last given.


def close_turn(turn: Turn, session: Session, state: Memory) -> types.Content:
    """The shop's own part of the reply: text, and the data parts as one part's metadata."""
    events, say = events_of_turn(session), turn.audience.say
    found = Findings([*turn.steps.news(events), *turn.meanwhile.results], turn.audience)
    words = "" if turn.voice.is_outdated else words_in(events)
    cautions, sources = found.cautions(), found.sources() if words else []
    cautions = sentences(cautions, _over_budget(turn, found, session.state, state))
    summary = _summary(turn, found, events) if turn.steps.need_shops_account or not words else ""
    turn.ends.remembered = _heard(turn, events), paragraphs(words, summary, cautions)
    _remember(turn, session.state, state)
    found.remember(state)
    if found.checkout:
        state[ADK_FINGERPRINT_STATE] = found.checkout.fingerprint
    turn.ends.offered = found.offered()

    wants_data = turn.message.wants_data
    text = paragraphs(
        summary,
        cautions,
        standing_in(say) if turn.voice.fell_back else "",
        "" if wants_data else paragraphs(found.in_full(), _named(sources, say)),
    )
    turn.ends.closing, turn.ends.account = text.strip(), "" if summary else found.account()
    parts = [types.Part(text=text)] if text else []
    cited = present({SOURCES_KEY: [present(asdict(source)) for source in sources]})
    if wants_data and (data := found.data_parts() | cited):
        parts.append(types.Part(part_metadata=data))
    return types.Content(role="model", parts=parts)


def after_presses(stored: Mapping[str, Any], presses: Sequence[Press]) -> dict[str, Any]:
    """The state with the pages' buttons remembered. They share one turn, to leave room for talk."""
    state = dict(stored)
    if not presses:
        return state
    latest = presses[-REMEMBERED_PRESSES:]
    heard, said = ", ".join(p.heard for p in latest), sentences(*(p.said for p in latest))
    state[ADK_HISTORY_STATE] = _history_with(stored, heard, said or "Nothing changed.")
    if proposed := stored.get(ADK_PROPOSAL_STATE):
        left = still_to_add({item["product_id"]: item["quantity"] for item in proposed}, presses)
        state[ADK_PROPOSAL_STATE] = [
            item | {"quantity": left[item["product_id"]]}
            for item in proposed
            if item["product_id"] in left
        ]
    return state


def standing_in(say: Language) -> str:
    return say(
        "The assistant is unavailable just now. Simple rules answered, not a language model."
    )


def cut_short(say: Language) -> str:
    return say("I could not finish the rest just now, so check that nothing is missing.")


def _named(sources: Sequence[Source], say: Language) -> str:
    names = list(dict.fromkeys(f"{source.title} {source.url}".strip() for source in sources))
    text = say.plural("Source: {names}", "Sources: {names}", len(names), names="; ".join(names))
    return text if names else ""


def _over_budget(turn: Turn, found: Findings, stored: Mapping[str, Any], state: Memory) -> str:
    """Said when the figures change, so that a shopper who does not mind is not nagged."""
    checkout = found.checkout or turn.ends.checkout
    if not checkout:
        return ""
    warning = AgainstBudget(kept_in(turn, stored), checkout).in_words(turn.audience)
    if warning == stored.get(_BUDGET_WARNING, ""):
        return ""
    state[_BUDGET_WARNING] = warning
    return warning


def _summary(turn: Turn, found: Findings, events: Sequence[Event]) -> str:
    say, text = turn.audience.say, found.in_words()
    if not text and found.offered() and turn.voice.made_up != "deed":
        text = say("I could not check my answer, so here is what the shop has on record.")
    elif not text and turn.voice.made_up:
        excuse = {
            "amount": say(
                "I can only quote amounts from the shop's records. Ask me to look one up."
            ),
            "reference": say("I have no record of such an order in this conversation."),
            "deed": say("I have changed nothing just now."),
        }[turn.voice.made_up]
        shown = turn.ends.shown and replace(turn.ends.shown, is_browsing=True)
        text = sentences(excuse, shown.in_words(turn.audience) if shown else "")
    elif turn.voice.call_did_not_run and not turn.voice.is_cut_short:
        text = sentences(
            text, cut_short(say) if text else say("That did not work, and nothing was changed.")
        )
    elif not text and any(event.actions.requested_tool_confirmations for event in events):
        # Only ADK's own runners can ask.
        text = (
            say("That cannot be confirmed here.") if turn.message.turn else say("Please confirm.")
        )
    elif not text:
        text = say(
            "Sorry, I have no answer to that. You can search, change your basket or check out."
        )
    return f"{text} {cut_short(say)}".strip() if turn.voice.is_cut_short else text


def _heard(turn: Turn, events: Sequence[Event]) -> str:
    if turn.message.actions:
        return ", ".join(f"(pressed {action.tool})" for action in turn.message.actions)
    if events[0].get_function_responses():
        return "(confirmed)"
    return heard_in(events) or "(sent a file)"


def _history_with(stored: Mapping[str, Any], *heard_and_said: str) -> list[list[str]]:
    latest = [shorten(words, REMEMBERED_LENGTH) for words in heard_and_said]
    return [*stored.get(ADK_HISTORY_STATE, []), latest][-REMEMBERED_TURNS:]


def _remember(turn: Turn, stored: Mapping[str, Any], state: Memory) -> None:
    state[ADK_HISTORY_STATE] = history = _history_with(stored, *turn.ends.remembered or ())
    if proposed := stored.get(ADK_PROPOSAL_STATE):
        # What has been accepted must not be added again by a later "yes".
        added = [
            step.arguments["product_id"]
            for step in turn.steps
            if step.tool == "add_to_checkout" and not isinstance(step.result, Refused)
        ]
        left = [item for item in proposed if item["product_id"] not in added]
        # It lapses when they choose something else, or when the talk has moved on from it.
        is_passed_over = added and len(left) == len(proposed)
        is_recent = any(item["title"] in said for item in proposed for _, said in history)
        state[ADK_PROPOSAL_STATE] = left if is_recent and not is_passed_over else []
