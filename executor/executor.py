"""The A2A executor. A reply is a Message, unless there is progress or a wait to report."""

from dataclasses import dataclass
from uuid import uuid4

from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.types import (
    Artifact,
    Part,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatusUpdateEvent,
)
from a2a.utils.errors import TaskNotCancelableError
from google.adk.events import Event

from agent.replies.products import Found
from agent.replies.result import Audience
from agent.turn.events import text_of
from constants import LIKELY_PRODUCTS_KEY, PRODUCT_RESULTS_KEY, UCP_ERROR_KEY
from executor.call import Call, as_a2a_error, call_of
from executor.reply import Reply
from executor.tasks import state_of, status
from executor.turns import Turns
from executor.waiting import Awaited, Waiting
from language.say import Language, first_language
from protocol.ucp.capabilities import CHECKOUT
from protocol.ucp.documents.envelope import error_document


def _progress(tool: str | None, say: Language) -> str:
    return {
        "search_shopping_catalog": say("Searching the catalog…"),
        "get_checkout": say("Looking at your basket…"),
        "update_customer_details": say("Saving your details…"),
        "plan_basket": say("Planning your basket…"),
        "answer_policy_question": say("Reading the shop's policies…"),
        "start_payment": say("Working out your total…"),
    }.get(tool or "", say("Working on it…"))


class _Report:
    """Sends a task and its updates. The task begins with the first of them."""

    def __init__(self, context: RequestContext, queue: EventQueue) -> None:
        self._queue, self._task = queue, Task(id=context.task_id, context_id=context.context_id)
        self._draft_id: str | None = None
        self.has_begun = False

    async def status(self, state: TaskState, reply: Reply | None) -> None:
        task, new = self._task, status(state, reply, self._task)
        if self.has_begun:
            update = TaskStatusUpdateEvent(task_id=task.id, context_id=task.context_id, status=new)
            await self._queue.enqueue_event(update)
        else:
            self.has_begun = True
            await self._queue.enqueue_event(
                Task(id=task.id, context_id=task.context_id, status=new)
            )

    async def observe(self, event: Event, say: Language) -> None:
        """Stream the model's words as a draft, and say which step is running."""
        if not self.has_begun:
            await self.status(TaskState.TASK_STATE_WORKING, None)
        if event.partial:
            if words := text_of(event):
                await self._draft(words)
        elif calls := event.get_function_calls():
            self._draft_id = None
            step = _progress(calls[0].name, say)
            await self.status(TaskState.TASK_STATE_WORKING, Reply(step))

    async def preview(self, found: Found, to: Audience) -> None:
        """Under a key of their own, so that no client takes them for the reply's cards."""
        if not self.has_begun:  # The first status is stored, and these are not to be.
            await self.status(TaskState.TASK_STATE_WORKING, None)
        cards = found.data_parts(to)[PRODUCT_RESULTS_KEY]["results"]
        likely = {"results": cards, "language": to.say.code}
        step = Reply(_progress(None, to.say), {LIKELY_PRODUCTS_KEY: likely})
        await self.status(TaskState.TASK_STATE_WORKING, step)

    async def _draft(self, words: str) -> None:
        append, self._draft_id = bool(self._draft_id), self._draft_id or str(uuid4())
        artifact = Artifact(artifact_id=self._draft_id, name="draft", parts=[Part(text=words)])
        await self._queue.enqueue_event(
            TaskArtifactUpdateEvent(
                task_id=self._task.id,
                context_id=self._task.context_id,
                artifact=artifact,
                append=append,
            )
        )


@dataclass(frozen=True)
class ShopExecutor(AgentExecutor):
    turns: Turns
    waiting: Waiting

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        call, report = call_of(context.call_context), _Report(context, event_queue)
        try:
            reply = await self._answer(call, report)
            if call.awaited:
                is_polling = context.configuration and context.configuration.return_immediately
                if call.is_streaming or is_polling:
                    await report.status(TaskState.TASK_STATE_WORKING, reply)
                if is_polling and not call.is_streaming:
                    return
                reply = await self.waiting.decision(call.awaited)
        except Exception as error:
            failure = as_a2a_error(error, first_language(call.caller.language))
            if report.has_begun:
                await report.status(TaskState.TASK_STATE_FAILED, Reply(failure.message))
            else:
                # The handler raises it: from here the SDK would notice only after half a second.
                call.failure = failure
            return
        if report.has_begun:
            await report.status(state_of(reply), reply)
        else:
            await event_queue.enqueue_event(reply.message(context.context_id or ""))

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        raise TaskNotCancelableError(message="Only an order that awaits approval can be canceled.")

    async def _answer(self, call: Call, report: _Report) -> Reply:
        message = call.message
        assert message is not None
        terms = message.terms
        if CHECKOUT not in terms.capabilities:
            text = f"Your platform's profile does not list {CHECKOUT} {terms.version}."
            return Reply(
                text, {UCP_ERROR_KEY: error_document("capabilities_incompatible", text, terms)}
            )
        is_slow = call.is_streaming and not message.actions
        reply = await self.turns.answer(
            message,
            observer=report.observe if is_slow else None,
            preview=report.preview if is_slow and message.wants_data else None,
        )
        if reply.awaiting:
            call.awaited = Awaited(*reply.awaiting, call.caller.owner, terms, message.wants_data)
        return reply
