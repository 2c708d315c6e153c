"""Products as the storefront shows them: on a card, in full, and side by side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from babel.units import format_unit
from starlette.requests import Request
from starlette.responses import Response

from agent.replies.products import MOST_COMPARED
from agent.tools.lookahead import PREVIEWED
from language.say import Language
from protocol import Json
from protocol.errors import ProtocolError
from server.pages.rendering import Pages
from store.catalog.model import Product, Variant
from store.errors import NotFound
from store.shop import Shop
from store.text import shorten

COMPARED_LENGTH = 600


@dataclass(frozen=True)
class Card:
    product: Product
    variant: Variant  # The one on show.
    number: int | None = None  # Its place in a reply, by which the shopper can name it.

    def offer(self, variant: Variant, currency: str, say: Language) -> Json:
        """What the card shows while this variant is picked."""
        label = say("Add {title}", title=variant.title)
        return {
            "price": say.money(variant.price, currency),
            "was": say.money(variant.list_price, currency) if variant.list_price else "",
            "image": variant.image or self.variant.image,
            "inStock": variant.in_stock,
            "button": say("Add") if variant.in_stock else say("Sold out"),
            "label": label if variant.in_stock else say("Sold out: {title}", title=variant.title),
        }

    def choice(self, variant: Variant) -> str:
        """What sets it apart comes first, where the eye looks in a list."""
        shared = self._shared_options
        options = sorted(variant.options, key=lambda option: option in shared)
        return replace(variant, options=tuple(options)).label or variant.title

    @cached_property
    def _shared_options(self) -> set[tuple[str, str]]:
        return set.intersection(*(set(variant.options) for variant in self.product.variants))

    @property
    def name(self) -> str:
        return self.product.title if len(self.product.variants) > 1 else self.variant.title

    @property
    def pictures(self) -> list[str]:
        own = (variant.image for variant in self.product.variants)
        return list(dict.fromkeys(filter(None, (self.variant.image, *self.product.pictures, *own))))

    def facts(self, say: Language) -> dict[str, str]:
        """By label, without what is not on record."""
        product, choices = self.product, dict[str, dict[str, None]]()
        for name, value in (pair for variant in product.variants for pair in variant.options):
            choices.setdefault(name, {})[value] = None
        facts = {
            say("Brand"): product.brand,
            say("Category"): product.category,
            **dict(product.attributes),
            **{name: ", ".join(values) for name, values in choices.items()},
            say("Shipping weight"): " – ".join(self._weights(say)),
        }
        return {label: value for label, value in facts.items() if value}

    def _weights(self, say: Language) -> Iterator[str]:
        grams = sorted(variant.grams for variant in self.product.variants if variant.grams)
        for weight in dict.fromkeys(grams[:1] + grams[-1:]):
            yield format_unit(weight, "mass-gram", "short", locale=say.locale)


@dataclass(frozen=True, slots=True)
class Comparison:
    cards: Sequence[Card]
    rows: dict[str, list[str]]  # By label, with a cell for each card.


async def cards_for(shop: Shop, variant_ids: Sequence[str]) -> dict[str, Card]:
    """In the order given, without what is no longer sold."""
    products = await shop.catalog.as_listed(*variant_ids) if variant_ids else []
    owners = {
        variant.id: (product, variant) for product in products for variant in product.variants
    }
    return {key: Card(*owners[key]) for key in variant_ids if key in owners}


def numbered(variant_ids: Sequence[str], cards: Mapping[str, Card]) -> list[Card]:
    """One that is no longer sold leaves a gap, so that the others keep their numbers."""
    return [
        replace(cards[key], number=number if len(variant_ids) > 1 else None)
        for number, key in enumerate(variant_ids, start=1)
        if key in cards
    ]


async def compare(shop: Shop, cards: Sequence[Card], say: Language) -> Comparison:
    abridged = await shop.catalog.abridged([card.product for card in cards])
    columns = [card.facts(say) for card in cards]
    labels = dict.fromkeys(label for column in columns for label in column)
    rows = {label: [column.get(label, "") for column in columns] for label in labels}
    if any(about := [shorten(product.description, COMPARED_LENGTH) for product in abridged]):
        rows[say("Description")] = about
    return Comparison(cards, rows)


async def _asked_for(pages: Pages, request: Request, most: int) -> tuple[Language, list[Card]]:
    say = pages.language(request, request.query_params.get("language", ""))
    if not pages.services.settings.guests:
        raise ProtocolError("forbidden", say("This shop is closed to guests."))
    cards = await cards_for(pages.shop, request.query_params.getlist("id")[:most])
    return say, list(cards.values())


async def look_ahead(pages: Pages, request: Request) -> Response:
    """Cards for the likely products that a stream has named."""
    say, cards = await _asked_for(pages, request, PREVIEWED)
    return pages.render("chat/likely.html", language=say, cards=cards)


async def look_closer(pages: Pages, request: Request) -> Response:
    """What the storefront's dialog shows: one product in full, or a few side by side."""
    say, cards = await _asked_for(pages, request, MOST_COMPARED)
    return pages.render(
        "chat/closer.html",
        error=None if cards else NotFound(),
        language=say,
        cards=cards,
        comparison=await compare(pages.shop, cards, say) if len(cards) > 1 else None,
    )
