"""The append-only trail of tool calls, payments and staff actions.

Subjects are references, and details hold no credentials, names or addresses, so the trail
outlives the conversations that it describes.
"""

import json
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, insert, select

from store.db.tables import audit

SHOP = "shop"

_APPEND = insert(audit)


@dataclass(frozen=True, slots=True)
class Entry:
    at: float
    actor: str
    action: str
    detail: dict[str, Any]


def record(
    connection: Connection, now: float, actor: str, action: str, subject: str, **detail: object
) -> None:
    row = {"at": now, "actor": actor, "action": action, "subject": subject}
    connection.execute(_APPEND, row | {"detail": json.dumps(detail)})


def trail(connection: Connection, *subjects: str) -> list[Entry]:
    rows = connection.execute(
        select(audit).where(audit.c.subject.in_(subjects)).order_by(audit.c.id)
    )
    return [Entry(row.at, row.actor, row.action, json.loads(row.detail)) for row in rows]
