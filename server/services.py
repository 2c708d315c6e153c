"""What one server process builds once and every route shares."""

from dataclasses import dataclass

import httpx
from google.adk.models import BaseLlm
from starlette.requests import Request

from agent.tools.answering import AnsweringTools
from protocol.http.callers import Caller, Callers
from protocol.ucp.negotiation import Negotiator
from server.settings import Settings
from store.shop import Shop


@dataclass(frozen=True)
class Services:
    settings: Settings
    shop: Shop
    model: BaseLlm
    desk: AnsweringTools  # The policies, for models other than the shop's own.
    callers: Callers
    negotiator: Negotiator
    outbound: httpx.AsyncClient  # For URLs that callers supply.
    base_url: str  # For links made outside a request; within one, use the caller's.


def caller_of(request: Request) -> Caller:
    caller: Caller = request.scope["state"]["caller"]
    return caller
