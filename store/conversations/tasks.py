"""Stored tasks. Their states and documents are the executor's, and are not read here."""

from dataclasses import asdict, dataclass

from sqlalchemy import ColumnElement, Connection, delete, func, select, text

from store.conversations.tables import a2a_tasks
from store.db.database import Database

_SAVE = text(
    "INSERT INTO a2a_tasks (id, owner, context_id, state, updated_at, awaiting, document)"
    " VALUES (:id, :owner, :context_id, :state, :updated_at, :awaiting, :document)"
    " ON CONFLICT (id) DO UPDATE SET state = :state, updated_at = :updated_at,"
    " awaiting = :awaiting, document = :document"
    " WHERE a2a_tasks.state = coalesce(:only_over, a2a_tasks.state)"
)


@dataclass(frozen=True, slots=True)
class StoredTask:
    id: str
    owner: str
    context_id: str
    state: int
    updated_at: float
    awaiting: str | None
    document: str


@dataclass(frozen=True, slots=True)
class TaskSearch:
    owner: str
    context_id: str | None = None
    state: int | None = None
    since: float | None = None


@dataclass(frozen=True)
class StoredTasks:
    db: Database

    async def save(self, task: StoredTask, only_over: int | None) -> None:
        """With `only_over`, a task that is stored in any other state stays as it is."""
        row = asdict(task) | {"only_over": only_over}
        await self.db.write(lambda connection: connection.execute(_SAVE, row))

    async def get(self, task_id: str, owner: str) -> StoredTask | None:
        query = select(a2a_tasks).where(_one(task_id, owner))
        row = await self.db.read(lambda connection: connection.execute(query).mappings().first())
        return StoredTask(**row) if row else None

    async def find(self, search: TaskSearch, most: int, skipped: int) -> tuple[int, list[str]]:
        """How many match, and the ids on one page, newest first."""
        conditions = [a2a_tasks.c.owner == search.owner]
        if search.context_id is not None:
            conditions.append(a2a_tasks.c.context_id == search.context_id.replace("\0", ""))
        if search.state is not None:
            conditions.append(a2a_tasks.c.state == search.state)
        if search.since is not None:
            conditions.append(a2a_tasks.c.updated_at >= search.since)

        def read(connection: Connection) -> tuple[int, list[str]]:
            newest = (
                select(a2a_tasks.c.id).where(*conditions).order_by(a2a_tasks.c.updated_at.desc())
            )
            total = connection.scalar(select(func.count()).where(*conditions)) or 0
            return total, list(connection.scalars(newest.offset(skipped).limit(most)))

        return await self.db.read(read)

    async def remove(self, task_id: str, owner: str) -> None:
        await self.db.write(lambda db: db.execute(delete(a2a_tasks).where(_one(task_id, owner))))


def _one(task_id: str, owner: str) -> ColumnElement[bool]:
    return (a2a_tasks.c.id == task_id.replace("\0", "")) & (a2a_tasks.c.owner == owner)
