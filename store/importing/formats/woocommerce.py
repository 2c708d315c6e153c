"""The product CSV of WooCommerce's built-in exporter."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from store.catalog.model import STANDARD_TAX
from store.importing.entry import GIFT_CARD, Entry, Options
from store.importing.formats.woocommerce_headings import in_english
from store.importing.ids import each_choice, sku_id, slug, variant_id
from store.importing.table.columns import Columns, Layout
from store.importing.table.reader import Cells, Table
from store.importing.values import identifier, listed, says_yes

NAME = "WooCommerce CSV"
ATTRIBUTES = [(f"attribute{n}name", f"attribute{n}value") for n in range(1, 11)]
DOWNLOADS = [f"download{n}url" for n in range(1, 21)]
COLUMNS = {
    "id": "id",
    "type": "type",
    "sku": "sku",
    "barcode": "gtinupceanorisbn",
    "title": "name",
    "published": "published",
    "visibility": "visibilityincatalog",
    "summary": "shortdescription",
    "description": "description",
    "price": "regularprice",
    "sale_price": "saleprice",
    "sale_starts": "datesalepricestarts",
    "sale_ends": "datesalepriceends",
    "tax_status": "taxstatus",
    "tax_class": "taxclass",
    "availability": "instock",
    "stock": "stock",
    "backorders": "backordersallowed",
    "weight": "weight",
    "categories": "categories",
    "tags": "tags",
    "brand": "brands",
    "images": "images",
    "parent": "parent",
    "individually": "soldindividually",
    "min_age": "metaminage metaminimumage",
    "gift_card": "metagiftcard",
    **{key: key for key in DOWNLOADS},
    **{name: name for name, _ in ATTRIBUTES},
    **{value: f"{value} {value}s" for _, value in ATTRIBUTES},
}
UNUSED = (
    r"isfeatured|lowstockamount|allowcustomerreviews|purchasenote|shippingclass|download(limit"
    r"|expirydays|\d+(name|id))|groupedproducts|upsells|crosssells|externalurl|buttontext|position"
    r"|attribute\d+(visible|global|default)|costofgoods|swatchesattributes|.*galleryimages"
    r"|meta(yoast|rankmath|aioseo|elementor|wp|site|ast|theme|generate|fb|wcfacebook|wcgla|et).*"
)
# Plugins keep their own data under "Meta:".
UNPUBLISHED = "meta(?!.*(allerg|ingredient)).*"
KINDS = {"simple", "variable", "variation", "virtual", "downloadable"}
NOT_SOLD_HERE = {
    "grouped": "A grouped product is sold as its separate products.",
    "external": "An external product is sold on another site.",
    "subscription": "Subscriptions are not supported.",
    "variable-subscription": "Subscriptions are not supported.",
}


def recognises(keys: set[str]) -> bool:
    own = {"parent", "visibilityincatalog", "taxstatus", "isfeatured", "published"}
    return {"type", "name", "regularprice"} <= keys and bool(keys & own)


class Parents(NamedTuple):
    ids: Mapping[str, str]  # By the number that a variation may name its parent with.
    attributes: Mapping[str, Options]  # By id.


def entries(table: Table) -> Iterator[Entry]:
    ids, attributes = {}, {}
    for cells in table.rows():  # A variation may come before its parent.
        if "variable" in cells["type"].lower():
            ids[_whole(cells["id"])] = own_id = _own_id(cells)
            attributes[own_id] = _attributes(cells)
    parents = Parents(ids, attributes)

    def convert(row: int, cells: Cells) -> Iterator[Entry]:
        entry = _entry(row, cells, parents, table.columns)
        named = _attributes(cells) if entry.group and entry.sells else ()
        if len(named) == len(entry.options):
            yield entry
            return
        # An attribute without a value allows any of the parent's.
        offered = dict(parents.attributes.get(entry.group, ()))
        choices = [(n, listed(v or offered.get(n, ""))) for n, v in named]
        if lacking := next((name for name, values in choices if not values), None):
            fault = f"It allows any {lacking}, but no parent row lists the choices."
            yield entry._replace(fault=fault)
        else:
            yield from each_choice(entry, choices)

    return table.read(convert)


LAYOUT = Layout(NAME, COLUMNS, recognises, entries, UNUSED, UNPUBLISHED, in_english)


def _attributes(cells: Cells) -> Options:
    return tuple((cells[name], cells[value]) for name, value in ATTRIBUTES if cells[name])


def _no_limit(cells: Cells, is_variation: bool) -> str:
    """A variation's own cell says nothing: its parent's decides."""
    return "0" if cells["individually"] and not is_variation else ""


def _own_id(cells: Cells) -> str:
    return sku_id(identifier(cells["sku"])) or _whole(cells["id"])


def _whole(number: str) -> str:
    """Some tools save a column of whole numbers as 1.0, 2.0 and so on."""
    return number.removesuffix(".0")


def _entry(row: int, cells: Cells, parents: Parents, columns: Columns) -> Entry:
    types = listed(cells["type"].lower())
    is_parent, is_variation = "variable" in types, "variation" in types
    options = tuple(
        (name, value.replace("\\,", ",")) for name, value in _attributes(cells) if value
    )
    own_id, group, fault = _own_id(cells), "", ""
    if is_variation:
        number = cells["parent"].lower().removeprefix("id:")
        by_number = number != cells["parent"].lower()
        group = (
            parents.ids.get(number, number) if by_number else sku_id(identifier(cells["parent"]))
        )
        own_id = own_id or variant_id(group, options)
        if not group:
            fault = "It is a variation, but names no parent."
    else:
        own_id = own_id or slug(cells["title"])
        group = own_id if is_parent else ""
    skip = next((NOT_SOLD_HERE[kind] for kind in types if kind in NOT_SOLD_HERE), "")
    if "gift" in cells["type"].lower() or says_yes(cells["gift_card"]):
        skip = GIFT_CARD
    elif not skip and (others := set(types) - KINDS):
        skip = f'Products of the type "{min(others)}" are not supported.'
    if cells["visibility"].lower() == "hidden" and not is_variation:
        skip = "It is hidden from the catalog."
    shares_stock = cells["stock"].lower() == "parent"
    oversells = _whole(cells["backorders"].lower()) in ("1", "notify")
    tax_class = cells["tax_class"].lower() or STANDARD_TAX * columns.has("tax_class")
    # The exporter writes a line break as a backslash and an n.
    description = f"{cells['summary']} {cells['description']}".replace("\\n", " ")
    return Entry(
        row,
        id=own_id,
        group=group,
        leads=is_parent,
        sells=not is_parent,
        skip=skip,
        fault=fault,
        title="" if is_variation else cells["title"],
        description=description,
        brand=", ".join(listed(cells["brand"])),
        categories=tuple(sorted(listed(cells["categories"]), key=lambda c: -c.count(">"))),
        tags=listed(cells["tags"]),
        published=cells["published"],
        pictures=listed(cells["images"]),
        # On a parent, a list of values is what its variations choose from.
        attributes=()
        if is_variation
        else tuple((n, v) for n, v in options if not (is_parent and "," in v)),
        options=options if is_variation else (),
        sku=identifier(cells["sku"]),
        barcode=identifier(cells["barcode"]),
        image=next(iter(listed(cells["images"])), ""),
        price=cells["price"],
        sale_price=cells["sale_price"],
        sale_starts=cells["sale_starts"],
        sale_ends=cells["sale_ends"],
        stock="" if oversells or shares_stock else cells["stock"],
        availability="yes" if _whole(cells["availability"]) == "1" else cells["availability"],
        untracked=oversells or columns.has("stock"),
        shares_stock=shares_stock,
        weight=cells["weight"],
        most="1" if says_yes(cells["individually"]) else _no_limit(cells, is_variation),
        min_age=cells["min_age"],
        is_download="downloadable" in types,
        downloads=tuple(filter(None, map(cells.get, DOWNLOADS))) if "downloadable" in types else (),
        ships="no" if "virtual" in types else "",
        taxable="no" if cells["tax_status"].lower() in ("none", "shipping") else "",
        tax_class="" if tax_class == "parent" else tax_class,
    )
