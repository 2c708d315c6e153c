"""a2a-sdk's request handler, with the checks that must precede it and tasks that outlive it."""

import asyncio
from collections.abc import AsyncGenerator, Collection, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import replace

from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.server.request_handlers import LegacyRequestHandler, validate_request_params
from a2a.types import (
    AgentCard,
    CancelTaskRequest,
    GetTaskRequest,
    ListTasksRequest,
    ListTasksResponse,
    Message,
    SendMessageRequest,
    SubscribeToTaskRequest,
    Task,
    TaskState,
    TaskStatusUpdateEvent,
)
from a2a.utils.errors import (
    InvalidParamsError,
    TaskNotCancelableError,
    TaskNotFoundError,
    UnsupportedOperationError,
)

from constants import UCP_AGENT_HEADER
from executor.call import as_a2a_error, call_of
from executor.executor import ShopExecutor
from executor.incoming import read_message
from executor.tasks import Tasks, status
from executor.waiting import Awaited
from language.errors import describe
from protocol.ucp.negotiation import Negotiator, profile_url
from store.errors import ShopError

_WORKING = TaskState.TASK_STATE_WORKING


@contextmanager
def _safe_errors(context: ServerCallContext) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise call_of(context).failure or as_a2a_error(error) from None


class ShopHandler(LegacyRequestHandler):
    """On the SDK's lighter handler: the default one keeps each task's state in one process."""

    def __init__(
        self,
        executor: ShopExecutor,
        tasks: Tasks,
        card: AgentCard,
        negotiator: Negotiator,
        tools: Collection[str],
    ) -> None:
        super().__init__(executor, tasks, card)
        self._tasks, self._negotiator, self._tools = tasks, negotiator, tools

    async def on_message_send(
        self, params: SendMessageRequest, context: ServerCallContext
    ) -> Message | Task:
        with _safe_errors(context):
            await self._prepare(params, context)
            answer: Message | Task = await super().on_message_send(params, context)
            return answer

    async def on_message_send_stream(
        self, params: SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        with _safe_errors(context):
            call_of(context).is_streaming = True
            await self._prepare(params, context)
            async with aclosing(super().on_message_send_stream(params, context)) as events:
                async for event in events:
                    yield event
            if failure := call_of(context).failure:
                raise failure

    async def on_get_task(self, params: GetTaskRequest, context: ServerCallContext) -> Task | None:
        with _safe_errors(context):
            task: Task | None = await super().on_get_task(params, context)
            return task

    async def on_list_tasks(
        self, params: ListTasksRequest, context: ServerCallContext
    ) -> ListTasksResponse:
        with _safe_errors(context):
            page: ListTasksResponse = await super().on_list_tasks(params, context)
            return page

    @validate_request_params
    async def on_cancel_task(
        self, params: CancelTaskRequest, context: ServerCallContext
    ) -> Task | None:
        """Withdraw the order that the task is waiting on."""
        with _safe_errors(context):
            task, awaited = await self._find(params.id, context)
            if awaited is None:
                raise TaskNotCancelableError(message="Only a wait for approval can be canceled.")
            try:
                reply = await self._tasks.waiting.withdraw(awaited)
            except ShopError as error:
                raise TaskNotCancelableError(message=describe(error)) from None
            task.status.CopyFrom(status(TaskState.TASK_STATE_CANCELED, reply, task))
            await self._tasks.store(task, awaited.owner)
            return task

    @validate_request_params
    async def on_subscribe_to_task(
        self, params: SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        """Follows the stored task, so it works on any worker."""
        with _safe_errors(context):
            task, awaited = await self._find_working(params.id, context)
            yield task
            if awaited:
                await self._tasks.waiting.decision(awaited)
                task, awaited = await self._find(params.id, context)
            while task.status.state == _WORKING and not awaited:
                await asyncio.sleep(0.25)
                task, awaited = await self._find(params.id, context)
            yield TaskStatusUpdateEvent(
                task_id=task.id, context_id=task.context_id, status=task.status
            )

    async def _prepare(self, params: SendMessageRequest, context: ServerCallContext) -> None:
        call, message = call_of(context), params.message
        if message.task_id:
            # A message to a waiting task is an ordinary turn in that task's conversation.
            task, _ = await self._find_working(message.task_id, context)
            if message.context_id not in ("", task.context_id):
                raise InvalidParamsError(message="That task belongs to another contextId.")
            message.context_id, message.task_id = task.context_id, ""
        call.message = read_message(message, call, self._tools)
        if call.extensions:
            header = context.state["headers"].get(UCP_AGENT_HEADER.lower())
            terms = await self._negotiator.negotiate(call.caller, profile_url(header))
            call.message = replace(call.message, terms=terms)

    async def _find(self, task_id: str, context: ServerCallContext) -> tuple[Task, Awaited | None]:
        task, awaited = await self._tasks.find(task_id, call_of(context).caller.owner)
        if task is None:
            raise TaskNotFoundError
        return task, awaited

    async def _find_working(
        self, task_id: str, context: ServerCallContext
    ) -> tuple[Task, Awaited | None]:
        task, awaited = await self._find(task_id, context)
        if task.status.state != _WORKING:
            raise UnsupportedOperationError(message="That task has ended. Send only its contextId.")
        return task, awaited
