"""Testing products against what the shopper has ruled out. No model has a say here."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from agent.replies.result import Audience
from agent.specialists.labels import is_food, is_free_of, traces_of
from language.foods import food_name


@dataclass(frozen=True, slots=True)
class Screening:
    clashes: tuple[str, ...] = ()  # The record names something that is ruled out.
    doubts: tuple[str, ...] = ()  # It does not settle the matter.

    @property
    def warnings(self) -> tuple[str, ...]:
        return *self.clashes, *self.doubts


async def screen(variant_ids: Collection[str], avoid: Sequence[str], to: Audience) -> Screening:
    if not (variant_ids and avoid):
        return Screening()
    say, clashes, doubts = to.say, [], []
    language = to.shop.settings.language
    for product in (await to.shop.catalog.products(*variant_ids)).values():
        title = product.variants[0].title
        traced = {name: traces_of(product, name, language) for name in avoid}
        if found := {name: traces for name, traces in traced.items() if traces}:
            words = list(dict.fromkeys(word for traces in found.values() for word in traces))
            clashes.append(
                say(
                    "Take care: you asked to avoid {names}, and the shop's record of {title}"
                    " mentions {words}.",
                    names=say.all_of([food_name(name, say) for name in found]),
                    title=title,
                    words=say.all_of(words),
                )
            )
        # Only for food, where silence could be taken for safety.
        elif unsure := [
            n for n in avoid if is_food(n) and is_free_of(product, n, language) == "unknown"
        ]:
            doubts.append(
                say(
                    "The shop's record does not settle whether {title} is free of {names}.",
                    title=title,
                    names=say.all_of([food_name(name, say) for name in unsure]),
                )
            )
    return Screening(tuple(clashes), tuple(doubts))
