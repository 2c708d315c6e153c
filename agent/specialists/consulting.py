"""How a specialist's tool asks an agent of its own. Plugins see these requests too."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar

from google.adk.agents import LlmAgent
from google.adk.agents.callback_context import CallbackContext
from google.adk.models import BaseLlm, LlmRequest, LlmResponse
from google.adk.tools import ToolContext
from google.adk.tools.agent_tool import AgentTool
from google.genai import types
from pydantic import AfterValidator, BaseModel, StringConstraints, ValidationError

from agent.models import offline
from agent.models.meter import current_meter
from agent.turn.state import turn_of
from protocol import Json
from store.text import shorten

MAX_REQUEST_LENGTH = 2000

# An agent that hands over to no other, and whose tools Google's client must not call by itself.
SELF_CONTAINED: Json = {
    "disallow_transfer_to_parent": True,
    "disallow_transfer_to_peers": True,
    "generate_content_config": types.GenerateContentConfig(
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True)
    ),
}

Request = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1),
    AfterValidator(lambda text: shorten(text, MAX_REQUEST_LENGTH)),
]
Typed = TypeVar("Typed", bound=BaseModel)


def model_agent(name: str, model: BaseLlm, instruction: str, **more: Any) -> AgentTool:
    """It sees only what it is asked, has only the tools in `more`, and is silent when down."""

    def stay_silent(
        callback_context: CallbackContext, llm_request: LlmRequest, error: Exception
    ) -> LlmResponse:
        return offline.response([])

    agent = LlmAgent(
        name=name,
        model=model,
        static_instruction=instruction,
        **SELF_CONTAINED,
        on_model_error_callback=stay_silent,
        **more,
    )
    return AgentTool(agent)


@contextmanager
def spending(context: ToolContext, specialist: str, calls: int) -> Iterator[None]:
    """`calls` is its share of the turn's model calls, retries and hedges included."""
    meter = turn_of(context).meter
    current_meter.set(meter)
    with meter.share(specialist, calls):
        yield


async def consult(
    agent: AgentTool, context: ToolContext, brief: Json, answer: type[Typed]
) -> Typed | None:
    try:
        said = await agent.run_async(args={"request": as_text(brief)}, tool_context=context)
        return answer.model_validate(said)
    except ValidationError:
        return None


def as_text(brief: Json) -> str:
    return json.dumps(brief, ensure_ascii=False, separators=(",", ":"))
