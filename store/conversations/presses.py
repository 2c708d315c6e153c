"""What a shopper did with the pages' own buttons. Each is stored as a turn that has no reply."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, select, text

from store.checkout import repository as records
from store.checkout.model import Access
from store.conversations.model import Press, ToolCall
from store.conversations.tables import turns
from store.ids import digest

LATEST = 100
IS_PRESS = turns.c.reply == ""

# It takes no lease, so that a button never waits for a model.
_TOUCH = text(
    "INSERT INTO conversations (id, owner, leased_until, created_at, updated_at, state)"
    " VALUES (:id, :owner, 0, :at, :at, '{}')"
    " ON CONFLICT (id) DO UPDATE SET updated_at = :at, version = conversations.version + 1"
)
_ADD = text(
    "INSERT INTO turns"
    " (key, conversation_id, at, request_digest, model_calls, heard, said, tool_calls, reply)"
    " VALUES (:key, :id, :at, '', 0, :heard, :said, :tool_calls, '') ON CONFLICT (key) DO NOTHING"
)
_SINCE = (
    select(*turns.c["at", "heard", "said", "tool_calls"])
    .where(turns.c.conversation_id == bindparam("id"), turns.c.at > bindparam("moment"), IS_PRESS)
    .order_by(turns.c.at.desc())
    .limit(LATEST)
)
_TOOL_CALLS = TypeAdapter(list[ToolCall])


def add(connection: Connection, access: Access, key: str, press: Press) -> None:
    """A repeated key adds nothing, and nor does a checkout that no conversation began."""
    conversation, owner = access.key, access.owner
    if access.by != "conversation":
        record = records.find(connection, access)
        if not (record and record.conversation):
            return
        conversation, owner = record.conversation, record.owner
    row = {
        "id": conversation,
        "owner": owner,
        "key": digest("press", conversation, key),
        "at": press.at,
        "heard": press.heard,
        "said": press.said.replace("\0", ""),
        "tool_calls": json.dumps([asdict(call) for call in press.tool_calls]),
    }
    connection.execute(_TOUCH, row)
    connection.execute(_ADD, row)


def since(connection: Connection, conversation_id: str, moment: float) -> tuple[Press, ...]:
    """The latest ones, oldest first."""
    rows = connection.execute(_SINCE, {"id": conversation_id, "moment": moment}).all()
    return tuple(
        Press(row.at, row.heard, row.said, _TOOL_CALLS.validate_json(row.tool_calls))
        for row in reversed(rows)
    )


def still_to_add(proposed: Mapping[str, int], presses: Iterable[Press]) -> dict[str, int]:
    """A proposed basket's quantities, less what these presses added."""
    left = Counter(proposed)
    for call in (call for press in presses for call in press.tool_calls):
        left[call.arguments["product_id"]] -= call.arguments["quantity"]
    return dict(+left)
