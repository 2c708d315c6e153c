"""Search results."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from agent.replies.result import Audience, Memory, Result, present
from constants import ADK_SEARCH_RESULTS_STATE, PRODUCT_RESULTS_KEY
from language.say import sentences
from protocol import Json
from protocol.ucp.documents.product_cards import product_card
from store.catalog.model import Product, SearchPage, Variant
from store.text import shorten

MAX_PRODUCTS = 18
LISTED_VARIANTS = 12
SHOWN_VARIANTS = 16
DESCRIPTION_LENGTH = 240


@dataclass(frozen=True)
class Found(Result):
    page: SearchPage
    is_aside: bool = False  # It only led to something else, such as an add.

    @property
    def needs_model(self) -> bool:
        return not self.page.products

    @property
    def silences_model(self) -> bool | None:
        return False if self.page.products else None

    def for_model(self, to: Audience) -> Json:
        page = self.page
        products = [
            _view(product, to)
            | present({"about": shorten(product.description, DESCRIPTION_LENGTH)})
            for product in page.products
        ]
        more = {
            "has_more": page.has_more,
            "searched_for": page.corrected,
            "only_some_words_matched": page.partial,
            "categories": list(page.categories),
        }
        return {"products": products} | present(more)

    def in_words(self, to: Audience) -> str:
        page, say, count = self.page, to.say, len(self.page.products)
        if not page.products:
            offer = say("You could try: {categories}.", categories=", ".join(page.categories))
            return sentences(say("I found nothing like that."), offer if page.categories else "")
        if self.is_aside:
            return ""
        if page.partial:
            return say("Nothing matches all of that. These come closest.")
        if page.has_more:
            matches = say("Here are {count} of the matches", count=count)
        else:
            matches = say.plural("Here is the one match", "Here are {count} matches", count)
        if page.corrected:
            return say('{matches} for "{words}".', matches=matches, words=page.corrected)
        return f"{matches}."

    def data_parts(self, to: Audience) -> Json:
        page = self.page
        cards = [product_card(product, to.shop, to.terms) for product in page.products]
        offered = present({"categories": list(page.categories)})
        return {PRODUCT_RESULTS_KEY: {"results": cards, "has_more": page.has_more, **offered}}

    def in_full(self, to: Audience) -> str:
        numbered = enumerate(self.page.products, start=1)
        return "\n".join(f"{number}. {_line(product, to)}" for number, product in numbered)

    def on_record(self, to: Audience) -> Iterator[str]:
        """Never a description, which anyone may have written."""
        for product in self.page.products:
            for variant in product.variants:
                yield variant.title
                yield from map(to.money, (variant.price, variant.list_price or variant.price))

    def offered(self) -> Iterator[Variant]:
        return (product.variants[0] for product in self.page.products)

    def remember(self, state: Memory, to: Audience) -> None:
        if self.page.products:
            state[ADK_SEARCH_RESULTS_STATE] = [_view(product, to) for product in self.page.products]

    def after(self, earlier: list[Result]) -> list[Result]:
        """A turn's searches make one list."""
        for index, result in enumerate(earlier):
            if isinstance(result, Found):
                return [*earlier[:index], self._joined_to(result), *earlier[index + 1 :]]
        return [*earlier, self]

    def _joined_to(self, first: "Found") -> "Found":
        if not (first.page.products and self.page.products):
            return first if first.page.products else self
        products = {product.id: product for product in (*first.page.products, *self.page.products)}
        latest = tuple(products.values())[-MAX_PRODUCTS:]
        return Found(replace(self.page, products=latest, corrected=None))


def _view(product: Product, to: Audience) -> Json:
    def offer(variant: Variant) -> Json:
        price = to.money(variant.price)
        return present({"product_id": variant.id, "price": price, "sold_out": not variant.in_stock})

    if len(product.variants) == 1 or product.variant_named:
        return {"title": product.variants[0].title} | offer(product.variants[0])
    variants = [{"variant": v.label} | offer(v) for v in product.variants[:SHOWN_VARIANTS]]
    hidden = len(product.variants) - len(variants)
    more = {"more_variants": f"{hidden}; search with the size or colour"} if hidden else {}
    return {"title": product.title, "variants": variants} | more


def _line(product: Product, to: Audience) -> str:
    best, say = product.variants[0], to.say
    price = to.money(best.price)
    price = price if best.in_stock else say("{price}, sold out", price=price)
    line = f"{best.title}: {price} (id {best.id})"
    others = [variant.label for variant in product.variants[1:] if variant.in_stock]
    listed = ", ".join(others[:LISTED_VARIANTS]) + (", …" if len(others) > LISTED_VARIANTS else "")
    return say("{product}. Also in {variants}", product=line, variants=listed) if others else line
