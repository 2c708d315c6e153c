"""Asking a model for what the shop needs of it: a tool call, its sequel and a schema."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from google.adk.models import BaseLlm, LlmRequest, LlmResponse
from google.adk.tools import FunctionTool
from google.genai import types
from pydantic import BaseModel

from agent.models.failures import BadReply, cause_of, check_reply
from agent.models.vendors import request_for
from store.errors import SetupError


class Stock(BaseModel):
    product: str
    count: int | None


def count_stock(product: str) -> dict[str, int]:
    """Say how many of a product the shop has."""
    return {"count": 3}


async def try_out(model: BaseLlm, seconds: float) -> None:
    """Three requests, shaped as a turn's are. Raises SetupError, naming the one that failed."""

    async def ask(request: LlmRequest) -> LlmResponse:
        request = request_for(model, request, is_fallback=False)
        async with asyncio.timeout(seconds):
            whole = [response async for response in model.generate_content_async(request)]
        check_reply(whole, request, was_streamed=False)
        return whole[-1]

    request = _asking("How many teapots are there? Use the tool.")
    request.append_tools([FunctionTool(count_stock)])
    with _failing_as(model, "call a tool"):
        reply = await ask(request)
        if not (reply.content and (calls := reply.get_function_calls())):
            raise BadReply("NO_TOOL_CALL")
    results = [
        types.FunctionResponse(id=call.id, name=call.name, response=count_stock(""))
        for call in calls
    ]
    parts = [types.Part(function_response=result) for result in results]
    request.contents += [reply.content, types.Content(role="user", parts=parts)]
    with _failing_as(model, "read a tool's result"):
        await ask(request)
    request = _asking("There are three teapots. Report the stock.")
    request.set_output_schema(Stock)
    with _failing_as(model, "follow a JSON schema"):
        await ask(request)


def _asking(question: str) -> LlmRequest:
    manual = types.AutomaticFunctionCallingConfig(disable=True)
    return LlmRequest(
        contents=[types.Content(role="user", parts=[types.Part(text=question)])],
        config=types.GenerateContentConfig(
            system_instruction="You work in a shop.", automatic_function_calling=manual
        ),
    )


@contextmanager
def _failing_as(model: BaseLlm, task: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        fix = "Check its name, key and quota, and agent.thinking."
        if isinstance(error, BadReply):
            fix = "Choose a model that can."
        raise SetupError(f"{model.model} did not {task} ({cause_of(error)}). {fix}") from None
