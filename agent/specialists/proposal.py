"""A basket that the planner proposes, and how it is shown."""

from dataclasses import dataclass
from typing import Literal

from agent.replies.result import Audience, Memory, Result
from constants import ADK_PROPOSAL_STATE, BASKET_PROPOSAL_KEY
from protocol import Json
from store.catalog.model import Variant

GoalStatus = Literal["met", "unmet", "unknown"]


@dataclass(frozen=True, slots=True)
class Item:
    variant: Variant
    quantity: int

    @property
    def subtotal(self) -> int:
        return self.variant.price * self.quantity


@dataclass(frozen=True, slots=True)
class Goal:
    text: str
    status: GoalStatus


@dataclass(frozen=True)
class Proposal(Result):
    ends_turn = True  # It is the shopper's to accept, so the model gets no chance to.
    items: tuple[Item, ...]
    goals: tuple[Goal, ...]

    @property
    def total(self) -> int:
        return sum(item.subtotal for item in self.items)

    @property
    def shortfall(self) -> tuple[bool, int, int]:
        """The better of two proposals has the smaller one."""
        statuses = [goal.status for goal in self.goals]
        return not self.items, statuses.count("unmet"), statuses.count("unknown")

    @property
    def silences_model(self) -> bool:
        return True

    def for_model(self, to: Audience) -> Json:
        items = [
            {
                "product_id": item.variant.id,
                "title": item.variant.title,
                "quantity": item.quantity,
                "price": to.money(item.variant.price),
            }
            for item in self.items
        ]
        return {"proposal": items}

    def in_words(self, to: Audience) -> str:
        """Complete in itself, since a UCP platform need not know the proposal's data part."""
        say = to.say
        verdicts = {"met": say("Met"), "unmet": say("Not met"), "unknown": say("Unknown")}
        goals = [f"{verdicts[goal.status]}: {goal.text}." for goal in self.goals]
        if not self.items:
            return "\n".join([say("I could not put such a basket together."), *goals])
        items = ", ".join(f"{item.quantity} × {item.variant.title}" for item in self.items)
        offer = say("I suggest {items}, for {total}.", items=items, total=to.money(self.total))
        return "\n".join(
            [offer, *goals, say('Say "yes" to add it all, or tell me what to change.')]
        )

    def data_parts(self, to: Audience) -> Json:
        items = [
            {
                "product_id": item.variant.id,
                "title": item.variant.title,
                "quantity": item.quantity,
                "price": item.variant.price,
                **({"image_url": to.terms.link(item.variant.image)} if item.variant.image else {}),
            }
            for item in self.items
        ]
        goals = [{"text": goal.text, "status": goal.status} for goal in self.goals]
        document = {
            "currency": to.shop.currency,
            "total": self.total,
            "items": items,
            "goals": goals,
        }
        return {BASKET_PROPOSAL_KEY: document} if items else {}

    def in_full(self, to: Audience) -> str:
        return "\n".join(
            f"- {item.quantity} × {item.variant.title}: {to.money(item.subtotal)}"
            f" (id {item.variant.id})"
            for item in self.items
        )

    def offered(self) -> list[Variant]:
        return [item.variant for item in self.items]

    def remember(self, state: Memory, to: Audience) -> None:
        state[ADK_PROPOSAL_STATE] = self.for_model(to)["proposal"]

    def after(self, earlier: list[Result]) -> list[Result]:
        return [*(result for result in earlier if not isinstance(result, Proposal)), self]
