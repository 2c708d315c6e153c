"""Telling an answer from a failure, and what a failure says about trying again."""

import re
from collections.abc import Sequence
from contextlib import suppress

from google.adk.models import LlmRequest, LlmResponse
from google.genai import types
from pydantic import BaseModel, ValidationError

_Reason = types.FinishReason
# Servers of one's own may give a reason that ADK does not know, or none.
_FINISHED = (_Reason.STOP, _Reason.FINISH_REASON_UNSPECIFIED, None)
_BLOCKED = (_Reason.SAFETY, _Reason.BLOCKLIST, _Reason.PROHIBITED_CONTENT, _Reason.SPII)
# A tool call written as text, in the forms that open models' chat templates use.
_LEAKED_CALL = re.compile(
    r"</?(?:tool_call|function_call|function=|invoke )|<\|\w+\|>|\[TOOL_CALLS]|```tool_"
    r"""|["'](?:name|function|tool|action)["']\s*:\s*(?:{|["']\w+["']\s*[,}])"""
    r"""|\b[a-z]+(?:_[a-z]+)+(?:\s*{|\(\s*(?:\w+\s*[=:]|[{"')]))"""
)


class BadReply(Exception):
    """The request worked, but its answer cannot be used. The message quotes none of it."""


def words_of(*responses: LlmResponse) -> str:
    parts = (part for r in responses if r.content for part in r.content.parts or ())
    return "".join(part.text for part in parts if part.text and not part.thought)


def unfenced(text: str) -> str:
    """Servers that cannot enforce a schema tend to fence their JSON."""
    return re.sub(r"^```\w*|```$", "", text.strip())


def check_reply(whole: Sequence[LlmResponse], request: LlmRequest, was_streamed: bool) -> None:
    """Raise BadReply for one that is cut off, blocked, malformed, empty or a call in words."""
    for response in whole:
        if (reason := response.error_code or response.finish_reason) not in _FINISHED:
            raise BadReply(getattr(reason, "value", reason))
    if was_streamed and not any(response.finish_reason for response in whole):
        raise BadReply("BROKEN_OFF")
    if any(response.get_function_calls() for response in whole):
        return
    if not (words := words_of(*whole).strip()):
        raise BadReply("EMPTY")
    if request.config.tools and not request.config.response_schema and _LEAKED_CALL.search(words):
        raise BadReply("CALL_AS_TEXT")
    schema = request.config.response_schema
    if isinstance(schema, type) and issubclass(schema, BaseModel):
        try:
            schema.model_validate_json(unfenced(words))
        except ValidationError:
            raise BadReply("NOT_THE_SCHEMA") from None


def cause_of(error: Exception) -> str:
    """Never a vendor's own text, which can quote the prompt, and so the shopper."""
    detail = error if isinstance(error, BadReply) else _status(error) or ""
    return f"{type(error).__name__} {detail}".strip()


def may_pass(error: Exception) -> bool:
    """Whether the same request could succeed later."""
    if isinstance(error, BadReply):
        return str(error) not in _BLOCKED
    status = _status(error)
    return not isinstance(status, int) or status >= 500 or status in (408, 429)


def seconds_asked_for(error: Exception) -> float:
    """The wait in Google's RetryInfo, or in a Retry-After header."""
    headers = getattr(getattr(error, "response", None), "headers", None) or {}
    asked = headers.get("retry-after", "")
    match getattr(error, "details", None):
        case {"error": {"details": list(details)}}:
            delays = (d["retryDelay"] for d in details if isinstance(d, dict) and "retryDelay" in d)
            asked = next(delays, asked)
    with suppress(ValueError):
        return max(0, float(str(asked).removesuffix("s")))
    return 0


def _status(error: Exception) -> object:
    return getattr(error, "status_code", None) or getattr(error, "code", None)
