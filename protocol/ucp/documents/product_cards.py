"""Search results as schema.org products, for the `a2a.product_results` data part."""

from protocol import Json
from protocol.ucp.terms import Terms
from store.catalog.model import Product, Variant
from store.money import to_major
from store.shop import Shop
from store.text import shorten

DESCRIPTION_LENGTH = 300


def product_card(product: Product, shop: Shop, terms: Terms) -> Json:
    """The card is the best-matching variant; the others are under `isVariantOf`."""
    card = _variant(product.variants[0], shop.currency, terms)
    # The UCP sample client reads the brand without checking that there is one.
    card["brand"] = {"@type": "Brand", "name": product.brand or shop.name}
    about = {
        "description": shorten(product.description, DESCRIPTION_LENGTH),
        "category": product.category,
        "url": product.url,
    }
    card |= {name: value for name, value in about.items() if value}
    if len(product.variants) > 1:
        card["isVariantOf"] = {
            "@type": "ProductGroup",
            "productGroupID": product.id,
            "name": product.title,
            "hasVariant": [_variant(variant, shop.currency, terms) for variant in product.variants],
        }
    return card


def _variant(variant: Variant, currency: str, terms: Terms) -> Json:
    offer: Json = {
        "@type": "Offer",
        "price": str(to_major(variant.price, currency)),
        "priceCurrency": currency,
        "availability": f"https://schema.org/{'InStock' if variant.in_stock else 'OutOfStock'}",
    }
    if variant.list_price:
        offer["priceSpecification"] = {
            "@type": "UnitPriceSpecification",
            "priceType": "https://schema.org/StrikethroughPrice",
            "price": str(to_major(variant.list_price, currency)),
            "priceCurrency": currency,
        }
    card: Json = {
        "@type": "Product",
        "productID": variant.id,
        "name": variant.title,
        "image": [terms.link(variant.image)] if variant.image else [],
        "offers": offer,
    }
    if variant.sku:
        card["sku"] = variant.sku
    if variant.notices:
        card["consumerNotice"] = [{"type": n.kind, "message": n.text} for n in variant.notices]
    if variant.options:
        card["additionalProperty"] = [
            {"@type": "PropertyValue", "name": name, "value": value}
            for name, value in variant.options
        ]
    return card
