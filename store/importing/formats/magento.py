"""The product CSV of Magento 2 and Adobe Commerce."""

import re
from collections.abc import Iterator

from store.importing.entry import GIFT_CARD, Entry, Options
from store.importing.ids import sku_id
from store.importing.table.columns import Layout
from store.importing.table.headings import Heading
from store.importing.table.reader import Cells, Table
from store.importing.values import identifier, listed

# Each of these counts only where its "use_config" column does not defer to the site's setting.
SETTINGS = {
    "allowbackorders": "useconfigbackorders",
    "managestock": "useconfigmanagestock",
    "mincartqty": "useconfigminsaleqty",
    "maxcartqty": "useconfigmaxsaleqty",
    "outofstockqty": "useconfigminqty",
    "enableqtyincrements": "useconfigenableqtyinc",
}
COLUMNS = {
    "sku": "sku",
    "store_view": "storeviewcode",
    "type": "producttype",
    "categories": "categories",
    "title": "name",
    "summary": "shortdescription",
    "description": "description",
    "weight": "weight",
    "online": "productonline",
    "tax_class": "taxclassname",
    "visibility": "visibility",
    "price": "price",
    "sale_price": "specialprice",
    "sale_starts": "specialpricefromdate",
    "sale_ends": "specialpricetodate",
    "image": "baseimage",
    "images": "additionalimages",
    "attributes": "additionalattributes",
    "stock": "qty",
    "availability": "isinstock",
    "variations": "configurablevariations",
    "custom_options": "customoptions",
    **{key: key for pair in SETTINGS.items() for key in pair},
}
UNUSED = (
    "(meta|custom(design|layout)|useconfig|bundle|giftcard|related|crosssell|upsell|msrp|map|new(from|to)"
    "|downloadable|(small|thumbnail|swatch)image).*|.*labels?|attributesetcode|productwebsites|urlkey"
    "|(cre|upd)atedat|displayproductoptionsin|giftmessageavailable|pagelayout|productoptionscontainer"
    "|isqtydecimal|notifyonstockbelow|qtyincrements|isdecimaldivided|websiteid|deferredstockupdate"
    "|hidefromproductpage|associatedskus"
)
NOT_SOLD_HERE = {
    "bundle": "Bundles are not supported.",
    "grouped": "A grouped product is sold as its separate products.",
    "giftcard": GIFT_CARD,
}

_PAIR = re.compile(r"(\w+)=(.*?)(?=,\w+=|$)")
_TECHNICAL = re.compile("option|price|stock|gift|status|_(type|view|id)$|^(is|use)_")


def entries(table: Table) -> Iterator[Entry]:
    parents: dict[str, tuple[str, Options]] = {}  # By the child's SKU.
    sold_out = set()
    for cells in table.rows():
        for variation in filter(None, cells["variations"].split("|")):
            pairs = dict(_PAIR.findall(variation))
            child, parent = pairs.pop("sku", ""), _id(cells["sku"])
            options = ((_name(k), v) for k, v in pairs.items() if k != "default")
            parents[_id(child)] = parent, tuple(options)
            if _figure(cells["availability"]) == "0":
                sold_out.add(parent)

    def convert(row: int, cells: Cells) -> Iterator[Entry]:
        if not cells["store_view"]:
            entry = _entry(row, cells, *parents.get(_id(cells["sku"]), ("", ())))
            yield entry._replace(availability="no") if entry.group in sold_out else entry
        elif cells["price"] or cells["sale_price"] or cells["online"]:
            reason = (
                f'It is for the store view "{cells["store_view"]}". Only default values are read.'
            )
            yield Entry(row, id=f"\t{row}", skip=reason)

    return table.read(convert)


LAYOUT = Layout(
    "Magento CSV",
    COLUMNS,
    lambda keys: (
        "sku" in keys and bool(keys & {"productonline", "attributesetcode", "storeviewcode"})
    ),
    entries,
    UNUSED,
)


def _id(sku: str) -> str:
    return sku_id(identifier(sku))


def _name(code: str) -> str:
    return code.replace("_", " ").capitalize()


def _figure(text: str) -> str:
    """Magento writes a quantity as 1.0000."""
    return re.sub(r"[.,]0*$", "", text)


def _entry(row: int, cells: Cells, parent: str, options: Options) -> Entry:
    own = {
        key: _figure(cells[key]) for key, used in SETTINGS.items() if _figure(cells[used]) != "1"
    }
    kind, own_id = cells["type"].lower(), _id(cells["sku"])
    is_parent = kind == "configurable"
    skip = NOT_SOLD_HERE.get(kind, "")
    if not parent and cells["visibility"].lower() in ("not visible individually", "1"):
        skip = "It is not visible by itself, and no configurable product lists it."
    elif "required=1" in cells["custom_options"]:
        skip = "It needs a custom option from the buyer."
    elif own.get("mincartqty", "") not in ("", "0", "1") or own.get("enableqtyincrements") == "1":
        skip = "Minimum quantities and increments are not supported."
    elif own.get("outofstockqty", "")[:1] not in ("", "0", "-"):
        skip = "An out-of-stock threshold is not supported."
    is_managed = own.get("managestock") != "0"
    is_limited = is_managed and own.get("allowbackorders") not in ("1", "2")
    # Paths are relative to a media folder that the file does not name.
    pictures = tuple(link for link in (cells["image"], *listed(cells["images"])) if "//" in link)
    tax_class = cells["tax_class"].lower()
    return Entry(
        row,
        id=own_id,
        group=own_id if is_parent else parent,
        leads=is_parent,
        sells=not is_parent,
        skip=skip,
        title="" if parent else cells["title"],
        description=f"{cells['summary']} {cells['description']}",
        categories=tuple(
            path.removeprefix("Default Category").strip("/").replace("/", ">")
            for path in sorted(listed(cells["categories"]), key=lambda path: -path.count("/"))
        ),
        pictures=pictures,
        attributes=tuple(
            (_name(code), value.strip('"').replace("|", ", "))
            for code, value in _PAIR.findall("" if parent else cells["attributes"])
            if not (_TECHNICAL.search(code) or Heading.parse(code).is_private)
        ),
        published="no" if _figure(cells["online"]) == "2" else cells["online"],
        options=options,
        sku=identifier(cells["sku"]),
        image=next(iter(pictures), ""),
        price=cells["price"],
        sale_price=cells["sale_price"],
        sale_starts=cells["sale_starts"],
        sale_ends=cells["sale_ends"],
        stock=cells["stock"] if is_limited else "",
        availability="no" if is_managed and _figure(cells["availability"]) == "0" else "",
        untracked=not is_limited,
        weight=cells["weight"],
        ships="no" if kind in ("virtual", "downloadable") else "",
        tax_class="" if tax_class == "taxable goods" else tax_class,
        most=own.get("maxcartqty", "").partition(".")[0],
        is_download=kind == "downloadable",
    )
