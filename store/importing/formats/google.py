"""Google Merchant Center feeds: RSS, Atom, or delimited text."""

from collections.abc import Iterator
from html import escape
from typing import BinaryIO
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from store.errors import InvalidInput
from store.importing.entry import Entry
from store.importing.formats import spreadsheet
from store.importing.table.columns import Layout
from store.importing.table.headings import Heading, heading_key
from store.importing.table.reader import Cells, Table
from store.importing.values import identifier, listed, one_line

NAME = "Google Merchant feed"
OPTIONS = ("color", "size", "material", "pattern")
COLUMNS = {
    "id": "id",
    "checkout_id": "merchantitemid",
    "group": "itemgroupid",
    "title": "title",
    "description": "description summary content",
    "url": "link",
    "image": "imagelink image",
    "more_images": "additionalimagelink",
    "brand": "brand",
    "type": "producttype category",
    "category": "googleproductcategory",
    "barcode": "gtin",
    "sku": "sku mpn",
    "price": "price",
    "currency": "currency",
    "sale_price": "saleprice",
    "sale_dates": "salepriceeffectivedate",
    "availability": "availability",
    "stock": "quantity quantitytosellonfacebook sellongooglequantity stock inventory",
    "weight": "shippingweight productweight",
    "instalments": "installment subscriptioncost",
    "published": "status visibility",
    "native_commerce": "nativecommerce nativecommercecheckouteligibility",
    "notice": "consumernotice",
    "notice_type": "consumernoticetype noticetype",
    "notice_message": "consumernoticemessage noticemessage",
    "color": "color colour",
    "size": "size",
    "material": "material",
    "pattern": "pattern",
}
# These are about advertising, or about Google's own display of shipping, tax and unit prices.
UNUSED = (
    "(shipping|tax|customlabel|customnumber|unitpricing|ads|adwords|displayads|loyalty|promotion"
    "|pickup|m(in|ax)(handling|energy|transit)|(in|ex)cludeddestination|shoppingads|sizetype"
    "|sizesystem|fbproduct|applink|video|lifestyleimage).*|mobilelink|canonicallink|mpn|adult|pause"
    "|identifierexists|isbundle|availabilitydate|expirationdate|costofgoodssold|productweight"
    "|autopricingminprice|freeshippingthreshold|shipsfromcountry|transittimelabel|nativecommerce.*"
)

_NAMESPACE = "base.google.com"
_ONLY_IN_SHEETS = set(" ".join(spreadsheet.COLUMNS.values()).split()) - {
    key for field, keys in COLUMNS.items() if field != "published" for key in keys.split()
}


def recognises(keys: set[str]) -> bool:
    own = {"itemgroupid", "imagelink", "salepriceeffectivedate", "merchantitemid", "nativecommerce"}
    own.update(COLUMNS["instalments"].split())
    # A merchant's own sheet may say "Availability" too, beside columns that no feed has.
    is_a_feed = bool(keys & own) or ("availability" in keys and not keys & _ONLY_IN_SHEETS)
    return {"id", "title", "price"} <= keys and is_a_feed


def entries(table: Table) -> Iterator[Entry]:
    if_blank = "" if table.columns.has("native_commerce") else None
    read = table.read(lambda row, cells: [_entry(row, cells, if_blank)])
    # Where the column of notices is repeated, the reader takes the others for attributes.
    attributes = table.columns.attributes.values()
    repeats = {name for name in attributes if Heading.parse(name).key == COLUMNS["notice"]}
    return (_with_notices_in(repeats, entry) for entry in read) if repeats else read


def _with_notices_in(headings: set[str], entry: Entry) -> Entry:
    return entry._replace(
        notices=(*entry.notices, *(text for name, text in entry.attributes if name in headings)),
        attributes=tuple(fact for fact in entry.attributes if fact[0] not in headings),
    )


LAYOUT = Layout(NAME, COLUMNS, recognises, entries, UNUSED)


def xml_entries(file: BinaryIO) -> Iterator[Entry]:
    """XML names its own encoding."""
    ancestors: list[Element] = []
    keys: dict[str, str] = {}
    count = 0
    try:
        for event, element in iterparse(file, events=("start", "end")):
            if element.tag not in keys:
                keys[element.tag] = heading_key(element.tag.rpartition("}")[2])
            if event == "start":
                ancestors.append(element)
                continue
            ancestors.pop()
            if keys[element.tag] in ("item", "entry") and 0 < len(ancestors) <= 2:
                count += 1
                yield _entry(count, _cells(element, keys))._replace(notices=_notices(element, keys))
                ancestors[-1].clear()
    except DefusedXmlException:
        raise InvalidInput("The feed defines XML entities, which are not allowed.") from None
    except (ParseError, ValueError, LookupError) as error:
        raise InvalidInput(f"The feed is not well-formed XML: {error}.") from None


def _cells(item: Element, keys: dict[str, str]) -> Cells:
    """Only direct children count: a price inside <g:shipping> is not the item's price."""
    found: dict[str, str] = {}
    for child in sorted(item, key=lambda child: _NAMESPACE not in child.tag):
        text = " ".join(child.itertext()) if len(child) else child.text or child.get("href", "")
        if text := one_line(text):
            key = keys[child.tag]
            if (
                key == COLUMNS["more_images"] and key in found
            ):  # XML repeats it; a sheet lists them.
                found[key] += f",{text}"
            found.setdefault(key, text)
    cells = dict.fromkeys(COLUMNS, "")
    for key, field in _FIELDS:
        if key in found:
            cells[field] = found[key]
    return cells


def _notices(item: Element, keys: dict[str, str]) -> tuple[str, ...]:
    """Each as a text feed writes it. The group may be repeated, or its two parts stand alone."""
    found = []
    for group in (item, *(child for child in item if keys[child.tag] == COLUMNS["notice"])):
        parts = {
            field: _markup(child, keys)
            for child in group
            if (field := _NOTICE_PARTS.get(keys[child.tag]))
        }
        if not (parts or group is item):
            parts["notice_message"] = _markup(group, keys)
        found.append(_notice(parts.get("notice_type", ""), parts.get("notice_message", "")))
    return tuple(filter(None, found))


def _markup(element: Element, keys: dict[str, str]) -> str:
    """Its HTML, whether the feed escapes that or writes it as XML."""
    parts = [element.text or ""]
    for inner in element:
        opening = f'{keys[inner.tag]} href="{escape(inner.get("href", ""))}"'
        text = " ".join(map(escape, inner.itertext()))
        parts += f"<{opening}>{text}</{keys[inner.tag]}>", inner.tail or ""
    return one_line("".join(parts))


def _notice(kind: str, message: str) -> str:
    return f"{kind}:{message}" if kind and message else message


_NOTICE_PARTS = {key: f for f in ("notice_type", "notice_message") for key in COLUMNS[f].split()}
# Best last, so that it overwrites the others.
_FIELDS = [(key, field) for field, keys in COLUMNS.items() for key in reversed(keys.split())]


def _entry(row: int, cells: Cells, native_commerce: str | None = None) -> Entry:
    """`native_commerce` stands for an empty cell of that name."""
    group = identifier(cells["group"])
    starts, slash, ends = cells["sale_dates"].partition("/")
    traits = tuple((name.title(), cells[name]) for name in OPTIONS if cells[name])
    skip = fault = ""
    if not cells["id"]:
        fault = "It has no id."
    elif cells["instalments"]:
        skip = "Instalment and subscription prices are not supported."
    elif starts and not slash and cells["sale_price"]:
        fault = "Its sale dates need a start and an end, separated by a slash."
    feed_id = identifier(cells["id"])
    item_id = identifier(cells["checkout_id"]) or feed_id
    # The product and the stock keep the feed's id, so that giving it another loses no count.
    kept_id = feed_id if item_id != feed_id else ""
    notices = cells["notice"], _notice(cells["notice_type"], cells["notice_message"])
    return Entry(
        row,
        id=item_id,
        group=group or kept_id,
        stock_id=kept_id,
        notices=tuple(filter(None, notices)),
        native_commerce=cells["native_commerce"] or native_commerce,
        skip=skip,
        fault=fault,
        title=cells["title"],
        description=cells["description"],
        brand=cells["brand"],
        # Google's own category may be just a number.
        categories=(cells["type"], "" if cells["category"].isdigit() else cells["category"]),
        tags=() if group else tuple(filter(None, (cells[name] for name in OPTIONS))),
        url=cells["url"],
        published=cells["published"],
        pictures=(cells["image"], *listed(cells["more_images"])),
        attributes=() if group else traits,
        options=traits if group else (),
        sku=identifier(cells["sku"]),
        barcode=identifier(cells["barcode"]),
        image=cells["image"],
        price=cells["price"],
        currency=cells["currency"],
        sale_price=cells["sale_price"],
        sale_starts=starts.strip(),
        sale_ends=ends.strip(),
        stock=cells["stock"],
        availability=cells["availability"],
        weight=cells["weight"],
    )
