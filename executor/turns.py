"""Running one message through the ADK runner, exactly once."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import replace
from functools import partial

from google.adk.agents import LlmAgent, RunConfig
from google.adk.agents.run_config import StreamingMode
from google.adk.apps import App
from google.adk.events import Event
from google.adk.runners import Runner
from google.adk.sessions import Session
from google.adk.telemetry.context import TelemetryConfig
from google.genai import types

from agent.factory import AGENT_NAME
from agent.models.meter import Meter, current_meter
from agent.replies.person import answers_in, thread_document
from agent.replies.reply import Findings
from agent.settings import AgentLimits
from agent.tools.toolset import shop_tools
from agent.turn.closing import after_presses, close_turn
from agent.turn.events import events_of_turn, words_in
from agent.turn.meanwhile import catch_up
from agent.turn.message import Incoming
from agent.turn.sessions import TurnSessions, lasting_state
from agent.turn.state import Preview, Turn, new_turn
from constants import ADK_PERSON_STATE, ADK_TURN_STATE, PERSON_KEY
from executor.reply import Reply
from language.say import Language, paragraphs
from protocol.http.rates import RateLimit
from store.aftersale.model import Thread
from store.checkout.model import Status
from store.conversations.model import FinishedTurn, OpenTurn
from store.shop import Shop

Observer = Callable[[Event, Language], Awaitable[None]]


class Turns:
    def __init__(self, shop: Shop, app: App, limits: AgentLimits, model_calls: RateLimit) -> None:
        self._shop, self._limits, self._model_calls = shop, limits, model_calls
        self._daily_calls = limits.calls_a_day(shop.is_local)
        assert isinstance(app.root_agent, LlmAgent)
        self.actions = [tool.name for tool in shop_tools(app.root_agent) if tool.is_action]
        self._sessions = TurnSessions(app)
        self._runner = Runner(app=app, session_service=self._sessions)
        # Given none, ADK reads the environment for each span. Its experimental conventions
        # convert every tool's declaration on every call, whether or not anything is exported.
        telemetry = TelemetryConfig(genai_semconv_stability_opt_in="stable")
        self._whole = RunConfig(telemetry=telemetry)
        self._streamed = RunConfig(telemetry=telemetry, streaming_mode=StreamingMode.SSE)

    async def answer(
        self, message: Incoming, observer: Observer | None = None, preview: Preview | None = None
    ) -> Reply:
        """Returns once the turn is on disk and the conversation is free again."""
        assert message.turn is not None
        uses_model, conversations = not message.actions, self._shop.conversations
        budget = self._daily_calls if uses_model else None
        guest = None if budget is None or message.caller.platform else message.caller.client
        async with conversations.open(
            message.turn, is_action=not uses_model, counts_calls=budget is not None, guest=guest
        ) as opened:
            if opened.replay:
                return Reply.load(opened.replay)
            if uses_model:
                await self._model_calls.take(message.caller)
            meter = Meter(
                allowed=None if budget is None else self._calls_left(budget, opened),
                admit=partial(self._model_calls.admits, message.caller),
            )
            state = after_presses(opened.stored.state, opened.stored.presses)
            turn = await new_turn(message, self._shop, message.turn.conversation_id, state, meter)
            turn = replace(turn, opened=opened, preview=preview)
            with self._sessions.lend(message.turn.conversation_id, state) as session:
                events = await self._run(turn, session, observer)
            return await self._finish(turn, opened, session, events)

    async def aclose(self) -> None:
        """Lets plugins and toolsets flush what they hold."""
        await self._runner.close()

    def _calls_left(self, budget: int, opened: OpenTurn) -> int:
        left = budget - opened.calls_today
        if opened.guests_calls_today is not None:
            left = min(left, self._limits.a_guests_calls_a_day(budget) - opened.guests_calls_today)
        return max(0, left)

    async def _run(self, turn: Turn, session: Session, observer: Observer | None) -> list[Event]:
        """The turn's events. The last one closes it."""
        current_meter.set(turn.meter)
        text = types.Part(text=turn.message.text or "(action)")
        running = self._runner.run_async(
            user_id=session.user_id,
            session_id=session.id,
            new_message=types.Content(role="user", parts=[text]),
            state_delta={ADK_TURN_STATE: turn},
            run_config=self._streamed if observer else self._whole,
        )
        events = []
        async with aclosing(running):
            async for event in running:
                if not event.partial:
                    events.append(event)
                if observer:
                    await observer(event, turn.audience.say)
        if turn.ends.remembered is None:
            # ADK skips the after-agent callback when a sub-agent or a plugin ends the turn.
            events.append(_closing(turn, session))
        return events

    async def _finish(
        self, turn: Turn, opened: OpenTurn, session: Session, events: list[Event]
    ) -> Reply:
        """If anything was stored while the turn ran, it is closed again on top of that."""
        inbox, version = self._shop.aftersale.inbox, opened.stored.version
        while True:
            reply, thread = _reply(turn, events), None
            if session.state.get(ADK_PERSON_STATE) and (thread := await inbox.in_chat(session.id)):
                reply = _with_answers(reply, thread, turn.message)
            assert turn.ends.remembered is not None
            finished = FinishedTurn(
                *turn.ends.remembered,
                list(turn.steps.for_the_record(events_of_turn(session), turn.ends.offered)),
                turn.meter.usage,
                reply.dump(),
                lasting_state(session),
                turn.steps.wants(),
            )
            if not (
                newer := await self._shop.conversations.finish(opened.lease, version, finished)
            ):
                break
            version, closing = newer.version, events.pop()
            session.events = [event for event in session.events if event.id != closing.id]
            await catch_up(turn, session, newer)
            events.append(_closing(turn, session))
        if thread:
            await inbox.mark_delivered(thread)
        return reply


def _closing(turn: Turn, session: Session) -> Event:
    return Event(author=AGENT_NAME, content=close_turn(turn, session, session.state))


def _reply(turn: Turn, events: list[Event]) -> Reply:
    parts = (part for event in events if event.content for part in event.content.parts or ())
    data = {key: value for part in parts for key, value in (part.part_metadata or {}).items()}
    said = turn.ends.closing if turn.voice.is_outdated else words_in(events)
    model_text = said.removesuffix(turn.ends.closing).rstrip()
    return Reply(said, data, _awaiting(turn), model_text=model_text, account=turn.ends.account)


def _with_answers(reply: Reply, thread: Thread, message: Incoming) -> Reply:
    """The shop cannot start a message, so what staff wrote comes with the next reply."""
    say = message.terms.say
    if not (answers := answers_in(thread, say)):
        return reply
    data = reply.data | ({PERSON_KEY: thread_document(thread, say)} if message.wants_data else {})
    return replace(reply, text=paragraphs(reply.text, answers), data=data, staff_text=answers)


def _awaiting(turn: Turn) -> tuple[str, str] | None:
    """The checkout and attempt, if this message's payment now waits for approval."""
    if not turn.message.payment:
        return None
    paid = Findings((step.result for step in turn.steps), turn.audience).checkout
    if paid and paid.attempt_id and paid.status is Status.IN_REVIEW:
        return paid.id, paid.attempt_id
    return None
