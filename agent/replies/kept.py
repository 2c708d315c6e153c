"""What the shopper has told the shop about themselves, kept for the whole conversation."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from agent.replies.proof.amounts import amounts, limits
from agent.replies.result import Audience, Memory, Result, present
from constants import ADK_KEPT_STATE, REMEMBERED_KEY
from language.foods import food_name
from language.say import Language, sentences
from protocol import Json
from store.money import nearest_minor


@dataclass(frozen=True, slots=True)
class Kept:
    facts: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()  # Ingredients and materials, which every add is checked for.

    @classmethod
    def of(cls, state: Mapping[str, Any]) -> Self:
        stored = state.get(ADK_KEPT_STATE, {})
        return cls(tuple(stored.get("facts", ())), tuple(stored.get("avoid", ())))

    def as_json(self) -> Json:
        return {"facts": list(self.facts), "avoid": list(self.avoid)}

    def in_words(self, say: Language) -> dict[str, str]:
        """By the entry that `forget` takes."""
        avoided = {name: say("no {name}", name=food_name(name, say)) for name in self.avoid}
        return {fact: fact for fact in self.facts} | avoided


@dataclass(frozen=True)
class AgainstBudget(Result):
    """The basket's total beside each amount that is kept: a sum that the model may not do."""

    kept: Kept
    total: int

    def for_model(self, to: Audience) -> Json:
        told, gaps = " | ".join(self.kept.facts), {}
        for figure in sorted({amount.value for amount in amounts(told)} | limits(told)):
            budget = nearest_minor(float(figure), to.shop.currency)
            side = "over" if self.total > budget else "under"
            gaps[to.money(budget)] = f"{to.money(abs(budget - self.total))} {side}"
        return present({"total_against_budget": gaps})


@dataclass(frozen=True)
class Remembered(Result):
    kept: Kept
    before: Kept
    clashes: tuple[str, ...] = ()  # Warnings about what is already in the basket.

    @property
    def needs_model(self) -> bool:
        return bool(self.clashes)

    def for_model(self, to: Audience) -> Json:
        return {"shopper": present(self.kept.as_json())} | present({"warned": self.clashes})

    def in_words(self, to: Audience) -> str:
        say, now, before = to.say, self.kept.in_words(to.say), self.before.in_words(to.say)
        dropped = "; ".join(words for key, words in before.items() if key not in now)
        noted = "; ".join(words for key, words in now.items() if key not in before or now == before)
        return sentences(
            dropped and say("I have forgotten: {things}.", things=dropped),
            noted and say("I will keep in mind: {things}.", things=noted),
        ) or say("I am keeping nothing in mind about you.")

    def cautions(self, to: Audience) -> Iterable[str]:
        return self.clashes

    def data_parts(self, to: Audience) -> Json:
        return {REMEMBERED_KEY: self.kept.as_json()}

    def remember(self, state: Memory, to: Audience) -> None:
        state[ADK_KEPT_STATE] = self.kept.as_json()
