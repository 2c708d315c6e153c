"""The tool that keeps what the shopper says of themselves."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated

from google.adk.tools import ToolContext
from pydantic import Field

from agent.replies.kept import BUDGET, Kept, Remembered
from agent.replies.proof.amounts import numbers
from agent.replies.result import Result
from agent.specialists.exclusions import screen
from agent.tools.catalog import Price
from agent.tools.shop_tool import ActionOnly
from agent.turn.grounding import all_heard, is_grounded
from agent.turn.state import access_of, kept_of, turn_of
from store.errors import InvalidInput
from store.money import Money, nearest_minor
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
        budget: Price | None = None,
        forget: Phrases | None = None,
        forget_all: Annotated[bool, ActionOnly] = False,
    ) -> Result:
        """Keep allergies, sizes, budget or who it is for. Older messages are lost.

        Args:
            facts: Short, in their language.
            avoid: Ingredients or materials, in English: tree nuts, gluten, meat, wool.
            budget: Most for the whole order, all in. Any other limit is a fact.
            forget: Entries that no longer hold.
        """
        turn, before = turn_of(tool_context), kept_of(tool_context)
        told = " | ".join([*(facts or ()), *(avoid or ())])
        limit = Money(nearest_minor(budget or 0, self.shop.currency), self.shop.currency)
        stated = turn.audience.model.money(limit.amount) if budget else ""
        is_theirs = not budget or Decimal(str(budget)) in numbers(all_heard(tool_context))
        if not (turn.message.actions or (is_theirs and is_grounded(told, tool_context, stated))):
            raise InvalidInput("Keep only amounts that the shopper gave.")
        start = Kept() if forget_all else before
        budget_names = {BUDGET, *start.told} - set(start.facts)
        standing = start.budget if budget_names.isdisjoint(forget or ()) else None
        kept = Kept(
            _merged(start.facts, facts or (), forget or ()),
            _merged(start.avoid, avoid or (), forget or ()),
            limit if limit.amount else standing,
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
