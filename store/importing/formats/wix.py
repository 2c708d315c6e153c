"""Wix Stores' product CSV, of the older catalog (handleId) or the newer (handle)."""

import re
from collections.abc import Iterator

from store.importing.entry import Entry
from store.importing.ids import each_choice, sku_id, variant_id
from store.importing.table.columns import Layout
from store.importing.table.reader import Cells, Table
from store.importing.values import identifier, says_yes

MEDIA = "https://static.wixstatic.com/media/"
NUMBERS = "123456"
# A choice or a text that the buyer must give, and that makes no variant.
DEMANDS = [
    "customtextmandatory1",
    "customtextmandatory2",
    *(f"modifiermandatory{n}" for n in range(1, 11)),
]
COLUMNS = {
    "handle": "handleid handle",
    "kind": "fieldtype",
    "title": "name",
    "description": "description plaindescription",
    "images": "productimageurl media",
    "categories": "collection categoryslugs",
    "brand": "brand",
    "sku": "sku",
    "barcode": "barcode",
    "price": "price",
    "list_price": "strikethroughprice",
    "surcharge": "surcharge",
    "published": "visible",
    "discount_mode": "discountmode",
    "discount": "discountvalue",
    "stock": "inventory",
    "weight": "weight",
    **{f"option{n}": f"productoptionname{n}" for n in NUMBERS},
    **{f"choices{n}": f"productoptiondescription{n} productoptionchoices{n}" for n in NUMBERS},
    **{f"topic{n}": f"additionalinfotitle{n}" for n in NUMBERS},
    **{f"fact{n}": f"additionalinfodescription{n}" for n in NUMBERS},
    **{key: key for key in DEMANDS},
}
UNUSED = (
    "ribbon|cost|mediaalttext|primarycategoryslug"
    "|(productoptiontype|customtext|modifier|preorder|baseunit|totalunits|package).*"
)

_SWATCH = re.compile(r"^(#\w+|rgba?\(.*?\)):", re.I)


def entries(table: Table) -> Iterator[Entry]:
    varied = {cells["handle"] for cells in table.rows() if cells["kind"].lower() == "variant"}

    def convert(row: int, cells: Cells) -> Iterator[Entry]:
        handle, kind = sku_id(cells["handle"]), cells["kind"].lower()
        pictures = tuple(name if "//" in name else MEDIA + name for name in _parts(cells["images"]))
        choices = [
            (cells[f"option{n}"], [_SWATCH.sub("", v) for v in _parts(cells[f"choices{n}"])])
            for n in NUMBERS
            if _parts(cells[f"choices{n}"])
        ]
        entry = _entry(row, cells, handle, pictures)
        if kind == "media":
            yield Entry(row, group=handle, sells=False, pictures=pictures)
        elif kind == "variant":
            options = tuple((name, values[0]) for name, values in choices)
            yield entry._replace(
                id=variant_id(handle, options),
                options=options,
                surcharge="" if cells["price"] else cells["surcharge"] or "0",
                shares_stock=not cells["stock"],
            )
        elif kind != "product" or not handle:
            yield entry._replace(
                fault="It needs a handle, and Product or Variant as its fieldType."
            )
        elif cells["handle"] in varied:
            names = tuple((name, "") for name, _ in choices)
            yield entry._replace(leads=True, sells=False, options=names)
        else:
            yield from each_choice(entry._replace(leads=True), choices)

    return table.read(convert)


LAYOUT = Layout(
    "Wix CSV",
    COLUMNS,
    lambda keys: "fieldtype" in keys and bool(keys & {"handleid", "handle"}),
    entries,
    UNUSED,
)


def _parts(text: str) -> list[str]:
    return [part.strip() for part in text.split(";") if part.strip()]


def _entry(row: int, cells: Cells, handle: str, pictures: tuple[str, ...]) -> Entry:
    mode, discount = cells["discount_mode"].upper(), cells["discount"]
    is_unclear = discount.strip("0.,") and mode not in ("PERCENT", "AMOUNT")
    has_demands = any(says_yes(cells[key]) for key in DEMANDS)
    facts = ((cells[f"topic{n}"], cells[f"fact{n}"]) for n in NUMBERS)
    return Entry(
        row,
        id=handle,
        group=handle,
        skip="It needs a text or a choice from the buyer that is not a variant." * has_demands,
        fault="Its discountMode is neither PERCENT nor AMOUNT." if is_unclear else "",
        title=cells["title"],
        description=cells["description"],
        brand=cells["brand"],
        categories=tuple(_parts(cells["categories"])),
        pictures=pictures,
        attributes=tuple(filter(all, facts)),
        published=cells["published"],
        sku=identifier(cells["sku"]),
        barcode=identifier(cells["barcode"]),
        image=next(iter(pictures), ""),
        price=cells["price"],
        list_price=cells["list_price"],
        percent_off=discount if mode == "PERCENT" else "",
        amount_off=discount if mode == "AMOUNT" else "",
        stock=cells["stock"],
        untracked=bool(cells["stock"]),
        weight=cells["weight"],
    )
