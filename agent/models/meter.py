"""Counting one turn's requests to models."""

import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from google.genai import types

from store.conversations.model import Usage


@dataclass
class Meter:
    allowed: int | None = None  # What is left of the day's budget, if there is one.
    admit: Callable[[], Awaitable[bool]] | None = None  # Asked before each call but the first.
    calls: int = 0  # Retries and hedges included.
    input_tokens: int = 0
    output_tokens: int = 0
    started: float = field(default_factory=time.monotonic)
    passed_over: set[int] = field(default_factory=set)  # Models that failed, by identity.
    _spent: Counter[str] = field(default_factory=Counter)

    @property
    def usage(self) -> Usage:
        return Usage(self.calls, self.input_tokens, self.output_tokens)

    async def take_call(self, most: int) -> bool:
        """Count one more request, if every limit allows it."""
        if self.calls in (most, self.allowed):
            return False
        self.calls += 1  # Before the wait, since a hedge may ask at the same time.
        if self.calls > 1 and self.admit and not await self.admit():
            self.calls -= 1
            return False
        return True

    def count_tokens(self, usage: types.GenerateContentResponseUsageMetadata) -> None:
        read = usage.prompt_token_count or 0
        written = (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)
        self.input_tokens += read
        # OpenAI counts thoughts among the candidates too, which only its total shows.
        total = usage.total_token_count
        self.output_tokens += min(written, total - read) if total else written

    @contextmanager
    def share(self, spender: str, calls: int) -> Iterator[None]:
        """Within the block, allow only what is left of one specialist's calls for the turn."""
        allowed, before = self.allowed, self.calls
        ceiling = before + calls - self._spent[spender]
        self.allowed = ceiling if allowed is None else min(allowed, ceiling)
        try:
            yield
        finally:
            self.allowed = allowed
            self._spent[spender] += self.calls - before


# ADK tells a model nothing about the turn that it serves.
current_meter: ContextVar[Meter] = ContextVar("meter")
