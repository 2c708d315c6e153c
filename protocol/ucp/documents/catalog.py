"""Products as UCP's catalog describes them."""

from collections.abc import Mapping, Sequence

from protocol import Json
from protocol.ucp.terms import Terms
from store.catalog.model import Product, Variant


def product_document(
    product: Product, variants: Sequence[Variant], currency: str, terms: Terms
) -> Json:
    """`variants` are those to list, the featured one first. Ranges and options cover them all."""
    prices = [variant.price for variant in product.variants]
    pictures = dict.fromkeys(v.image for v in (*variants, *product.variants) if v.image)
    optional = {
        "url": product.url,
        "categories": product.category and [{"value": product.category, "taxonomy": "merchant"}],
        "media": [_picture(url, terms) for url in pictures],
        "options": [
            {"name": name, "values": [{"label": label} for label in labels]}
            for name, labels in _options(product).items()
        ],
        "metadata": product.brand and {"brand": product.brand},
    }
    return {
        "id": product.id,
        "title": product.title,
        "description": {"plain": product.description or product.title},
        "price_range": {"min": _price(min(prices), currency), "max": _price(max(prices), currency)},
        "variants": [_variant(variant, currency, terms) for variant in variants],
        **{name: value for name, value in optional.items() if value},
    }


def selection_document(product: Product, featured: Variant) -> Json:
    """For each option value, what the shopper would find by changing only that option."""
    selected = dict(featured.options)
    combinations = {frozenset(v.options) for v in product.variants}
    in_stock = {frozenset(v.options) for v in product.variants if v.in_stock}

    def value(name: str, label: str) -> Json:
        changed = frozenset((selected | {name: label}).items())
        return {"label": label, "exists": changed in combinations, "available": changed in in_stock}

    options = [
        {"name": name, "values": [value(name, label) for label in labels]}
        for name, labels in _options(product).items()
    ]
    return {"selected": _selected(featured), "options": options} if options else {}


def narrowed(
    variants: Sequence[Variant], selected: Mapping[str, str], preferences: Sequence[str]
) -> list[Variant]:
    """The variants with the selected options, in stock first.

    While there are none, the selection that is latest in `preferences`, or not in it, is dropped.
    """
    wanted = {name.casefold(): label.casefold() for name, label in selected.items()}
    ranked = dict.fromkeys([*map(str.casefold, preferences), *wanted])
    pairs = [(name, wanted[name]) for name in ranked if name in wanted]
    matches = list(variants)
    for pair in pairs:
        closer = [
            v for v in matches if pair in ((n.casefold(), x.casefold()) for n, x in v.options)
        ]
        if not closer:
            break
        matches = closer
    return sorted(matches, key=lambda variant: not variant.in_stock)


def _options(product: Product) -> dict[str, dict[str, None]]:
    options: dict[str, dict[str, None]] = {}
    for variant in product.variants:
        for name, label in variant.options:
            options.setdefault(name, {})[label] = None
    return options


def _variant(variant: Variant, currency: str, terms: Terms) -> Json:
    status = "in_stock" if variant.in_stock else "out_of_stock"
    optional = {
        "sku": variant.sku,
        "barcodes": variant.barcode and [{"type": "GTIN", "value": variant.barcode}],
        "list_price": variant.list_price and _price(variant.list_price, currency),
        "options": _selected(variant),
        "media": variant.image and [_picture(variant.image, terms)],
    }
    return {
        "id": variant.id,
        "title": variant.title,
        "description": {"plain": variant.title},
        "price": _price(variant.price, currency),
        "availability": {"available": variant.in_stock, "status": status},
        **{name: value for name, value in optional.items() if value},
    }


def _selected(variant: Variant) -> list[Json]:
    return [{"name": name, "label": label} for name, label in variant.options]


def _price(amount: int, currency: str) -> Json:
    return {"amount": amount, "currency": currency}


def _picture(url: str, terms: Terms) -> Json:
    return {"type": "image", "url": terms.link(url)}
