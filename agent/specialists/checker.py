"""Testing a model's picks against the shop's records. No model has a say here."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from pydantic import BaseModel

from agent.replies.result import Audience
from agent.specialists.labels import is_free_of, lists_ingredients, servings
from agent.specialists.proposal import Goal, Item, Proposal
from language.say import Language
from store.basket import MAX_QUANTITY
from store.catalog.model import Product
from store.pricing.estimates import likely_extras

MAX_ITEMS = 32  # As many as one message can add.


class Pick(BaseModel):
    need: int
    product_id: str
    quantity: int


@dataclass(frozen=True, slots=True)
class Shelf:
    """One need, and what the search found for it."""

    name: str
    people: int | None
    packs: int | None
    products: Mapping[str, Product]  # By variant id, with that variant first.
    is_partial: bool  # The products match only some of the need's words.


@dataclass(slots=True)
class Worksheet:
    shelves: list[Shelf]
    excluded: list[str]
    budget: int | None
    is_budget_quoted: bool  # The figure is the shopper's own.
    wishes: list[str]  # What records cannot show.
    language: str  # The catalog's.
    picks: list[Pick] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def allows(self, product: Product) -> bool:
        return all(is_free_of(product, name, self.language) != "unmet" for name in self.excluded)


def check(
    sheet: Worksheet, current: Mapping[str, Product], to: Audience
) -> tuple[Proposal, list[str]]:
    """The proposal, without what cannot be sold or is ruled out, and the failures to repair."""
    kept: list[Pick] = []
    failures: list[str] = []
    quantities: Counter[str] = Counter()
    for pick in sheet.picks:
        if objection := _objection(pick, sheet, current, quantities):
            failures.append(f"{pick.product_id}: {objection}")
        else:
            kept.append(pick)
            quantities[pick.product_id] += pick.quantity
    items = tuple(Item(current[key].variants[0], count) for key, count in quantities.items())
    goals = []
    for number, shelf in enumerate(sheet.shelves):
        chosen = [(current[p.product_id], p.quantity) for p in kept if p.need == number]
        goals.append(goal := _need(shelf, chosen, to.say))
        usable = list(filter(sheet.allows, shelf.products.values()))
        if goal.status == "unmet" and usable:
            failures.append(f"Not met: {goal.text}")
        if sheet.excluded and any(map(lists_ingredients, usable)):
            unlisted = (product for product, _ in chosen if not lists_ingredients(product))
            failures += [f"{p.variants[0].id}: it has no ingredient list" for p in unlisted]
    if items:
        total = sum(item.subtotal for item in items)
        bought = [(item.variant, item.quantity) for item in items]
        extras = 0 if to.shop.connected else likely_extras(to.shop.checkouts.rates, bought)
        total += extras
        goals += _budget(sheet, total, bool(extras), to)
        if sheet.budget is not None and total > sheet.budget:
            failures.append(f"Over budget by {to.money(total - sheet.budget)}")
        goals += [
            _exclusion(name, [current[key] for key in quantities], to.say)
            for name in sheet.excluded
        ]
        goals += [
            Goal(to.say("{wish} (the records do not say)", wish=wish), "unknown")
            for wish in sheet.wishes
        ]
    return Proposal(items, tuple(goals)), failures


def _objection(
    pick: Pick, sheet: Worksheet, current: Mapping[str, Product], taken: Counter[str]
) -> str | None:
    product = current.get(pick.product_id)
    is_a_need = 0 <= pick.need < len(sheet.shelves)
    if not (product and is_a_need and pick.product_id in sheet.shelves[pick.need].products):
        return f"it is not among the products for need {pick.need}"
    if not sheet.allows(product):
        return "it has an excluded ingredient"
    left = product.variants[0].available
    most = MAX_QUANTITY if left is None else min(left, MAX_QUANTITY)
    if not 1 <= pick.quantity <= most - taken[pick.product_id]:
        return f"the quantity must be from 1 to {most}" if most else "it is sold out"
    if len(taken) == MAX_ITEMS and pick.product_id not in taken:
        return f"a proposal holds at most {MAX_ITEMS} products"
    return None


def _need(shelf: Shelf, chosen: list[tuple[Product, int]], say: Language) -> Goal:
    need = f"{shelf.packs} × {shelf.name}" if shelf.packs else shelf.name
    people = shelf.people if shelf.people != 1 else None  # Anything serves one.
    need = say("{need} for {people}", need=need, people=people) if people else need
    packs = sum(quantity for _, quantity in chosen)
    serves = sum((servings(product) or 0) * quantity for product, quantity in chosen)
    if not chosen:
        return Goal(say("{need} (nothing suitable found)", need=need), "unmet")
    if shelf.packs and packs < shelf.packs:
        return Goal(say("{need} (only {count})", need=need, count=packs), "unmet")
    if people and serves < people:
        if all(servings(product) for product, _ in chosen):
            return Goal(say("{need} (serves only {count})", need=need, count=serves), "unmet")
        return Goal(say("{need} (servings are not listed)", need=need), "unknown")
    if shelf.is_partial:
        return Goal(say("{need} (the closest match only)", need=need), "unknown")
    return Goal(need, "met")


def _budget(sheet: Worksheet, total: int, has_extras: bool, to: Audience) -> Iterator[Goal]:
    if sheet.budget is None:
        return
    if sheet.is_budget_quoted:
        facts = {"budget": to.money(sheet.budget), "total": to.money(total)}
        text = (
            to.say("within {budget} (about {total} with shipping and tax)", **facts)
            if has_extras
            else to.say("within {budget}, before shipping and any added tax", **facts)
        )
        yield Goal(text, "met" if total <= sheet.budget else "unmet")
    else:
        yield Goal(to.say("within your budget (give it in figures for me to check)"), "unknown")


def _exclusion(name: str, products: list[Product], say: Language) -> Goal:
    if unlisted := ", ".join(p.variants[0].title for p in products if not lists_ingredients(p)):
        return Goal(
            say("no {name} (no ingredient list for {titles})", name=name, titles=unlisted),
            "unknown",
        )
    if all(is_free_of(product, name) == "met" for product in products):
        return Goal(say("no {name} in the listed ingredients", name=name), "met")
    return Goal(
        say("no {name} (the ingredient lists do not settle it, so check the labels)", name=name),
        "unknown",
    )
