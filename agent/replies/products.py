"""Products on cards: what a search found, or what the model chose."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from agent.replies.result import Audience, Memory, Result, present
from constants import (
    ADK_EARLIER_LISTS_STATE,
    ADK_NEXT_PAGE_STATE,
    ADK_SEARCH_RESULTS_STATE,
    PRODUCT_RESULTS_KEY,
)
from language.say import sentences
from protocol import Json
from protocol.ucp.documents.product_cards import product_card
from store.catalog.model import Product, SearchPage, Variant
from store.conversations.model import Want
from store.text import shorten

CARD_DETAILS = "card_details"  # In the state, and in the note.
MAX_PRODUCTS = 18
LISTED_VARIANTS = 12
SHOWN_VARIANTS = 16
NAMED_VARIANTS = 32  # Of the rest, by their labels alone.
DESCRIPTION_LENGTH = 240
WHOLE_LENGTH = 2400  # For a product that is being asked about.
WHOLE_CARDS = 4
MOST_COUNTED = 10
EARLIER_LISTS = 4
MOST_COMPARED = 4


@dataclass(frozen=True)
class Found(Result):
    page: SearchPage
    ruled_out: Mapping[str, Sequence[str]] = field(default_factory=dict)  # By product id.
    wanted: Want | None = None
    is_aside: bool = False  # It only led to an add.
    is_chosen: bool = False  # By the model, for its answer.
    is_comparison: bool = False
    is_later_page: bool = False
    next_page: Json | None = None  # The search's arguments, if it has more to show.
    records: Mapping[str, Product] = field(default_factory=dict)  # By id, and not abridged.
    room: int = 0  # For each whole description, in characters. With none, only excerpts.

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
            | self._described(product, self.room)
            | present(
                {"kind": product.category, "has_what_they_avoid": self.ruled_out.get(product.id)}
            )
            for product in page.products
        ]
        more = {
            "has_more": page.has_more,
            "searched_for": page.corrected,
            "only_some_words_matched": page.partial,
            "categories": list(page.categories),
            "all_that_is_sold": list(page.whole_range),
        }
        return {"products": products} | present(more)

    def _described(self, product: Product, room: int) -> Json:
        return _described(product, self.records.get(product.id, product), room)

    def descriptions(self) -> Iterator[str]:
        return (product.description for product in self.records.values())

    def in_words(self, to: Audience) -> str:
        page, say, count = self.page, to.say, len(self.page.products)
        if not page.products and self.is_later_page:
            return say("There are no more matches.")
        if not page.products:
            offer = say("You could try: {categories}.", categories=", ".join(page.categories))
            return sentences(say("I found nothing like that."), offer if page.categories else "")
        if self.is_aside or self.is_chosen:
            return ""
        if page.partial:
            return say("Nothing matches all of that. These come closest.")
        if page.has_more:
            matches = say("Here are {count} of the matches", count=count)
        elif self.is_later_page:
            matches = say.plural(
                "Here is the last match", "Here are the last {count} matches", count
            )
        else:
            matches = say.plural("Here is the one match", "Here are {count} matches", count)
        if page.corrected:
            return say('{matches} for "{words}".', matches=matches, words=page.corrected)
        return f"{matches}."

    def data_parts(self, to: Audience) -> Json:
        page = self.page
        cards = [product_card(product, to.shop, to.terms) for product in page.products]
        offered = present({"categories": list(page.categories), "compare": self.is_comparison})
        return {PRODUCT_RESULTS_KEY: {"results": cards, "has_more": page.has_more, **offered}}

    def in_full(self, to: Audience) -> str:
        numbered = enumerate(() if self.is_aside else self.page.products, start=1)
        return "\n".join(f"{number}. {_line(product, to)}" for number, product in numbered)

    def on_record(self, to: Audience) -> Iterator[str]:
        return prices_of(self.page.products, to)

    def offered(self) -> Iterator[Variant]:
        return (product.variants[0] for product in self.page.products)

    def wants(self) -> Iterator[Want]:
        yield from filter(None, [self.wanted])

    def remember(self, state: Memory, to: Audience) -> None:
        """Numbered as the shopper saw them. The lists before it are kept too, more briefly."""
        if self.is_aside or not self.page.products:
            return
        shown = [{"n": n} | _view(p, to) for n, p in enumerate(self.page.products, start=1)]
        lists = [*state.get(ADK_EARLIER_LISTS_STATE, [])]
        lists.append(_in_brief(state.get(ADK_SEARCH_RESULTS_STATE, [])))
        earlier = [one for one in lists if one and one != _in_brief(shown)]
        state[ADK_EARLIER_LISTS_STATE] = earlier[-EARLIER_LISTS:]
        state[ADK_SEARCH_RESULTS_STATE], state[ADK_NEXT_PAGE_STATE] = shown, self.next_page
        # The next question is most often about these, and then takes no call to look them up.
        state[CARD_DETAILS] = [
            {"n": n, "title": product.title} | self._described(product, WHOLE_LENGTH)
            for n, product in enumerate(self.page.products[:WHOLE_CARDS], start=1)
        ]

    def leading_to(self, variant_ids: set[str]) -> "Found | None":
        taken = tuple(
            replace(product, variants=(variant, *(v for v in product.variants if v is not variant)))
            for product in self.page.products
            for variant in product.variants
            if variant.id in variant_ids
        )
        return Found(SearchPage(taken), is_aside=True) if taken else None

    def after(self, earlier: list[Result]) -> list[Result]:
        """A turn's searches make one list."""
        for index, result in enumerate(earlier):
            if isinstance(result, Found):
                return [*earlier[:index], self._joined_to(result), *earlier[index + 1 :]]
        return [*earlier, self]

    def _joined_to(self, first: "Found") -> "Found":
        if not (first.page.products and self.page.products):
            return first if first.page.products else self
        if first.is_aside != self.is_aside:
            return self if first.is_aside else first
        products = {product.id: product for product in (*first.page.products, *self.page.products)}
        latest = tuple(products.values())[-MAX_PRODUCTS:]
        page = replace(self.page, products=latest, corrected=None)
        return replace(self, page=page, records={**first.records, **self.records})


@dataclass(frozen=True)
class InBasket(Result):
    """For the note: the records of some of the basket's products."""

    products: Sequence[Product]

    def for_model(self, to: Audience) -> Json:
        wholes = (replace(product, variant_named=False) for product in self.products)
        return {"basket_details": [_view(p, to) | _described(p, p, WHOLE_LENGTH) for p in wholes]}

    def on_record(self, to: Audience) -> Iterable[str]:
        return prices_of(self.products, to)

    def descriptions(self) -> Iterator[str]:
        return (product.description for product in self.products)


def _described(abridged: Product, record: Product, room: int) -> Json:
    """In whole if there is room, or else by an excerpt."""
    if not room or len(record.description) > room:
        return present({"about": shorten(abridged.description, max(room, DESCRIPTION_LENGTH))})
    weights = {variant.grams for variant in record.variants}
    whole = {
        "brand": record.brand,
        "description": record.description,
        "attributes": shorten("; ".join(map(": ".join, record.attributes)), room),
        "shipping_grams": len(weights) == 1 and weights.pop(),
    }
    return present(whole)


def offer(variant: Variant, to: Audience) -> Json:
    return present(
        {
            "product_id": variant.id,
            "price": to.money(variant.price),
            "was": variant.list_price and to.money(variant.list_price),
            "saves": variant.list_price and to.money(variant.list_price - variant.price),
            "sold_out": not variant.in_stock,
        }
    )


def uncounted(variants: Sequence[Variant]) -> Json:
    """Nobody has counted it, so "in stock" would say more than the shop knows."""
    is_uncounted = all(variant.available is None for variant in variants)
    return {"stock": "uncounted; say it can be ordered"} if is_uncounted else {}


def prices_of(products: Iterable[Product], to: Audience) -> Iterator[str]:
    """Never from a description, which anyone may have written."""
    for product in products:
        for variant in product.variants:
            yield variant.title
            yield to.money(variant.price)
            if variant.list_price:
                yield from map(to.money, (variant.list_price, variant.list_price - variant.price))


def _in_brief(views: list[Json]) -> list[Json]:
    """An id is enough to look a product up again."""
    return [
        {"n": n, "title": view["title"], "product_id": view["product_id"]}
        if "product_id" in view
        else {"n": n, "title": view["title"], "one_variant": view["variants"][0]["product_id"]}
        for n, view in enumerate(views, start=1)
    ]


def _view(product: Product, to: Audience) -> Json:
    def stocked(variant: Variant) -> Json:
        """A low count saves the model an add that would be refused."""
        is_low = (variant.available or 0) <= MOST_COUNTED
        return offer(variant, to) | present({"left": is_low and variant.available})

    if len(product.variants) == 1 or product.variant_named:
        best = product.variants[0]
        others = present({"also_in": _others_in_stock(product)})
        return {"title": best.title} | stocked(best) | uncounted([best]) | others
    shown, rest = product.variants[:SHOWN_VARIANTS], product.variants[SHOWN_VARIANTS:]
    variants = [{"variant": v.label} | stocked(v) for v in shown]
    more = present(
        {
            "also_in_stock_search_for_id": _labels([v for v in rest if v.in_stock], NAMED_VARIANTS),
            "also_sold_out": _labels([v for v in rest if not v.in_stock], NAMED_VARIANTS),
        }
    )
    return {"title": product.title, "variants": variants} | more | uncounted(product.variants)


def _line(product: Product, to: Audience) -> str:
    best, say = product.variants[0], to.say
    price = to.money(best.price)
    if best.list_price:
        price = say("{price}, was {before}", price=price, before=to.money(best.list_price))
    price = price if best.in_stock else say("{price}, sold out", price=price)
    line = f"{best.title}: {price} (id {best.id})"
    others = _others_in_stock(product)
    return say("{product}. Also in {variants}", product=line, variants=others) if others else line


def _others_in_stock(product: Product) -> str:
    return _labels([v for v in product.variants[1:] if v.in_stock], LISTED_VARIANTS)


def _labels(variants: Sequence[Variant], most: int) -> str:
    return ", ".join(v.label for v in variants[:most]) + (", …" if len(variants) > most else "")
