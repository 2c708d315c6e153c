"""ADK's two adapters for OpenAI's protocols, and which one a host gets."""

import re
from contextlib import aclosing
from urllib.parse import urlsplit

from google.adk.integrations.openai import OpenAILlm, OpenAIResponsesLlm
from google.adk.models import BaseLlm, LlmRequest
from openai import AsyncOpenAI

from agent.models.failures import BadReply
from agent.models.hedging import Responses
from agent.settings import Thinking

OWN_HOSTS = ("api.openai.com", "openai.azure.com")

# The others refuse an effort, or a low one.
_REASONS = re.compile(r"(?!o1-(mini|preview)|.*-(chat|pro))(o\d|gpt-([5-9]|\d\d\b(?!-turbo)))")


def is_openais_own(url: str) -> bool:
    return any(f".{urlsplit(url).hostname}".endswith(f".{host}") for host in OWN_HOSTS)


def adapter(model: str, client: AsyncOpenAI, thinking: Thinking) -> BaseLlm:
    """OpenAI's current models take tools only through Responses, which other servers may lack."""
    if not is_openais_own(str(client.base_url)):
        return OpenAILlm(model=model, client=client)
    # Unless told otherwise, OpenAI keeps each response, with the shopper's address in it.
    responses = _Responses(model=model, client=client, store=False)
    if thinking != "auto" and _REASONS.match(model):
        responses.reasoning = {"effort": thinking}
    return responses


class _Responses(OpenAIResponsesLlm):
    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> Responses:
        async with aclosing(super().generate_content_async(llm_request, stream)) as responses:
            async for response in responses:
                # ADK calls a stream that broke off finished. Only a real ending has the usage.
                if stream and not (
                    response.partial or response.error_code or response.usage_metadata
                ):
                    raise BadReply("BROKEN_OFF")
                yield response
