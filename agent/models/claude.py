"""ADK's adapter for Anthropic, with what Claude 4.6 and later need of a request."""

import re

from google.adk.models import LlmRequest
from google.adk.models.anthropic_llm import AnthropicGenerateContentConfig, AnthropicLlm
from google.genai import types

from agent.models.hedging import Responses
from agent.settings import Thinking

# Earlier models refuse adaptive thinking, and most of them an effort.
_CURRENT = re.compile(r"claude-(?!3|\w+-4(-[0-5])?(\W\d{8}|$))")


class Claude(AnthropicLlm):
    thinking: Thinking

    def generate_content_async(self, llm_request: LlmRequest, stream: bool = False) -> Responses:
        if _CURRENT.search(self.model):
            config = AnthropicGenerateContentConfig.model_construct(**dict(llm_request.config))
            if self.thinking != "auto":
                config.effort = config.effort or self.thinking
            llm_request = llm_request.model_copy(update={"config": config})
            if config.response_schema and not config.tools:
                # ADK sends a schema as a tool, and forces the call unless thinking is on. The
                # newest models refuse a forced call, so it is asked for in words.
                config.thinking_config = types.ThinkingConfig(thinking_budget=-1)
                llm_request.append_instructions(["Answer only by calling the tool, once."])
        return super().generate_content_async(llm_request, stream)
