"""What a turn of the chat shows of orders, changes to confirm, and talking to a person."""

from collections.abc import Sequence
from dataclasses import dataclass

from constants import ORDER_CHANGES_KEY, ORDERS_KEY
from executor.reply import Reply
from language.say import Language
from protocol import Json
from store.conversations.transcript import PastTurn
from store.ids import digest

_FIND, _PERSON = "get_order", "ask_for_person"


@dataclass(frozen=True, slots=True)
class Help:
    orders: Sequence[Json] = ()
    changes: Sequence[Json] = ()  # Those that are not confirmed yet.
    is_one_change: bool = False  # So the reply's own words describe it.
    asks_for_order: bool = False
    asks_for_message: bool = False
    is_stuck: bool = False


def help_in(turn: PastTurn, reply: Reply, later: Sequence[PastTurn]) -> Help:
    later_calls = [call for one in later for call in one.tool_calls]
    pressed = [call.arguments.get("fingerprint") for call in later_calls]
    changes = reply.data.get(ORDER_CHANGES_KEY, ())
    failed = [call for call in turn.tool_calls if call.error]
    return Help(
        # An older card would offer buttons for an order that has moved on.
        orders=() if any(map(_shows_order, later)) else reply.data.get(ORDERS_KEY, ()),
        changes=[
            # The same id in every tab, so that a second press gets the first one's reply.
            change | {"message_id": digest(reply.message_id, change["confirm"]["fingerprint"])}
            for change in changes
            if change["confirm"]["fingerprint"] not in pressed
        ],
        is_one_change=len(changes) == 1,
        asks_for_order=ORDERS_KEY not in reply.data and any(c.tool == _FIND for c in failed),
        asks_for_message=any(call.tool == _PERSON for call in turn.tool_calls),
        is_stuck=bool(failed) or any(call.arguments.get("unanswered") for call in turn.tool_calls),
    )


def caption(turn: PastTurn, say: Language) -> str:
    """What the shopper's button or form said."""
    for call in turn.tool_calls:
        if call.tool == _PERSON:
            return str(call.arguments.get("message") or say("Talk to a person"))
        if call.tool == _FIND:
            return str(call.arguments.get("reference") or say("Where is my order?"))
    return ""


def _shows_order(turn: PastTurn) -> bool:
    return f'"{ORDERS_KEY}"' in turn.reply
