"""Reading and writing stored tickets."""

from sqlalchemy import ColumnElement, Connection, Executable, insert, select, update

from store.approvals.model import Decision, Ticket, Verdict
from store.approvals.tables import tickets
from store.payments import repository as attempts
from store.payments.model import Attempt
from store.payments.tables import attempts as attempts_table

_TICKETS = select(tickets, attempts_table.c.document).join(
    attempts_table, attempts_table.c.id == tickets.c.attempt_id
)


def add(connection: Connection, attempt: Attempt, why: str, now: float, expires_at: float) -> None:
    row = {"attempt_id": attempt.id, "reference": attempt.reference, "why": why}
    times = {"created_at": now, "expires_at": expires_at}
    connection.execute(insert(tickets), {**row, **times, "status": Verdict.PENDING.value})


def close(connection: Connection, attempt_id: str, decision: Decision) -> float:
    """Returns when the ticket was opened."""
    closing = (
        update(tickets)
        .where(tickets.c.attempt_id == attempt_id)
        .values(
            status=decision.verdict.value,
            reason=decision.reason.replace("\0", ""),
            next_action=decision.next_action.replace("\0", ""),
        )
    )
    created_at: float = connection.execute(closing.returning(tickets.c.created_at)).scalar_one()
    return created_at


def set_external_id(connection: Connection, attempt_id: str, external_id: str) -> None:
    unsent = (tickets.c.attempt_id == attempt_id) & tickets.c.external_id.is_(None)
    connection.execute(update(tickets).where(unsent).values(external_id=external_id))


def pending(connection: Connection, most: int) -> list[Ticket]:
    """Oldest first."""
    return _where(connection, tickets.c.status == Verdict.PENDING.value, most)


def not_approved(connection: Connection, most: int, skipped: int) -> list[Ticket]:
    """Newest first."""
    closed = tickets.c.status.not_in([Verdict.PENDING.value, Verdict.APPROVED.value])
    query = _TICKETS.where(closed).order_by(tickets.c.created_at.desc())
    return _read(connection, query.limit(most).offset(skipped))


def find(connection: Connection, by: str, key: str) -> Ticket | None:
    return next(iter(_where(connection, tickets.c[by] == key.replace("\0", ""), 1)), None)


def _where(connection: Connection, condition: ColumnElement[bool], most: int) -> list[Ticket]:
    return _read(connection, _TICKETS.where(condition).order_by(tickets.c.created_at).limit(most))


def _read(connection: Connection, query: Executable) -> list[Ticket]:
    return [
        Ticket(
            attempts.parse(row.document),
            Verdict(row.status),
            row.why,
            row.external_id,
            row.created_at,
            row.expires_at,
            row.reason or "",
            row.next_action or "",
        )
        for row in connection.execute(query)
    ]
