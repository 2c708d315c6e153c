"""The tool that keeps what the shopper says of themselves."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from google.adk.tools import ToolContext
from pydantic import Field

from agent.replies.kept import Kept, Remembered
from agent.replies.result import Result
from agent.specialists.exclusions import screen
from agent.tools.shop_tool import ActionOnly
from agent.turn.grounding import is_grounded
from agent.turn.state import access_of, kept_of, turn_of
from store.errors import InvalidInput
from store.shop import Shop
from store.text import one_line

MOST_KEPT = 16  # Of each kind. Past it the model must choose, since the oldest may be an allergy.

Phrases = Annotated[list[Annotated[str, Field(max_length=120)]], Field(max_length=2 * MOST_KEPT)]


@dataclass(frozen=True)
class MemoryTools:
    shop: Shop

    async def remember(
        self,
        tool_context: ToolContext,
        facts: Phrases | None = None,
        avoid: Phrases | None = None,
        forget: Phrases | None = None,
        forget_all: Annotated[bool, ActionOnly] = False,
    ) -> Result:
        """Keep allergies, sizes, budget or who it is for. Older messages are lost.

        Args:
            facts: Short, in their language.
            avoid: Ingredients or materials, in English: tree nuts, gluten, meat, wool.
            forget: Entries that no longer hold.
        """
        turn, before = turn_of(tool_context), kept_of(tool_context)
        told = " | ".join([*(facts or ()), *(avoid or ())])
        if not (turn.message.actions or is_grounded(told, tool_context)):
            raise InvalidInput("Keep only amounts that the shopper gave.")
        start = Kept() if forget_all else before
        kept = Kept(
            _merged(start.facts, facts or (), forget or ()),
            _merged(start.avoid, avoid or (), forget or ()),
        )
        clashes: tuple[str, ...] = ()
        if new := [name for name in kept.avoid if name not in before.avoid]:
            checkout = await self.shop.checkouts.find(access_of(tool_context))
            if checkout and checkout.status.is_open:
                clashes = (await screen(checkout.basket.quantities, new, turn.audience)).warnings
        return Remembered(kept, before, clashes)


def _merged(old: Iterable[str], new: Iterable[str], forget: Iterable[str]) -> tuple[str, ...]:
    dropped = {phrase.strip().casefold() for phrase in forget}
    kept = {phrase.casefold(): phrase for phrase in old if phrase.casefold() not in dropped}
    for given in new:
        if phrase := one_line("fact", given).rstrip("."):
            kept.setdefault(phrase.casefold(), phrase)
    if len(kept) > MOST_KEPT:
        raise InvalidInput(f"At most {MOST_KEPT} can be kept. Forget some, or join them.")
    return tuple(kept.values())
