"""BigCommerce's newer product CSV, where a product's variants and images follow its own row."""

import json
import re
from collections.abc import Iterator

from store.importing.entry import Entry, Options
from store.importing.ids import sku_id, slug, variant_id
from store.importing.table.columns import Layout
from store.importing.table.headings import Heading
from store.importing.table.reader import Cells, Table
from store.importing.values import identifier, listed

COLUMNS = {
    "kind": "item",
    "title": "name",
    "type": "type",
    "sku": "sku",
    "options": "options",
    "tracking": "inventorytracking",
    "stock": "currentstock",
    "price": "price",
    "list_price": "retailprice",
    "sale_price": "saleprice",
    "description": "description",
    "custom_fields": "customfields",
    "tags": "searchkeywords",
    "barcode": "upcean",
    "weight": "weight",
    "published": "isvisible",
    "tax_class": "taxclass",
    "variant_image": "variantimageurl",
    "image": "internalimageurl",
    "new_image": "imageurl",
    "is_thumbnail": "imageisthumbnail",
}
# Brands and categories are only numbers here, and a product's address has no host.
UNUSED = (
    "(meta|video|image|youtube).*|id|lowstock|costprice|brandid|channels|categories|pagetitle"
    "|producturl|binpickingnumber|globaltradenumber|freeshipping|fixedshippingcost|width|height"
    "|depth|isfeatured|showproductcondition|sortorder"
)

# Nothing need separate one option from the next, and a swatch ends with its colours or picture.
_OPTION = re.compile(
    r"Type=[^|]*\|Name=([^|]+)\|Value=(.+?)(?:\[(?:#|https?:)[^\]]*\])?[,;|\s]*(?=Type=[^|]*\|Name=|$)"
)


def entries(table: Table) -> Iterator[Entry]:
    varied, thumbnails, owner = set(), {}, ""
    for cells in table.rows():
        if (kind := cells["kind"].lower()) == "product":
            owner = _id(cells)
        elif kind == "variant":
            varied.add(owner)
        elif _picture(cells) and (
            owner not in thumbnails or cells["is_thumbnail"].lower() == "true"
        ):
            thumbnails[owner] = _picture(cells)
    above: Cells | None = None

    def convert(row: int, cells: Cells) -> Iterator[Entry]:
        nonlocal above
        if (kind := cells["kind"].lower()) == "product":
            above, name = cells, _id(cells)
            yield _product(row, cells, name not in varied, thumbnails.get(name, ""))
        elif kind not in ("variant", "image", "video"):
            above = None  # It may have been a product, and the next rows its own.
            yield Entry(row, fault="Its Item is not Product, Variant, Image or Video.")
        elif above is None:
            yield Entry(row, fault="It does not follow a Product row.")
        elif kind == "variant":
            yield _variant(row, cells, above)
        elif kind == "image":
            yield Entry(row, group=_id(above), sells=False, pictures=(_picture(cells),))

    return table.read(convert)


LAYOUT = Layout(
    "BigCommerce CSV",
    COLUMNS,
    lambda keys: (
        {"item", "id", "name", "type"} <= keys and bool(keys & {"options", "inventorytracking"})
    ),
    entries,
    UNUSED,
)


def _id(cells: Cells) -> str:
    return sku_id(identifier(cells["sku"])) or slug(cells["title"])


def _picture(cells: Cells) -> str:
    return cells["image"] or cells["new_image"]


def _is_set(amount: str) -> bool:
    return bool(amount.strip("0.,"))


def _facts(text: str) -> Options:
    try:
        pairs = [(str(field["name"]), str(field["value"])) for field in json.loads(text or "[]")]
    except (ValueError, TypeError, KeyError):
        return (("Custom fields", text),)
    return tuple(pair for pair in pairs if not Heading.parse(pair[0]).is_private)


def _product(row: int, cells: Cells, sells: bool, thumbnail: str) -> Entry:
    tracking, is_digital = cells["tracking"].lower(), cells["type"].lower() == "digital"
    is_clear = tracking in ("none", "product", "variant") or not (tracking or cells["stock"])
    return Entry(
        row,
        id=_id(cells),
        group=_id(cells),
        leads=True,
        sells=sells,
        fault="" if is_clear else "Its Inventory Tracking is not none, product or variant.",
        title=cells["title"],
        description=cells["description"],
        tags=listed(cells["tags"]),
        attributes=_facts(cells["custom_fields"]),
        published=cells["published"],
        sku=identifier(cells["sku"]),
        barcode=identifier(cells["barcode"]),
        image=thumbnail,
        price=cells["price"],
        list_price=cells["list_price"],
        sale_price=cells["sale_price"],
        stock="" if tracking == "none" else cells["stock"],
        untracked=tracking == "none",
        weight=cells["weight"],
        ships="no" if is_digital else "",
        tax_class="" if cells["tax_class"] == "0" else cells["tax_class"].lower(),
        is_download=is_digital,
    )


def _variant(row: int, cells: Cells, product: Cells) -> Entry:
    """What it leaves empty is its product's."""
    whole, tracking = _product(row, product, True, ""), product["tracking"].lower()
    options, sku = tuple(_OPTION.findall(cells["options"])), identifier(cells["sku"])
    fault = ""
    if not options or _OPTION.sub("", cells["options"]):
        fault = 'Its Options are not written as "Type=Rectangle|Name=Size|Value=M".'
    elif cells["price"] and not cells["sale_price"] and _is_set(product["sale_price"]):
        fault = "It has its own price and its product is on sale. Give it a Sale Price, or 0."
    return Entry(
        row,
        id=sku_id(sku) or variant_id(whole.id, options),
        group=whole.id,
        fault=fault,
        options=options,
        sku=sku,
        barcode=identifier(cells["barcode"]),
        image=cells["variant_image"],
        price=cells["price"] or whole.price,
        list_price=cells["list_price"] or whole.list_price,
        sale_price=cells["sale_price"] or whole.sale_price,
        stock=cells["stock"] if tracking == "variant" else "",
        untracked=whole.untracked,
        shares_stock=tracking == "product",
        weight=cells["weight"],
        ships=whole.ships,
        is_download=whole.is_download,
    )
