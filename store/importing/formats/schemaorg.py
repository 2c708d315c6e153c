"""schema.org Product and ProductGroup in JSON: a list, a graph, an ItemList, or one a line."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import accumulate
from typing import Any, TextIO

import ijson

from store.errors import InvalidInput
from store.importing.entry import Entry
from store.importing.ids import sku_id, slug, variant_id
from store.importing.values import listed, one_line

NAME = "schema.org JSON"
LISTS = ("", "@graph", "itemListElement", "products", "items", "dataFeedElement")
OPTIONS = ("color", "size", "material", "pattern")
BARCODES = ("gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn")
CROSSED_OUT = ("StrikethroughPrice", "ListPrice", "MSRP", "SRP")
MAX_DEPTH = 50

Node = dict[str, Any]


class _Utf8:
    """Text from its start, as the bytes that the parser wants."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        text.seek(0)

    def read(self, size: int) -> bytes:
        return self._text.read(size).encode()


def entries(text: TextIO) -> Iterator[Entry]:
    try:
        # Read as floats, absurd numbers are a clean error. Read exactly, they crash the C parser.
        _check_depth(ijson.basic_parse(_Utf8(text), multiple_values=True, use_float=True))
        prefix = _list_prefix(ijson.parse(_Utf8(text), multiple_values=True))
        for row, item in enumerate(ijson.items(_Utf8(text), prefix, multiple_values=True), 1):
            node = _node(item)
            yield from _product(row, _node(node.get("item")) or node)
    except ArithmeticError:
        raise InvalidInput("The JSON holds a number that is out of range.") from None
    except ijson.JSONError as error:
        detail = " ".join(str(error).partition("(right here)")[0].split())
        raise InvalidInput(f"The JSON is not valid: {detail}") from None


def _check_depth(events: Iterator[tuple[str, object]]) -> None:
    """Following paths takes memory that grows with the square of their depth."""
    steps = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
    for depth in accumulate(steps[event] for event, _ in events if event in steps):
        if depth > MAX_DEPTH:
            raise InvalidInput(f"The JSON is nested more than {MAX_DEPTH} levels deep.")


def _list_prefix(events: Iterator[tuple[str, str, object]]) -> str:
    """Where the products are. Empty when each top-level object is one."""
    for prefix, event, _ in events:
        if event == "start_array" and prefix in LISTS:
            return f"{prefix}.item".lstrip(".")
        if event == "end_map" and not prefix:
            break
    return ""


def _product(row: int, node: Node) -> Iterator[Entry]:
    kind = " ".join(map(_text, _all(node.get("@type"))))
    if not node or (kind and "Product" not in kind and "offers" not in node):
        yield Entry(row, skip="It is not a Product.")
    elif "hasVariant" in node or "ProductGroup" in kind:
        group = _group_id(node)
        yield _entry(row, node, group)._replace(leads=True, sells=False)
        for variant in _all(node.get("hasVariant")):
            yield from _offered(row, _node(variant), group)
    else:
        group = _text(node.get("inProductGroupWithID")) or _group_id(_node(node.get("isVariantOf")))
        yield from _offered(row, node, group)


def _group_id(node: Node) -> str:
    name = _text(node.get("name"))
    return _first(node, "productGroupID", "productID", "@id") or (name and slug(name))


def _offered(row: int, node: Node, group: str) -> Iterator[Entry]:
    offers = [_node(offer) for offer in _all(node.get("offers"))]
    offers = [_node(inner) for offer in offers for inner in _all(offer.get("offers", offer))]
    product = _entry(row, node, group)
    if len(offers) < 2:
        yield _priced(product, offers[0] if offers else {})
        return
    # Several offers are variants if each has a SKU or name of its own, and otherwise rivals.
    names = [_first(offer, "name", "sku") for offer in offers]
    if all(names) and len(set(names)) == len(names):
        for name, offer in zip(names, offers, strict=True):
            options, sku = (*product.options, ("Option", name)), _text(offer.get("sku"))
            own_id = sku_id(sku) or variant_id(product.id, options)
            variant = product._replace(id=own_id, group=group or product.id, sku=sku)
            yield _priced(variant._replace(options=options), offer)
        return
    priced = [_priced(product, offer) for offer in offers]
    if len({entry.currency for entry in priced}) == len(priced):
        yield from priced  # One for each currency: the shop's own is kept.
    elif len({(entry.price, entry.currency) for entry in priced}) == 1:
        yield priced[0]
    else:
        yield product._replace(skip="It has several offers at different prices. Keep one.")


def _entry(row: int, node: Node, group: str) -> Entry:
    title, sku = _text(node.get("name")), _text(node.get("sku"))
    traits = tuple((name.title(), value) for name in OPTIONS if (value := _text(node.get(name))))
    options = traits if group else ()
    keywords = listed(",".join(map(_text, _all(node.get("keywords")))))
    weight = _node(node.get("weight"))
    pictures = tuple(
        _first(_node(image), "contentUrl", "url") or _text(image)
        for image in _all(node.get("image"))
    )
    properties = map(_node, _all(node.get("additionalProperty")))
    facts = [(_text(given.get("name")), _text(given.get("value"))) for given in properties]
    minted = variant_id(group if options else slug(title), options)
    return Entry(
        row,
        id=_text(node.get("productID")) or sku_id(sku) or minted,
        group=group,
        title=title,
        description=_text(node.get("description")),
        brand=_text(node.get("brand")),
        categories=tuple(map(_text, _all(node.get("category")))),
        tags=keywords if group else (*keywords, *(value for _, value in traits)),
        url=_text(node.get("url")),
        options=options,
        sku=sku,
        barcode=_first(node, *BARCODES),
        image=next(iter(pictures), ""),
        pictures=pictures,
        attributes=(*(() if group else traits), *filter(all, facts)),
        weight=_text(node.get("weight")),
        weight_unit=_first(weight, "unitCode", "unitText"),
        # Digital goods have no property of their own, only a way of being delivered.
        ships="no" if "DirectDownload" in str(node.get("offers")) else "",
    )


def _priced(product: Entry, offer: Node) -> Entry:
    specifications = [_node(given) for given in _all(offer.get("priceSpecification"))]
    crossed_out = [s for s in specifications if _text(s.get("priceType")).endswith(CROSSED_OUT)]
    conditional = {"validForMemberTier", "referenceQuantity", "eligibleQuantity"}
    active = [s for s in specifications if s not in crossed_out and not conditional & s.keys()]
    skip = ""
    source = offer
    if not _text(offer.get("price")) and active:
        source = active[0]
        if len({_text(s.get("price")) for s in active}) > 1:
            skip = "Its offer has several prices. Keep one."
    elif "lowPrice" in offer and "price" not in offer:
        skip = "It has a price range, not a price."
    if "leaseLength" in offer or any(map(_is_recurring, specifications)):
        skip = "Instalment and subscription prices are not supported."
    entry = product._replace(
        skip=skip,
        price=_text(source.get("price")),
        currency=_text(source.get("priceCurrency")) or _text(offer.get("priceCurrency")),
        list_price=_text(crossed_out[0].get("price")) if crossed_out else "",
        stock=_text(offer.get("inventoryLevel")),
        availability=_text(offer.get("availability")),
    )
    ends = _text(source.get("validThrough")) or _text(offer.get("priceValidUntil"))
    starts = _text(source.get("validFrom"))
    if (starts or ends) and entry.list_price:
        return entry._replace(
            price=entry.list_price,
            sale_price=entry.price,
            sale_starts=starts,
            sale_ends=ends,
        )
    return entry


def _is_recurring(specification: Node) -> bool:
    kind = _text(specification.get("priceComponentType"))
    return (
        bool({"billingDuration", "billingIncrement"} & specification.keys())
        or kind.endswith(("Installment", "Subscription", "Downpayment"))
        or any(_is_recurring(_node(part)) for part in _all(specification.get("priceComponent")))
    )


def _all(value: object) -> list[Any]:
    """Any property may hold one value or a list."""
    return value if isinstance(value, list) else [] if value is None else [value]


def _node(value: object) -> Node:
    first = value[0] if isinstance(value, list) and value else value
    return first if isinstance(first, dict) else {}


def _first(node: Node, *names: str) -> str:
    return next((text for name in names if name in node and (text := _text(node[name]))), "")


def _text(value: object) -> str:
    if isinstance(value, list):
        value = value[0] if value else None
    if isinstance(value, dict):
        value = next((value[key] for key in ("@value", "value", "name", "@id") if key in value), "")
    if isinstance(value, str):
        return one_line(value)
    if isinstance(value, Decimal) and abs(value.adjusted()) < 30:
        # Four decimals, so that 1.299 cannot be taken for a thousands separator.
        return f"{value:.4f}" if value.as_tuple().exponent == -3 else f"{value:f}"
    return str(value) if isinstance(value, int | Decimal) else ""
