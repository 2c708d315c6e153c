"""The product CSV of WooCommerce's built-in exporter."""

from collections.abc import Iterator

from store.catalog.model import STANDARD_TAX
from store.importing.entry import Entry
from store.importing.ids import sku_id, slug, variant_id
from store.importing.table import Cells, Table
from store.importing.values import identifier, listed

NAME = "WooCommerce CSV"
ATTRIBUTES = [(f"attribute{n}name", f"attribute{n}value") for n in range(1, 11)]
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
    **{name: name for name, _ in ATTRIBUTES},
    **{value: f"{value} {value}s" for _, value in ATTRIBUTES},
}
NOT_SOLD_HERE = {
    "grouped": "A grouped product is sold as its separate products.",
    "external": "An external product is sold on another site.",
    "subscription": "Subscriptions are not supported.",
    "variable-subscription": "Subscriptions are not supported.",
}


def recognises(keys: set[str]) -> bool:
    own = {"parent", "visibilityincatalog", "taxstatus", "isfeatured", "published"}
    return {"type", "name", "regularprice"} <= keys and bool(keys & own)


def entries(table: Table) -> Iterator[Entry]:
    # A variation may name its parent by number, and may come before it.
    parents = {
        parent.id: parent.group
        for parent in table.read(_numbered_parent)
        if parent.id != parent.group
    }
    weight_unit, currency = table.unit("weight"), table.currency()
    has_stock = table.has("stock")
    return table.read(
        lambda row, cells: _entry(row, cells, parents, weight_unit, currency, has_stock)
    )


def _numbered_parent(row: int, cells: Cells) -> Entry | None:
    is_parent = "variable" in cells["type"].lower()
    return Entry(row, id=_whole(cells["id"]), group=_own_id(cells)) if is_parent else None


def _own_id(cells: Cells) -> str:
    return sku_id(identifier(cells["sku"])) or _whole(cells["id"])


def _whole(number: str) -> str:
    """Some tools save a column of whole numbers as 1.0, 2.0 and so on."""
    return number.removesuffix(".0")


def _entry(
    row: int,
    cells: Cells,
    parents: dict[str, str],
    weight_unit: str,
    currency: str,
    has_stock: bool,
) -> Entry:
    types = listed(cells["type"].lower())
    is_parent, is_variation = "variable" in types, "variation" in types
    attributes = [(cells[name], cells[value]) for name, value in ATTRIBUTES if cells[name]]
    options = tuple((name, value.replace("\\,", ",")) for name, value in attributes if value)
    own_id, group, note = _own_id(cells), "", ""
    if is_variation:
        number = cells["parent"].lower().removeprefix("id:")
        by_number = number != cells["parent"].lower()
        group = parents.get(number, number) if by_number else sku_id(identifier(cells["parent"]))
        own_id = own_id or variant_id(group, options)
        if len(options) < len(attributes):
            note = 'Variations that allow "any" value of an attribute are sold without that choice.'
    else:
        own_id = own_id or slug(cells["title"])
        group = own_id if is_parent else ""
    skip = next((NOT_SOLD_HERE[kind] for kind in types if kind in NOT_SOLD_HERE), "")
    if cells["visibility"].lower() == "hidden" and not is_variation:
        skip = "It is hidden from the catalog."
    shares_stock = cells["stock"].lower() == "parent"
    oversells = _whole(cells["backorders"].lower()) in ("1", "notify")
    tax_class = cells["tax_class"].lower() or STANDARD_TAX
    # The exporter writes a line break as a backslash and an n.
    description = f"{cells['summary']} {cells['description']}".replace("\\n", " ")
    return Entry(
        row,
        id=own_id,
        group=group,
        leads=is_parent,
        sells=not is_parent,
        skip=skip,
        note=note,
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
        currency=currency,
        sale_price=cells["sale_price"],
        sale_starts=cells["sale_starts"],
        sale_ends=cells["sale_ends"],
        stock="" if oversells or shares_stock else cells["stock"],
        availability="yes" if _whole(cells["availability"]) == "1" else cells["availability"],
        untracked=oversells or has_stock,
        shares_stock=shares_stock,
        weight=cells["weight"],
        weight_unit=weight_unit,
        ships="no" if "virtual" in types else "",
        taxable="no" if cells["tax_status"].lower() in ("none", "shipping") else "",
        tax_class="" if tax_class == "parent" else tax_class,
    )
