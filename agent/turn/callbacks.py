"""The callbacks that shape a turn: when the model is called, when to stop, and what is sent."""

import inspect
from typing import Any
from uuid import uuid4

from google.adk.agents.callback_context import CallbackContext
from google.adk.events import Event
from google.adk.models import LlmRequest, LlmResponse
from google.adk.tools import BaseTool, ToolContext
from google.genai import types

from agent.models import offline
from agent.models.meter import current_meter
from agent.replies.note import write_note
from agent.replies.proof.amounts import in_local_format
from agent.replies.proof.draft import Draft
from agent.tools.shop_tool import ShopTool
from agent.turn.closing import close_turn
from agent.turn.events import events_of_turn, latest_calls, text_of
from agent.turn.grounding import made_up_in
from agent.turn.state import MadeUp, Turn, turn_of
from constants import ADK_TURN_STATE
from language.say import ENGLISH
from protocol import Json

MAX_CALLS_AT_ONCE = 32

_WHY_NOT_SENT: dict[MadeUp, str] = {
    "amount": "It has an amount that is not on record, such as a sum of your own. Leave that out."
    " A description's amount of cover or donation may be quoted word for word, in quotation marks.",
    "reference": "It has an order reference that is not on record.",
    "deed": "It says that something was done which no call did in this turn. Make the call if they"
    " asked for it, or else say only how things stand.",
}


def before_model(callback_context: CallbackContext, llm_request: LlmRequest) -> LlmResponse | None:
    """An action becomes its tool call. Free text goes to the model."""
    turn, events = turn_of(callback_context), _own_events(callback_context)
    if turn.message.actions:
        actions = () if latest_calls(events) else turn.message.actions
        return offline.response(
            [types.Part.from_function_call(name=a.tool, args=a.arguments) for a in actions]
        )
    if turn.steps.finish_the_request(events) and not _send_back(callback_context, llm_request):
        # Words that came as an argument are checked and sent like any others.
        said = offline.response([types.Part(text=turn.steps.spoken(events))])
        turn.voice.call_did_not_run = False
        after_model(callback_context, said)
        return said
    # Either there is no such tool, or a plugin kept one of the shop's from running.
    failed = {r.id for r in turn.steps.other_responses(events) if "error" in (r.response or {})}
    turn.voice.call_did_not_run = any(
        isinstance(llm_request.tools_dict.get(call.name or ""), ShopTool | None)
        for call in latest_calls(events)
        if call.id in failed
    )
    current_meter.set(turn.meter)
    offline.current_language.set(turn.audience.say)
    return offline.answer(llm_request) if turn.voice.fell_back else None


def _send_back(context: CallbackContext, llm_request: LlmRequest) -> bool:
    """An answer that would be dropped gets one more try, unless the shop has a failure to tell."""
    turn, events = turn_of(context), events_of_turn(context.session)
    is_shops_turn = turn.steps.silence_model(events) or any(s.result.has_failed for s in turn.steps)
    if turn.voice.was_sent_back or is_shops_turn:
        return False
    if not (made_up := made_up_in(turn.steps.spoken(events), context)):
        return False
    turn.voice.was_sent_back, turn.voice.made_up = True, made_up
    why = types.Part(text=write_note({"answer_not_sent": _WHY_NOT_SENT[made_up]}))
    llm_request.contents.append(types.Content(role="user", parts=[why]))
    return True


def after_model(callback_context: CallbackContext, llm_response: LlmResponse) -> None:
    """Take out words that the shopper must not see, before ADK streams or stores them.

    It edits the response in place, since returning one would skip any callback added after it.
    """
    turn, events = turn_of(callback_context), events_of_turn(callback_context.session)
    if turn.voice.call_did_not_run or turn.steps.silence_model(events):
        _drop_words(llm_response)
    text = text_of(llm_response)

    def check(words: str) -> bool:
        return not made_up_in(words, callback_context)

    if llm_response.partial:
        ready = turn.voice.draft.release(text, check)
        parts = [types.Part(text=ready)]
        llm_response.content = types.Content(role="model", parts=parts) if ready else None
        return
    turn.voice.draft = Draft()
    if _is_usable(llm_response):
        turn.voice.made_up = made_up_in(text, callback_context) if text else None
    if turn.voice.made_up:
        _drop_words(llm_response)
    elif turn.audience.say is not ENGLISH:
        _localise_money(llm_response, turn)
    _give_own_ids(llm_response, events)
    if not _is_usable(llm_response):
        llm_response.content = llm_response.finish_reason = None
        llm_response.error_code = llm_response.error_message = None


def on_model_error(
    callback_context: CallbackContext, llm_request: LlmRequest, error: Exception
) -> LlmResponse:
    """The offline model stands in, unless a step has run: it must not run again."""
    turn = turn_of(callback_context)
    if latest_calls(_own_events(callback_context)):
        turn.voice.is_cut_short = not (turn.voice.was_sent_back and turn.voice.made_up)
        return offline.response([])
    turn.voice.fell_back = True
    return offline.answer(llm_request)


def after_tool(
    tool: BaseTool, args: dict[str, Any], tool_context: ToolContext, tool_response: Json
) -> None:
    """End the turn with no further model call, when the records can write the reply."""
    if not isinstance(tool, ShopTool):
        return
    turn, events = turn_of(tool_context), _own_events(tool_context)
    is_pressed = turn.message.actions or tool_context.tool_confirmation
    is_finished = turn.steps.finish_the_request(events) and not turn.steps.spoken(events)
    if turn.steps.have_answered(events) if is_pressed else is_finished:
        tool_context.actions.skip_summarization = True


def after_agent(callback_context: CallbackContext) -> types.Content | None:
    """Emit the shop's part of the reply, and the data parts beside it."""
    # There is no turn if a plugin or callback ended the run before anything was asked.
    turn: Turn | None = callback_context.session.state.get(ADK_TURN_STATE)
    return close_turn(turn, callback_context.session, callback_context.state) if turn else None


# ADK asks for a callback's signature at every call, and `inspect` prefers a stored one.
for _callback in (before_model, after_model, after_tool, after_agent):
    _callback.__signature__ = inspect.signature(_callback)  # type: ignore[union-attr]


def _own_events(context: CallbackContext) -> list[Event]:
    """Another agent may have had the turn first."""
    return [e for e in events_of_turn(context.session) if e.author == context.agent_name]


def _drop_words(response: LlmResponse) -> None:
    parts = (response.content and response.content.parts) or []
    response.content = types.Content(
        role="model", parts=[p for p in parts if p.thought or not p.text]
    )


def _localise_money(response: LlmResponse, turn: Turn) -> None:
    to = turn.audience
    for part in (response.content and response.content.parts) or []:
        if part.text and not part.thought:
            part.text = in_local_format(part.text, to.shop.currency, to.say.code)


def _give_own_ids(response: LlmResponse, events: list[Event]) -> None:
    """Some servers number each response's calls from zero, but a step is known by its call's id."""
    taken = {call.id for event in events for call in event.get_function_calls()}
    parts = (response.content and response.content.parts) or []
    for place, part in enumerate(parts):
        if (call := part.function_call) and call.id:
            if call.id in taken:
                # Short and plain, since vendors differ in what they take back.
                call = call.model_copy(update={"id": uuid4().hex[:9]})
                parts[place] = part.model_copy(update={"function_call": call})
            taken.add(call.id)


def _is_usable(response: LlmResponse) -> bool:
    """One that is empty, blocked or asks for too much at once ends the turn quietly."""
    parts = (response.content and response.content.parts) or []
    calls = sum(1 for part in parts if part.function_call)
    return calls <= MAX_CALLS_AT_ONCE and bool(calls or text_of(response).strip())
