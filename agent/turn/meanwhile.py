"""Buttons do not wait for a turn, so the turn catches up with what they did."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from google.adk.agents.context import Context
from google.adk.models import LlmRequest
from google.adk.sessions import Session

from agent.replies.checkout import CheckoutShown
from agent.replies.kept import Kept, Remembered
from agent.replies.orders import OrderShown
from agent.replies.outcomes import Done, Refused
from agent.replies.proof.amounts import amounts
from agent.replies.result import Audience, Result, present
from agent.specialists.exclusions import screen
from agent.turn.closing import after_presses
from agent.turn.events import events_of_turn, words_in
from agent.turn.state import Turn, access_in, turn_of
from constants import ADK_HISTORY_STATE, ADK_KEPT_STATE, ADK_LANGUAGE_STATE
from store.checkout.model import Checkout
from store.conversations.model import Stored

Record = CheckoutShown | OrderShown


@dataclass(frozen=True)
class Cautions(Result):
    sentences: Sequence[str]

    def in_words(self, to: Audience) -> str:
        return ""

    def cautions(self, to: Audience) -> Iterable[str]:
        return self.sentences


async def tell_the_model(context: Context, request: LlmRequest) -> None:
    """Before a later model call. The news joins the latest tool result, which it outdates.

    The note stays as it was, since "the second one" means the list on show when they typed it.
    """
    turn, session = turn_of(context), context.session
    events, meanwhile = events_of_turn(session), turn.meanwhile
    responses = events[-1].get_function_responses()
    if not (turn.opened and responses) or turn.steps.finish_the_request(events):
        return
    version = meanwhile.version or turn.opened.stored.version
    stored = await turn.audience.shop.conversations.changed_since(turn.opened.lease, version)
    if not stored:
        return
    state = after_presses(stored.state, stored.presses)
    session.state[ADK_KEPT_STATE] = Kept.of(state).as_json()
    kept, records = _keep_both(turn, state), await _as_they_stand(turn, session.id)
    meanwhile.version, meanwhile.told[len(list(turn.steps))] = stored.version, [*records]
    turn.ends.noted += records

    known = session.state.get(ADK_HISTORY_STATE, [])
    pressed = [" ".join(pair) for pair in state.get(ADK_HISTORY_STATE, []) if pair not in known]
    news = {"pressed": pressed, "shopper": kept.for_model()}
    for record in records:
        news |= record.for_model(turn.audience.model)
    # The request has its own copy of the event, and later requests are made from the event.
    sent = (part.function_response for part in request.contents[-1].parts or ())
    for response in (responses[-1], *[response for response in sent if response][-1:]):
        response.response = {**(response.response or {}), "since_their_message": present(news)}


async def catch_up(turn: Turn, session: Session, stored: Stored) -> None:
    """Make the turn one that ran after all that is stored, ready to be closed again."""
    state, events = after_presses(stored.state, stored.presses), events_of_turn(session)
    for event in events:  # What the merchant's own tools and plugins keep.
        state |= event.actions.state_delta
    kept, is_typed = _keep_both(turn, state), not turn.message.actions
    if is_typed and ADK_LANGUAGE_STATE in session.state:
        state[ADK_LANGUAGE_STATE] = session.state[ADK_LANGUAGE_STATE]
    session.state = state
    if is_typed:  # An action's reply stays its own: a receipt, say, and not the next basket.
        await _revise_reply(turn, session.id, words_in(events), kept)


def codes_seen(turn: Turn) -> set[str]:
    """The discount codes that the model was told of, or set itself."""
    shown = (checkout.basket.codes for checkout in _told_of(turn))
    own = (s.arguments.get("discount_codes") for s in turn.steps if isinstance(s.result, Done))
    return {code for codes in (*shown, *own) for code in codes or ()}


def is_new_to_the_model(turn: Turn, variant_id: str) -> bool:
    """Whether the model takes it that the basket has none of this."""
    if turn.message.actions or turn.ends.note is None:
        return False
    held = {key for seen in _told_of(turn) if seen.status.is_open for key in seen.basket.quantities}
    own = [s.arguments.get("product_id") for s in turn.steps if isinstance(s.result, Done)]
    return variant_id not in held and variant_id not in own


def _told_of(turn: Turn) -> list[Checkout]:
    """In the note, or as news of a button."""
    told = [turn.ends.shown, *turn.ends.noted]
    return [view.checkout for view in told if isinstance(view, CheckoutShown)]


async def _revise_reply(turn: Turn, conversation_id: str, words: str, kept: Kept) -> None:
    seen, to = _seen(turn), turn.audience
    results, cautions, is_outdated = list[Result](), list[str](), False
    for now in await _as_they_stand(turn, conversation_id):
        views = [view for view in seen if _subject(view) == _subject(now)]
        if views and all(_gist(view, to) == _gist(now, to) for view in views):
            continue
        results.append(now)
        is_outdated |= _quotes_old_sums(words, views, now, to)
        last = views[-1] if views else None
        if last and _gist(last, to) == _gist(now, to):
            continue  # The model knew.
        was_ordered = isinstance(last, CheckoutShown) and last.order
        if isinstance(now, OrderShown) or (was_ordered and now.order):
            is_outdated = True
            continue
        cautions.append(
            to.say("Your basket changed while I was answering.")
            if now.checkout.status.is_open
            else to.say("You checked out while I was answering.")
        )
    # An add and an allergy that came at the same time were not checked against each other.
    before = turn.ends.shown.checkout.basket.quantities if turn.ends.shown else {}
    held = [view for view in (*seen, *results) if isinstance(view, CheckoutShown)][-1:]
    added = [key for view in held for key in view.checkout.basket.quantities if key not in before]
    cautions += (await screen(added, kept.avoid, to)).clashes
    turn.meanwhile.results, turn.voice.is_outdated = [*results, Cautions(cautions)], is_outdated


def _keep_both(turn: Turn, state: Mapping[str, Any]) -> Kept:
    """Make what the turn remembered or forgot a change to what is now stored."""
    kept = Kept.of(state)

    def rebased(result: Result) -> Result:
        nonlocal kept
        if not isinstance(result, Remembered):
            return result
        before, old, new = kept, result.before, result.kept
        kept = Kept(
            _changed(before.facts, old.facts, new.facts),
            _changed(before.avoid, old.avoid, new.avoid),
            before.budget if new.budget == old.budget else new.budget,
        )
        return replace(result, kept=kept, before=before)

    turn.steps.revise(rebased)
    return kept


def _changed(entries: Sequence[str], old: Sequence[str], new: Sequence[str]) -> tuple[str, ...]:
    staying = (entry for entry in entries if entry in new or entry not in old)
    return tuple(dict.fromkeys([*staying, *(entry for entry in new if entry not in old)]))


def _seen(turn: Turn) -> list[Record]:
    """Each checkout and order that the model was shown, oldest first."""
    told = turn.meanwhile.told
    results = [turn.ends.shown, *turn.ends.noted, *told.get(0, ())]
    for count, step in enumerate(turn.steps, start=1):
        match step.result:
            case Done(checkout=checkout) if checkout:
                results.append(CheckoutShown(checkout))
            case Refused(shown=shown):
                results.append(shown)
            case result:
                results.append(result)
        results += told.get(count, ())
    return [result for result in results if isinstance(result, Record)]


async def _as_they_stand(turn: Turn, conversation_id: str) -> list[Record]:
    shop, records = turn.audience.shop, list[Record]()
    if checkout := await shop.checkouts.find(access_in(turn, conversation_id)):
        records.append(await CheckoutShown(checkout, is_browsing=True).with_order(shop))
    orders = {_subject(view): view for view in _seen(turn) if isinstance(view, OrderShown)}
    for shown in orders.values():
        order = await shop.orders.by_token(shown.found.order.token)
        options = await shop.aftersale.changes.options(order)
        records.append(replace(shown, found=replace(shown.found, order=order), options=options))
    return records


def _subject(record: Record) -> str:
    return record.found.order.id if isinstance(record, OrderShown) else "checkout"


def _gist(record: Record, to: Audience) -> object:
    """Differs when what a model said of the record may no longer hold."""
    if isinstance(record, OrderShown) or record.order:
        return record.in_words(to)
    checkout = record.checkout
    return checkout.fingerprint, checkout.status.is_open or checkout.status


def _quotes_old_sums(words: str, views: Sequence[Record], now: Record, to: Audience) -> bool:
    def values(texts: Iterable[str]) -> set[object]:
        return {amount.value for amount in amounts(" | ".join(texts))}

    old = values(text for view in views for text in view.on_record(to.model))
    return not values([words]).isdisjoint(old - values(now.on_record(to.model)))
