"""From a model's name to ADK's adapter for it, and what each vendor needs of a request."""

import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from urllib.request import getproxies

import aiohttp
from google.adk.models import BaseLlm, Gemini, LlmRequest
from google.adk.utils.content_utils import SKIP_THOUGHT_SIGNATURE_VALIDATOR
from google.genai import types

from agent.models.hedging import Responses
from agent.models.offline import OfflineModel
from agent.settings import AgentSettings, Thinking
from store.errors import SetupError

DEFAULT_MODEL = "gemini-3.8-flash"

IDLE_SECONDS = 60  # Longer than most shoppers take to reply. aiohttp's own is 15.
LONGEST_EVENT = 2**22  # In bytes, as in the session that google-genai would make.

_HAS_THINKING_LEVELS = re.compile(r"gemini-(?![12]\.)")


def has_google_credentials() -> bool:
    return _uses_vertex() or any(map(os.environ.get, ("GOOGLE_API_KEY", "GEMINI_API_KEY")))


def _uses_vertex() -> bool:
    names = ("GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_ENTERPRISE")
    return any(os.environ.get(name, "").lower() in ("1", "true") for name in names)


def configured_model(settings: AgentSettings) -> BaseLlm:
    default = DEFAULT_MODEL if has_google_credentials() else "offline"
    return named_model(settings.model or default, settings.agent.thinking)


def model_chain(model: BaseLlm, settings: AgentSettings) -> list[BaseLlm]:
    """The language models to try, in order. The offline model always stands in after them."""
    names = (name for name in settings.fallback_models if name != "offline")
    fallbacks = [named_model(name, settings.agent.thinking) for name in names]
    if not isinstance(model, OfflineModel):
        return [model, *fallbacks]
    if fallbacks and settings.model != "offline":
        raise SetupError("fallback_models: also set model, or GOOGLE_API_KEY for the default one.")
    return []


def named_model(name: str, thinking: Thinking = "low") -> BaseLlm:
    """`offline`, `openai/MODEL`, `openai/MODEL@URL`, `anthropic/MODEL` or a Gemini model's id."""
    vendor, _, model = name.partition("/")
    if name == "offline":
        return OfflineModel()
    if vendor in ("openai", "anthropic") and model:
        try:
            return (_openai if vendor == "openai" else _anthropic)(model, thinking)
        except ImportError:
            raise SetupError(f'{name} needs an extra: pip install ".[{vendor}]"') from None
    if not name.startswith(("gemini", "gemma", "models/", "tunedModels/", "projects/")):
        raise SetupError(
            f'"{name}" is not a model name. Use offline, a Gemini id such as {DEFAULT_MODEL},'
            " openai/MODEL, openai/MODEL@URL or anthropic/MODEL."
        )
    if not has_google_credentials():
        raise SetupError(
            f"{name} needs GOOGLE_API_KEY, or GOOGLE_GENAI_USE_VERTEXAI=true for Vertex AI."
        )
    # Given no options, its client answers a lost connection by sleeping up to 10 s and retrying.
    return _Gemini(model=name, thinking=thinking, retry_options=types.HttpRetryOptions(attempts=1))


class _Gemini(Gemini):
    thinking: Thinking

    def generate_content_async(self, llm_request: LlmRequest, stream: bool = False) -> Responses:
        config = llm_request.config
        if self.thinking != "auto" and _HAS_THINKING_LEVELS.search(self.model):
            level = types.ThinkingConfig(thinking_level=types.ThinkingLevel(self.thinking.upper()))
            config.thinking_config = config.thinking_config or level
        if not _uses_vertex():  # Which refuses the field.
            config.store = False  # Or Google keeps each request, with the shopper's address in it.
        return super().generate_content_async(llm_request, stream)


@asynccontextmanager
async def keeping_connections(model: BaseLlm) -> AsyncIterator[None]:
    """For a server. Google's own session looks for a proxy and a .netrc, on threads, at each call.

    It stays in use where there is a proxy, and on Vertex AI, where it may hold a certificate.
    """
    if not isinstance(model, _Gemini) or _uses_vertex() or getproxies().keys() & {"http", "https"}:
        yield
        return
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=IDLE_SECONDS)
    async with aiohttp.ClientSession(connector=connector, read_bufsize=LONGEST_EVENT) as session:
        model.client_kwargs = {"http_options": types.HttpOptions(aiohttp_client=session)}
        yield


# The clients' own retries are off, since the meter would not see them.
def _openai(name: str, thinking: Thinking) -> BaseLlm:
    from openai import AsyncOpenAI

    from agent.models.gpt import adapter

    model, has_url, rest = name.partition("@http")
    # The key in the environment is not for a host that the name brings.
    key = None if has_url else os.environ.get("OPENAI_API_KEY")
    url = f"http{rest}" if has_url else os.environ.get("OPENAI_BASE_URL")
    if not (key or url):
        raise SetupError(
            f"openai/{name} needs OPENAI_API_KEY, or a server of your own, as in"
            f" openai/{name}@http://localhost:11434/v1."
        )
    client = AsyncOpenAI(api_key=key or "none", base_url=url or None, max_retries=0)
    return adapter(model, client, thinking)


def _anthropic(model: str, thinking: Thinking) -> BaseLlm:
    from anthropic import AsyncAnthropic

    from agent.models.claude import Claude

    if not os.environ.get("ANTHROPIC_API_KEY"):
        raise SetupError(f"anthropic/{model} needs ANTHROPIC_API_KEY.")
    return Claude(model=model, client=AsyncAnthropic(max_retries=0), thinking=thinking)


def request_for(model: BaseLlm, request: LlmRequest, is_fallback: bool) -> LlmRequest:
    """A copy, since adapters edit what they are given."""
    is_gemini = isinstance(model, Gemini)
    contents = list(request.contents)
    if is_fallback:
        signature = SKIP_THOUGHT_SIGNATURE_VALIDATOR if is_gemini else None
        contents = [_without_thoughts(content, signature) for content in contents]
    if not is_gemini:
        contents = _with_call_ids(contents)
    return request.model_copy(
        update={"model": model.model, "contents": contents, "config": request.config.model_copy()}
    )


def _without_thoughts(content: types.Content, signature: bytes | None) -> types.Content:
    """Thoughts and their signatures are valid only for the model that wrote them."""
    parts = [
        part.model_copy(update={"thought_signature": signature if part.function_call else None})
        for part in content.parts or ()
        if not part.thought
    ]
    return types.Content(role=content.role, parts=parts)


def _with_call_ids(contents: list[types.Content]) -> list[types.Content]:
    """Gemini pairs calls and results by their order. Other vendors insist on ids."""
    numbers = {"function_call": count(), "function_response": count()}

    def with_id(part: types.Part) -> types.Part:
        for kind, number in numbers.items():
            if (step := getattr(part, kind)) and not step.id:
                named = step.model_copy(update={"id": f"call{next(number):05}"})
                return part.model_copy(update={kind: named})
        return part

    return [
        types.Content(role=content.role, parts=[with_id(part) for part in content.parts or ()])
        for content in contents
    ]
