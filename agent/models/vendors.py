"""From a model's name to ADK's adapter for it, and what each vendor needs of a request."""

import os
from itertools import count

from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm, Gemini, LlmRequest
from google.adk.utils.content_utils import SKIP_THOUGHT_SIGNATURE_VALIDATOR
from google.genai import types

from agent.models.offline import OfflineModel
from agent.settings import AgentSettings
from store.errors import SetupError


def has_google_credentials() -> bool:
    vertex = ("GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_ENTERPRISE")
    return any(os.environ.get(name) for name in ("GOOGLE_API_KEY", "GEMINI_API_KEY")) or any(
        os.environ.get(name, "").lower() in ("1", "true") for name in vertex
    )


def configured_model(settings: AgentSettings) -> BaseLlm:
    default = LlmAgent.DEFAULT_MODEL if has_google_credentials() else "offline"
    return named_model(settings.model or default)


def model_chain(model: BaseLlm, settings: AgentSettings) -> list[BaseLlm]:
    """The language models to try, in order. The offline model always stands in after them."""
    fallbacks = [named_model(name) for name in settings.fallback_models if name != "offline"]
    if not isinstance(model, OfflineModel):
        return [model, *fallbacks]
    if fallbacks and settings.model != "offline":
        raise SetupError("fallback_models: also set model, or GOOGLE_API_KEY for the default one.")
    return []


def named_model(name: str) -> BaseLlm:
    """`offline`, `openai/MODEL`, `openai/MODEL@URL`, `anthropic/MODEL` or a Gemini model's id."""
    vendor, _, model = name.partition("/")
    if name == "offline":
        return OfflineModel()
    if vendor in ("openai", "anthropic") and model:
        try:
            return _openai(model) if vendor == "openai" else _anthropic(model)
        except ImportError:
            raise SetupError(f'{name} needs an extra: pip install ".[{vendor}]"') from None
    if not name.startswith(("gemini", "gemma", "models/", "tunedModels/", "projects/")):
        raise SetupError(
            f'"{name}" is not a model name. Use offline, a Gemini id such as gemini-3.5-flash,'
            " openai/MODEL, openai/MODEL@URL or anthropic/MODEL."
        )
    if not has_google_credentials():
        raise SetupError(
            f"{name} needs GOOGLE_API_KEY, or GOOGLE_GENAI_USE_VERTEXAI=true for Vertex AI."
        )
    return Gemini(model=name)


# The clients' own retries are off, since the meter would not see them.
def _openai(name: str) -> BaseLlm:
    from google.adk.integrations.openai import OpenAILlm
    from openai import AsyncOpenAI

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
    return OpenAILlm(model=model, client=client)


def _anthropic(model: str) -> BaseLlm:
    from anthropic import AsyncAnthropic
    from google.adk.models.anthropic_llm import AnthropicLlm

    if not os.environ.get("ANTHROPIC_API_KEY"):
        raise SetupError(f"anthropic/{model} needs ANTHROPIC_API_KEY.")
    return AnthropicLlm(model=model, client=AsyncAnthropic(max_retries=0))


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
