"""What the shopper has told the shop about themselves, kept for the whole conversation."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from agent.replies.proof.amounts import amounts
from agent.replies.result import Audience, Memory, Result, present
from constants import ADK_KEPT_STATE, REMEMBERED_KEY
from language.foods import food_name
from language.say import ENGLISH, Language, sentences
from protocol import Json
from store.addresses import Address
from store.checkout.model import Checkout
from store.money import Money, nearest_minor
from store.pricing.estimates import likely_total, room_for_goods

BUDGET = "budget"  # Its entry for `forget`.


@dataclass(frozen=True, slots=True)
class Kept:
    facts: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()  # Ingredients and materials, which every add is checked for.
    budget: Money | None = None  # For the whole order, with tax and shipping.

    @classmethod
    def of(cls, state: Mapping[str, Any]) -> Self:
        stored = state.get(ADK_KEPT_STATE, {})
        budget = Money(**stored[BUDGET]) if BUDGET in stored else None
        return cls(tuple(stored.get("facts", ())), tuple(stored.get("avoid", ())), budget)

    def as_json(self) -> Json:
        budget = {BUDGET: asdict(self.budget)} if self.budget else {}
        return {"facts": list(self.facts), "avoid": list(self.avoid)} | budget

    def for_model(self) -> Json:
        return present({"facts": list(self.told), "avoid": list(self.avoid)})

    @property
    def told(self) -> tuple[str, ...]:
        """The facts, with the budget as one of them."""
        return *self.facts, *self._budget(ENGLISH).values()

    def in_words(self, say: Language) -> dict[str, str]:
        """By the entry that `forget` takes."""
        avoided = {name: say("no {name}", name=food_name(name, say)) for name in self.avoid}
        return {fact: fact for fact in self.facts} | self._budget(say) | avoided

    def _budget(self, say: Language) -> dict[str, str]:
        if not self.budget:
            return {}
        amount = say.money(self.budget.amount, self.budget.currency)
        return {BUDGET: say("a budget of {amount}", amount=amount)}


@dataclass(frozen=True)
class AgainstBudget(Result):
    """The basket beside the budget, and any other amount that is kept. The model does no sums."""

    kept: Kept
    checkout: Checkout | None

    def for_model(self, to: Audience) -> Json:
        checkout, told, gaps, room = self.checkout, " | ".join(self.kept.told), {}, None
        quote = checkout.quote if checkout else None
        if checkout and checkout.quote.lines:
            for figure in sorted({amount.value for amount in amounts(told)}):
                limit = nearest_minor(float(figure), to.shop.currency)
                gaps[to.money(limit)] = {
                    "items_alone": _gap(checkout.quote.net, limit, to),
                    "with_tax_and_shipping": _gap(_all_in(checkout, to), limit, to),
                }
        if self.kept.budget and not to.shop.connected:
            address = checkout.basket.address if checkout else Address()
            left = room_for_goods(to.shop.checkouts.rates, address, quote, self.kept.budget.amount)
            room = f"about {to.money(left)} at shelf prices, leaving enough for tax and shipping"
        return present({"basket_against_amounts_kept": gaps, "budget_left_for_items": room})

    def in_words(self, to: Audience) -> str:
        """A warning, if the basket is over budget or shipping is likely to take it there."""
        checkout, budget = self.checkout, self.kept.budget
        if not (budget and checkout and checkout.status.is_open and checkout.quote.lines):
            return ""
        quote, total = checkout.quote, _all_in(checkout, to)
        if total <= budget.amount:
            return ""
        facts = {
            "total": to.money(total),
            "over": to.money(total - budget.amount),
            "budget": to.money(budget.amount),
        }
        if quote.is_tax_estimated or total != quote.total:
            return to.say(
                "With estimated shipping and tax the total is {total}, {over} over your budget of"
                " {budget}.",
                **facts,
            )
        return to.say("The total of {total} is {over} over your budget of {budget}.", **facts)


def _all_in(checkout: Checkout, to: Audience) -> int:
    if to.shop.connected:  # Its rates are known only by asking it about an address.
        return checkout.quote.total
    return likely_total(to.shop.checkouts.rates, checkout.basket.address, checkout.quote)


def _gap(amount: int, limit: int, to: Audience) -> str:
    return f"{to.money(abs(limit - amount))} {'over' if amount > limit else 'under'}"


@dataclass(frozen=True)
class Remembered(Result):
    kept: Kept
    before: Kept
    clashes: tuple[str, ...] = ()  # Warnings about what is already in the basket.

    @property
    def needs_model(self) -> bool:
        return bool(self.clashes)

    def for_model(self, to: Audience) -> Json:
        return {"shopper": self.kept.for_model()} | present({"warned": self.clashes})

    def in_words(self, to: Audience) -> str:
        say, now, before = to.say, self.kept.in_words(to.say), self.before.in_words(to.say)
        dropped = "; ".join(words for key, words in before.items() if key not in now)
        noted = "; ".join(
            said for key, said in now.items() if before.get(key) != said or now == before
        )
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
