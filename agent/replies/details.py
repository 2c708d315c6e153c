"""All that is on record for a few products."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from agent.replies.products import MOST_COUNTED, offer, prices_of, uncounted
from agent.replies.result import Audience, Result, present
from language.say import paragraphs
from protocol import Json
from store.catalog.model import Product, Variant

SHOWN_VARIANTS = 40
SHOWN_TAGS = 20
DESCRIPTION_LENGTH = 15_000  # Shared among the products.


@dataclass(frozen=True)
class Details(Result):
    products: Sequence[Product]
    unknown: Sequence[str]
    ruled_out: Mapping[str, Sequence[str]]  # By product id.

    @property
    def needs_model(self) -> bool:
        return True

    def for_model(self, to: Audience) -> Json:
        views = [self._view(product, to) for product in self.products]
        return {"products": views} | present({"unknown_ids": self.unknown}) | self._sums(to)

    def in_words(self, to: Audience) -> str:
        """Only when no model has answered from it, as for a caller's own action."""
        return paragraphs(*(_described(product, to) for product in self.products))

    def on_record(self, to: Audience) -> Iterator[str]:
        yield from prices_of(self.products, to)
        yield from self._sums(to).values()

    def descriptions(self) -> Iterator[str]:
        return (product.description for product in self.products)

    def after(self, earlier: list[Result]) -> list[Result]:
        return [*(result for result in earlier if not isinstance(result, Details)), self]

    def leading_to(self, variant_ids: set[str]) -> None:
        return None

    def _sums(self, to: Audience) -> dict[str, str]:
        """Those that the model may not do itself. None while a price depends on a choice."""
        is_settled = all(
            p.variant_named or len({v.price for v in p.variants}) == 1 for p in self.products
        )
        prices = [product.variants[0].price for product in self.products]
        if not is_settled or len(prices) < 2:
            return {}
        sums = {"one_of_each": sum(prices), "dearest_less_cheapest": max(prices) - min(prices)}
        return {name: to.money(amount) for name, amount in sums.items()}

    def _view(self, product: Product, to: Audience) -> Json:
        shown, room = product.variants[:SHOWN_VARIANTS], DESCRIPTION_LENGTH // len(self.products)
        weights = {variant.grams for variant in shown}

        def view(variant: Variant) -> Json:
            own = {"variant": variant.label, "shipping_grams": len(weights) > 1 and variant.grams}
            return present(own | {"in_stock": _stock(variant)}) | offer(variant, to)

        return present(
            {
                "title": product.title,
                "brand": product.brand,
                "category": product.category,
                "description": product.description[:room],
                "description_is_cut": len(product.description) > room,
                "has_what_they_avoid": self.ruled_out.get(product.id),
                "warnings": product.notices,
                "attributes": dict(product.attributes),
                "tags": shown[0].tags[:SHOWN_TAGS],
                "shipping_grams": len(weights) == 1 and shown[0].grams,
                "link": product.url,
                "options": " / ".join(name for name, _ in shown[0].options),
                "variants": list(map(view, shown)),
                "more_variants": len(product.variants) - len(shown),
            }
            | uncounted(shown)
        )


def _stock(variant: Variant) -> int | str | None:
    """Enough to say whether there are six, without publishing the merchant's stock levels."""
    is_plenty = (variant.available or 0) > MOST_COUNTED
    return f"over {MOST_COUNTED}" if is_plenty else variant.available


def _described(product: Product, to: Audience) -> str:
    best = product.variants[0]
    lines = [f"{best.title}: {to.money(best.price)}", product.description, product.url]
    return "\n".join(filter(None, lines))
