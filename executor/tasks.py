"""A2A tasks, readable from any worker. One that awaits approval takes its state from the shop."""

from dataclasses import dataclass

from a2a.server.context import ServerCallContext
from a2a.server.tasks import TaskStore
from a2a.types import ListTasksRequest, ListTasksResponse, Task, TaskState, TaskStatus
from a2a.utils.errors import InvalidParamsError
from google.protobuf.json_format import MessageToJson, Parse
from pydantic import TypeAdapter

from executor.call import call_of
from executor.reply import Reply
from executor.waiting import Awaited, Waiting
from store.conversations.tasks import StoredTask, TaskSearch
from store.shop import Shop

# Longer than any turn, so a task that is still working has lost its worker.
ABANDONED_SECONDS = 300
PAGE_SIZE = 50

_AWAITED = TypeAdapter(Awaited)


def status(state: TaskState, reply: Reply | None, task: Task) -> TaskStatus:
    made = TaskStatus(
        state=state, message=reply.message(task.context_id, task.id) if reply else None
    )
    made.timestamp.GetCurrentTime()
    return made


def state_of(reply: Reply) -> TaskState:
    return TaskState.TASK_STATE_WORKING if reply.awaiting else TaskState.TASK_STATE_COMPLETED


@dataclass(frozen=True)
class Tasks(TaskStore):
    shop: Shop
    waiting: Waiting

    async def save(self, task: Task, context: ServerCallContext) -> None:
        """Progress is only streamed: a task is written when its state or its wait changes."""
        call = call_of(context)
        if call.saved != (task.status.state, call.awaited):
            call.saved = task.status.state, call.awaited
            await self.store(task, call.caller.owner, call.awaited)

    async def store(self, task: Task, owner: str, awaited: Awaited | None = None) -> None:
        state = task.status.state
        stored = StoredTask(
            id=task.id,
            owner=owner,
            context_id=task.context_id,
            state=state,
            updated_at=self.shop.clock(),
            awaiting=_AWAITED.dump_json(awaited).decode() if awaited else None,
            document=MessageToJson(
                Task(id=task.id, context_id=task.context_id, status=task.status), indent=None
            ),
        )
        # Only a working task changes, so a cancel on one worker is not undone by another.
        is_cancel = state == TaskState.TASK_STATE_CANCELED
        await self.shop.tasks.save(stored, None if is_cancel else TaskState.TASK_STATE_WORKING)

    async def get(self, task_id: str, context: ServerCallContext) -> Task | None:
        if call_of(context).message:
            return None  # Every message starts a new task, so there is nothing to look up.
        task, _ = await self.find(task_id, call_of(context).caller.owner)
        return task

    async def find(self, task_id: str, owner: str) -> tuple[Task | None, Awaited | None]:
        row = await self.shop.tasks.get(task_id, owner)
        if row is None:
            return None, None
        task = Parse(row.document, Task())
        if row.state != TaskState.TASK_STATE_WORKING:
            return task, None
        if row.awaiting:
            awaited = _AWAITED.validate_json(row.awaiting)
            reply = await self.waiting.now(awaited)
            if reply.awaiting:
                return task, awaited
            task.status.CopyFrom(status(state_of(reply), reply, task))
            await self.store(task, owner)
        elif self.shop.clock() > row.updated_at + ABANDONED_SECONDS:
            reply = Reply("The shop stopped before it finished. Send the same message again.")
            task.status.CopyFrom(status(TaskState.TASK_STATE_FAILED, reply, task))
        return task, None

    async def list(self, params: ListTasksRequest, context: ServerCallContext) -> ListTasksResponse:
        """A guest must name its conversation: guests share an owner, and the id is the key."""
        caller, size = call_of(context).caller, params.page_size or PAGE_SIZE
        token = params.page_token or "0"
        if not (token.isascii() and token.isdigit() and len(token) < 10):
            raise InvalidParamsError(message="That page token is not one of this shop's.")
        has_since, offset = params.HasField("status_timestamp_after"), int(token)
        search = TaskSearch(
            caller.owner,
            context_id=params.context_id if params.context_id or not caller.platform else None,
            state=params.status or None,
            since=params.status_timestamp_after.ToMicroseconds() / 1e6 if has_since else None,
        )
        total, ids = await self.shop.tasks.find(search, size, offset)
        found = [(await self.find(task_id, caller.owner))[0] for task_id in ids]
        return ListTasksResponse(
            tasks=[task for task in found if task],
            total_size=total,
            page_size=size,
            next_page_token=str(offset + size) if offset + size < total else "",
        )

    async def delete(self, task_id: str, context: ServerCallContext) -> None:
        await self.shop.tasks.remove(task_id, call_of(context).caller.owner)
