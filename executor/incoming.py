"""From an A2A message to what the shopper is asking, and which conversation it belongs to."""

from collections.abc import Collection
from typing import Any
from uuid import UUID, uuid4

from a2a.types import Message
from a2a.utils.errors import ContentTypeNotSupportedError, InvalidParamsError
from google.protobuf.json_format import MessageToDict
from pydantic import Secret

from agent.turn.message import Action, Incoming, json_object
from constants import UCP_PAYMENT_DATA_KEY, UCP_PAYMENT_KEY
from executor.call import Call
from protocol.randomness import looks_random
from protocol.redaction import without_credentials
from protocol.ucp.terms import Terms
from store.conversations.model import TurnKey, conversation_key
from store.ids import digest, is_strong

MAX_PARTS = 32
MAX_TEXT_LENGTH = 8000
MAX_ID_LENGTH = 256

_COMPLETE = "complete_checkout"


def read_message(message: Message, call: Call, tools: Collection[str]) -> Incoming:
    """Gives the message its contextId if it has none. Its terms are still to be negotiated."""
    texts, objects = _contents(message)
    actions = tuple(filter(None, map(Action.of, objects)))
    for action in actions:
        if action.tool not in tools:
            raise InvalidParamsError(message=f"No such action. Use one of: {', '.join(tools)}.")
    payment = _payment(call, actions)
    if payment:
        actions = actions[:1] or (Action(_COMPLETE, {}),)
    text = "" if actions else without_credentials("\n".join(texts).strip())
    if not (text or actions):
        raise InvalidParamsError(
            message='Send text, or an action such as {"action": "get_checkout"}.'
        )

    owner = call.caller.owner
    said = [(action.tool, _canonical(action.arguments)) for action in actions]
    context_id = message.context_id = _context_id(message, call, content=(text, said))
    conversation_id = conversation_key(context_id, owner)
    scope = owner if is_strong(message.message_id) else conversation_id
    paid = payment and _canonical(payment.get_secret_value())
    turn = TurnKey(
        conversation_id,
        owner,
        key=digest(scope, message.message_id),
        # With ids that are stored only as hashes, so a credential cannot be guessed from this.
        digest=digest(context_id, message.message_id, text, said, paid),
    )
    terms = Terms(call.caller.base_url)
    wants_data = bool(call.extensions)
    return Incoming(call.caller, terms, text, actions, payment, wants_data, turn, call.host_chat)


def _context_id(message: Message, call: Call, content: object) -> str:
    if max(len(message.context_id), len(message.message_id)) > MAX_ID_LENGTH:
        raise InvalidParamsError(message=f"An id can have at most {MAX_ID_LENGTH} characters.")
    if given := message.context_id:
        if not (given.isprintable() and (is_strong(given) or call.caller.platform)):
            raise InvalidParamsError(
                message="A guest's contextId is its key, so it must be a random UUID."
                " Leave it out, and the shop makes one."
            )
        return given
    # Derived, so that a retry of a first message reaches the conversation that it began.
    source = ("context", call.caller.owner, message.message_id)
    if is_strong(message.message_id):
        return str(UUID(digest(*source), version=4))
    if looks_random(message.message_id):
        # It may only look so, as words with a few hex digits do, so a retry must match in more.
        return str(UUID(digest(*source, call.caller.client, content), version=4))
    return str(uuid4())


def _contents(message: Message) -> tuple[list[str], list[object]]:
    if len(message.parts) > MAX_PARTS:
        raise InvalidParamsError(message=f"A message can have at most {MAX_PARTS} parts.")
    if sum(len(part.text) for part in message.parts) > MAX_TEXT_LENGTH:
        raise InvalidParamsError(
            message=f"A message can have at most {MAX_TEXT_LENGTH} characters."
        )
    texts, objects = [], []
    for part in message.parts:
        match part.WhichOneof("content"):
            case "data":
                objects.append(MessageToDict(part.data))
            case "text":
                texts.append(part.text)
                objects.append(json_object(part.text))
            case _:
                raise ContentTypeNotSupportedError(
                    message="This shop reads text and data parts only."
                )
    for found in objects:
        if isinstance(found, dict):
            for key in [key for key in found if key.startswith("a2a.ucp.") or key == "ap2"]:
                del found[key]
    return texts, objects


def _payment(call: Call, actions: tuple[Action, ...]) -> Secret[Any] | None:
    if not call.payments:
        return None
    if len(call.payments) > 1 or call.payments[0].get_secret_value() is None:
        keys = f"{UCP_PAYMENT_KEY} or {UCP_PAYMENT_DATA_KEY}"
        raise InvalidParamsError(message=f"Send one payment, in a data part under {keys}.")
    if any(action.tool != _COMPLETE for action in actions):
        raise InvalidParamsError(message=f"A payment can only come with {_COMPLETE}.")
    return call.payments[0]


def _canonical(value: object) -> object:
    """Key order varies between processes."""
    if isinstance(value, dict):
        return sorted((key, _canonical(item)) for key, item in value.items())
    return [_canonical(item) for item in value] if isinstance(value, list) else value
