"""The catalog operations."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from protocol import Json
from protocol.errors import ProtocolError
from protocol.ucp.capabilities import CATALOG_LOOKUP, CATALOG_SEARCH
from protocol.ucp.documents.catalog import narrowed, product_document, selection_document
from protocol.ucp.documents.envelope import ucp_member
from protocol.ucp.documents.notices import disclosures
from protocol.ucp.requests import CatalogRequest, LookupRequest, ProductRequest, SearchRequest
from server.ucp.call import Call
from store.catalog.model import Product, Search, Variant
from store.catalog.search.finder import MAX_RESULTS
from store.catalog.search.language import language_of
from store.errors import NotFound

PAGE_SIZE, MAX_PAGE_SIZE = 10, 50

R = TypeVar("R", bound=CatalogRequest)


async def search(call: Call[SearchRequest]) -> Json:
    given, page = call.body, call.body.pagination
    if given.query is None and not (given.filters and given.filters.model_dump(exclude_none=True)):
        raise ProtocolError("invalid_request", "A search needs a query or a filter.")
    filters, messages = _filters(call)
    offset = int(page.cursor or 0) if page else 0
    limit = min((page.limit if page else None) or PAGE_SIZE, MAX_PAGE_SIZE)
    found = await call.shop.catalog.search(
        replace(filters, text=given.query or "", offset=offset, limit=limit)
    )
    if found.corrected:
        messages.append(_info("query_corrected", f"Showing results for: {found.corrected}"))
    if found.partial:
        messages.append(_info("partial_match", "No product matches every word. These match some."))
    has_next = found.has_more and offset + 2 * limit <= MAX_RESULTS
    cursor = {"cursor": str(offset + limit)} if has_next else {}
    products: list[Json] = []
    for product in found.products:
        if variants := _priced_within(product.variants, filters):
            messages += _notices(variants, f"$.products[{len(products)}]")
            products.append(product_document(product, variants, call.shop.currency, call.terms))
    pagination = {"has_next_page": has_next, **cursor}
    return _reply(call, CATALOG_SEARCH, messages, products=products, pagination=pagination)


async def lookup(call: Call[LookupRequest]) -> Json:
    ids = list(dict.fromkeys(call.body.ids))
    found = await call.shop.catalog.products(*ids)
    filters, messages = _filters(call)
    matched: dict[str, tuple[Product, dict[Variant, list[Json]]]] = {}
    for asked in ids:
        if (product := found.get(asked)) is None:
            messages.append(_info("not_found", asked))
            continue
        is_exact = product.variants[0].id == asked
        wanted = product.variants[:1] if is_exact else narrowed(product.variants, {}, ())
        if _is_in_categories(product, filters, call) and (
            variants := _priced_within(wanted, filters)
        ):
            _, inputs = matched.setdefault(product.id, (product, {}))
            match = "exact" if is_exact else "featured"
            inputs.setdefault(variants[0], []).append({"id": asked, "match": match})
    products: list[Json] = []
    for product, inputs in matched.values():
        messages += _notices(inputs, f"$.products[{len(products)}]")
        products.append(product_document(product, list(inputs), call.shop.currency, call.terms))
        for variant, its_inputs in zip(products[-1]["variants"], inputs.values(), strict=True):
            variant["inputs"] = its_inputs
    return _reply(call, CATALOG_LOOKUP, messages, products=products)


async def get_product(call: Call[ProductRequest]) -> Json:
    given = call.body
    product = (await call.shop.catalog.products(given.id)).get(given.id)
    if product is None:
        raise NotFound("There is no such product.")
    filters, messages = _filters(call)
    names_variant = product.variant_named and given.id != product.id
    variants = _priced_within(product.variants[:1] if names_variant else product.variants, filters)
    if not (variants and _is_in_categories(product, filters, call)):
        raise NotFound("That product has no variant that passes the filters.")
    selected = {choice.name: choice.label for choice in given.selected or ()}
    variants = narrowed(variants, selected, given.preferences or ())
    document = product_document(product, variants, call.shop.currency, call.terms)
    document |= selection_document(product, variants[0])
    messages += _notices(variants, "$.product")
    return _reply(call, CATALOG_LOOKUP, messages, product=document)


def _filters(call: Call[R]) -> tuple[Search, list[Json]]:
    """The filters to apply, and a warning about what cannot be as asked."""
    given, currency, warnings = call.body.filters, call.shop.currency, call.currency_warnings
    filters = Search(categories=tuple(given.categories or ()) if given else ())
    if not (given and given.price):
        return filters, warnings
    if warnings:
        text = f"The price filter was ignored, because this shop's prices are in {currency}."
        return filters, [{"type": "warning", "code": "filter_ignored", "content": text}]
    return replace(filters, min_price=given.price.min, max_price=given.price.max), []


def _priced_within(variants: Iterable[Variant], filters: Search) -> list[Variant]:
    least, most = filters.min_price or 0, filters.max_price
    return [v for v in variants if least <= v.price and (most is None or v.price <= most)]


def _is_in_categories(product: Product, filters: Search, call: Call[R]) -> bool:
    if not filters.categories:
        return True
    stems = language_of(call.shop.settings.language).stems
    words = set(stems(product.category or ""))
    return any(words.issuperset(stems(name[:200]) or [""]) for name in filters.categories)


def _notices(variants: Iterable[Variant], product_path: str) -> list[Json]:
    return [dict(message) for message in disclosures(variants, f"{product_path}.variants")]


def _info(code: str, content: str) -> Json:
    return {"type": "info", "code": code, "content": content}


def _reply(call: Call[R], capability: str, messages: list[Json], **members: object) -> Json:
    document = {"ucp": ucp_member(call.terms, capability), **members}
    return document | {"messages": messages} if messages else document
