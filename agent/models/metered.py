"""Calling a model within the turn's deadline and budget."""

import asyncio
import logging
import random
import time
import warnings
from collections.abc import Sequence
from contextlib import aclosing
from functools import partial

from google.adk.models import BaseLlm, FallbackModel, LlmCapabilities, LlmRequest
from opentelemetry import metrics

from agent.models.failures import cause_of, check_reply, may_pass, seconds_asked_for, words_of
from agent.models.hedging import Responses, hedged
from agent.models.meter import Meter, current_meter
from agent.models.vendors import request_for
from agent.settings import AgentLimits

log = logging.getLogger(__name__)

FIRST_BACKOFF_SECONDS = 0.4
LONGEST_WAIT_SECONDS = 5  # Past this, a shopper is better served by the next model.
LONGEST_REST_SECONDS = 300

_calls = metrics.get_meter("shopkeeper").create_counter("shopkeeper.model.calls")


class ModelUnavailable(Exception):
    """No answer within the turn's deadline and budget."""


class ModelFailed(ModelUnavailable):
    """This model gave no answer, but the next one may."""

    # FallbackModel moves on only for such a status, which a timeout or a bad key would lack.
    status_code = 503


def metered(chain: Sequence[BaseLlm], limits: AgentLimits) -> BaseLlm:
    """The models in order of preference. Only the last one is retried."""
    models: list[str | BaseLlm] = [
        MeteredModel(
            model=model.model,
            inner=model,
            limits=limits,
            is_first=model is chain[0],
            is_last=model is chain[-1],
        )
        for model in chain
    ]
    if isinstance(only := models[0], BaseLlm) and len(models) == 1:
        return only
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # It is experimental.
        return FallbackModel(models=models)


class MeteredModel(BaseLlm):
    """Adds a timeout, retries, hedging and a count of every request.

    ADK's own retries are for Gemini alone, and happen inside its client, where none is counted.
    """

    inner: BaseLlm
    limits: AgentLimits
    is_first: bool
    is_last: bool
    rests_until: float = 0  # Its vendor has asked for no requests before then.

    @property
    def capabilities(self) -> LlmCapabilities:
        return self.inner.capabilities

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> Responses:
        """A model that fails gives way to the next for the rest of the turn."""
        # Under `adk web`, a sub-agent that inherits this model runs outside any turn of ours.
        meter = current_meter.get(None) or Meter()
        tries = (
            self.limits.retries + 1
            if self.is_last
            else int(id(self.inner) not in meter.passed_over)
        )
        for retry in range(tries):
            rest = self.rests_until - time.monotonic()
            if rest > (min(LONGEST_WAIT_SECONDS, self._seconds_left(meter)) if self.is_last else 0):
                break
            if rest > 0:
                await asyncio.sleep(rest)
            elif retry:
                backoff = FIRST_BACKOFF_SECONDS * 2 ** (retry - 1) * random.uniform(0.5, 1)
                await asyncio.sleep(min(backoff, self._seconds_left(meter)))
            start = partial(self._call, llm_request, stream, meter)
            delay = self.limits.hedge_after_seconds
            has_spoken = False
            try:
                async with aclosing(hedged(start, delay) if delay else start()) as responses:
                    async for response in responses:
                        # Thoughts and half-written calls reach nobody, so they bar no retry.
                        if not response.partial or words_of(response):
                            has_spoken = True
                            yield response
                return
            except ModelUnavailable:
                raise
            except Exception as error:
                log.warning("The model %s failed: %s", self.model, cause_of(error))
                meter.passed_over.add(id(self.inner))
                if asked := min(seconds_asked_for(error), LONGEST_REST_SECONDS):
                    self.rests_until = time.monotonic() + asked
                if has_spoken or not may_pass(error):
                    break
        raise ModelFailed

    def _seconds_left(self, meter: Meter) -> float:
        return max(0, meter.started + self.limits.turn_seconds - time.monotonic())

    async def _call(self, request: LlmRequest, stream: bool, meter: Meter) -> Responses:
        seconds = min(self.limits.call_seconds, self._seconds_left(meter))
        if not (seconds and await meter.take_call(self.limits.calls_per_turn)):
            raise ModelUnavailable
        _calls.add(1, {"model": self.model})
        deadline = asyncio.get_running_loop().time() + seconds
        request = request_for(self.inner, request, is_fallback=not self.is_first)
        whole = []
        async with aclosing(self.inner.generate_content_async(request, stream)) as responses:
            while True:
                async with asyncio.timeout_at(deadline):
                    response = await anext(responses, None)
                if response is None:
                    break
                if response.partial:
                    yield response
                else:
                    whole.append(response)
        if whole and (usage := whole[-1].usage_metadata):
            meter.count_tokens(usage)
        check_reply(whole, request, stream)
        # Held back until now because tools run at the yield, outside the model's deadline.
        for response in whole:
            yield response
