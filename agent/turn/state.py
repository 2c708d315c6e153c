"""The turn in progress. It lives in `temp:` state, which ADK never stores."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from google.adk.agents.context import Context

from agent.models.meter import Meter
from agent.replies.checkout import CheckoutShown
from agent.replies.kept import Kept, Remembered
from agent.replies.products import Found
from agent.replies.proof.draft import Draft
from agent.replies.result import Audience, Result
from agent.turn.events import events_of_turn, heard_in
from agent.turn.message import Action, Incoming, json_object
from agent.turn.steps import Steps
from constants import ADK_HISTORY_STATE, ADK_LANGUAGE_STATE, ADK_TURN_STATE, DEFAULT_PORT
from language.choosing import OTHER, conversation_language
from language.say import LOCALES
from protocol.http.callers import Caller
from protocol.ucp.terms import Terms
from store.catalog.model import Variant
from store.checkout.model import Access, Checkout
from store.conversations.model import OpenTurn
from store.shop import Shop

MadeUp = Literal["amount", "reference", "deed"]
Preview = Callable[[Found, Audience], Awaitable[None]]


@dataclass(slots=True)
class Voice:
    """How the model's part of the turn went."""

    draft: Draft = field(default_factory=Draft)
    fell_back: bool = False  # The offline model is standing in.
    is_cut_short: bool = False  # The model failed, or its budget ran out, after a step had run.
    call_did_not_run: bool = False  # In its latest calls.
    made_up: MadeUp | None = None
    was_sent_back: bool = False  # An answer of its was, which happens once at most.
    is_outdated: bool = False  # A button has made its words untrue.


@dataclass(slots=True)
class Bookends:
    """What the turn began and ended with."""

    note: str | None = None
    is_question: bool = False  # So the model is given more to read.
    shown: CheckoutShown | None = None  # The checkout or order in the note.
    noted: list[Result] = field(default_factory=list)  # What it guesses will be needed.
    earlier_order: str = ""  # What the note says of the order before that checkout.
    remembered: tuple[str, str] | None = None  # What was heard and said, once it has closed.
    offered: list[Variant] = field(default_factory=list)  # What the reply shows.
    closing: str = ""  # The shop's own end of the reply's text.
    account: str = ""  # The shop's account of each change, to stand beside a model's words.

    @property
    def checkout(self) -> Checkout | None:
        """As it stood in the note."""
        return self.shown.checkout if self.shown else None


@dataclass(slots=True)
class Meanwhile:
    """What buttons did while the turn ran."""

    version: int | None = None  # Of the conversation, when the model was last told of it.
    told: dict[int, list[Result]] = field(default_factory=dict)  # By the steps taken until then.
    results: list[Result] = field(default_factory=list)  # For the reply, after the steps' own.


@dataclass(frozen=True, eq=False, repr=False)
class Turn:
    message: Incoming
    audience: Audience
    meter: Meter = field(default_factory=Meter)
    steps: Steps = field(default_factory=Steps)
    voice: Voice = field(default_factory=Voice)
    ends: Bookends = field(default_factory=Bookends)
    language: str = ""  # The shopper's, if it is known and the shop speaks it.
    meanwhile: Meanwhile = field(default_factory=Meanwhile)
    opened: OpenTurn | None = None  # None when ADK's own runner keeps the conversation.
    preview: Preview | None = None  # Shows products to a caller who is waiting on a stream.

    @property
    def read(self) -> list[Result]:
        """All that the model was given: in the note, and by its calls."""
        steps = (step.result for step in self.steps)
        return [*filter(None, [self.ends.shown]), *self.ends.noted, *steps]

    def __deepcopy__(self, memo: object) -> "Turn":
        # ADK copies state between events, and there must stay one of these for each turn.
        return self


async def new_turn(
    message: Incoming, shop: Shop, conversation_id: str, state: dict[str, Any], meter: Meter
) -> Turn:
    """If the message changes the conversation's language, `state` and the checkout follow."""
    before = state.get(ADK_LANGUAGE_STATE, "")
    language = conversation_language(message.text, before)
    turn = _turn_in(language, message, shop, meter)
    if language != before:
        state[ADK_LANGUAGE_STATE] = language
        if turn.language and ADK_HISTORY_STATE in state:  # A first message has no checkout.
            access = Access("conversation", conversation_id, message.caller.owner)
            await shop.checkouts.note_language(access, turn.language)
    return turn


def _turn_in(language: str, message: Incoming, shop: Shop, meter: Meter) -> Turn:
    """`language` is the conversation's."""
    known = language if language in LOCALES else message.caller.language
    terms = message.terms.speaking(known, shop.settings.language)
    steps = Steps(has_shoppers_language=language != OTHER)
    return Turn(replace(message, terms=terms), Audience(shop, terms), meter, steps, language=known)


def begin_turn(context: Context, shop: Shop) -> Turn:
    """The executor supplies the turn. Under ADK's own runners there is none, so it starts here."""
    # On the session itself: a change through `context.state` would put it in an event.
    state = context.session.state
    if ADK_TURN_STATE not in state:
        base_url = shop.settings.public_url or f"http://127.0.0.1:{DEFAULT_PORT}"
        heard = heard_in(events_of_turn(context.session))
        action = Action.of(json_object(heard))
        message = Incoming(Caller(base_url), Terms(base_url), actions=(action,) if action else ())
        language = conversation_language("" if action else heard, state.get(ADK_LANGUAGE_STATE, ""))
        if language:
            context.state[ADK_LANGUAGE_STATE] = language
        state[ADK_TURN_STATE] = _turn_in(language, message, shop, Meter())
    return turn_of(context)


def turn_of(context: Context) -> Turn:
    turn: Turn = context.session.state[ADK_TURN_STATE]
    return turn


def kept_of(context: Context) -> Kept:
    return kept_in(turn_of(context), context.session.state)


def kept_in(turn: Turn, state: Mapping[str, Any]) -> Kept:
    """With what this turn has added so far."""
    results = [step.result for step in turn.steps]
    changed = (result.kept for result in reversed(results) if isinstance(result, Remembered))
    return next(changed, Kept.of(state))


def access_of(context: Context) -> Access:
    """A conversation has one current checkout. Not by user: `adk web` has only one."""
    return access_in(turn_of(context), context.session.id)


def access_in(turn: Turn, conversation_id: str) -> Access:
    """A model may edit only the checkout that was current, or next, when it was briefed."""
    caller, subscriber = turn.message.caller, turn.message.terms.subscriber
    sequence = None if turn.ends.note is None else 0
    if shown := turn.ends.checkout:
        sequence = shown.sequence + shown.status.is_finished
    return Access(
        "conversation",
        conversation_id,
        caller.owner,
        caller.client,
        subscriber,
        turn.language,
        sequence,
        is_in_turn=turn.opened is not None,
    )
