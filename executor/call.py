"""One A2A call, from before the SDK parses it until it is answered."""

import logging
from dataclasses import dataclass, field
from typing import Any

from a2a.server.context import ServerCallContext
from a2a.server.routes.common import ServerCallContextBuilder
from a2a.utils.errors import A2AError, InternalError, InvalidParamsError
from pydantic import Secret
from starlette.requests import Request

from agent.turn.message import Incoming
from executor.waiting import Awaited
from language.errors import describe
from language.say import ENGLISH, Language
from protocol.errors import ProtocolError
from protocol.host_history import History
from protocol.http.callers import Caller
from store.errors import ShopError

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Call:
    """What the wire, the handler, the executor and the task store share."""

    caller: Caller
    extensions: list[str]  # The UCP extensions that it activates.
    host_chat: History = ()
    payments: list[Secret[Any]] = field(default_factory=list)
    message: Incoming | None = None
    is_streaming: bool = False
    awaited: Awaited | None = None
    saved: tuple[int, Awaited | None] | None = None
    failure: A2AError | None = None


def call_of(context: ServerCallContext) -> Call:
    call: Call = context.state["call"]
    return call


class CallBuilder(ServerCallContextBuilder):
    def build(self, request: Request) -> ServerCallContext:
        call: Call = request.scope["state"]["call"]
        state = {"headers": dict(request.headers), "call": call}
        return ServerCallContext(state=state, requested_extensions=set(call.extensions))


def as_a2a_error(error: Exception, say: Language = ENGLISH) -> A2AError:
    """The SDK sends any other exception's text to the caller."""
    if isinstance(error, A2AError):
        return error
    if isinstance(error, ProtocolError | ShopError):
        text = describe(error, say) if isinstance(error, ShopError) else error.content
        return InvalidParamsError(message=text, data={"code": error.code})
    log.error("An A2A call failed", exc_info=error)
    return InternalError(message="The shop had a fault. It is safe to send the same message again.")
