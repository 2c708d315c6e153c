"""A shopper's message, as the agent is given it."""

from dataclasses import dataclass
from typing import Any

import orjson
from pydantic import Secret

from protocol.host_history import History
from protocol.http.callers import Caller
from protocol.http.limits import is_too_deep
from protocol.redaction import without_cards
from protocol.ucp.terms import Terms
from store.conversations.model import TurnKey


@dataclass(frozen=True, slots=True)
class Action:
    """A tool call that the caller made directly, as a button does."""

    tool: str
    arguments: dict[str, Any]

    @classmethod
    def of(cls, data: object) -> "Action | None":
        if not (isinstance(data, dict) and isinstance(data.get("action"), str)):
            return None
        arguments = without_cards({name: value for name, value in data.items() if name != "action"})
        # A real id can look like a card number. An unknown one is refused, and never kept.
        arguments |= {name: data[name] for name in ("product_id", "variants") if name in data}
        return cls(data["action"], arguments)


@dataclass(frozen=True, slots=True)
class Incoming:
    caller: Caller
    terms: Terms
    text: str = ""  # Empty when there are actions: text beside them is only a caption.
    actions: tuple[Action, ...] = ()
    payment: Secret[Any] | None = None
    wants_data: bool = False  # The caller reads UCP's data parts.
    turn: TurnKey | None = None  # None when ADK's own runner keeps the conversation.
    host_chat: History = ()  # What the shopper and their own assistant said before this.

    @property
    def request_key(self) -> str | None:
        return self.turn.key if self.turn else None


def json_object(text: str) -> dict[str, Any] | None:
    """The object, if the whole text is one."""
    try:
        return (
            orjson.loads(text)
            if text.lstrip().startswith("{") and not is_too_deep(text.encode())
            else None
        )
    except ValueError:
        return None
