"""A merchant's own spreadsheet, with ordinary headings."""

import re
from collections.abc import Iterator

from store.importing.entry import Entry
from store.importing.ids import sku_id, slug, variant_id
from store.importing.table import Cells, Table
from store.importing.values import identifier, listed

NAME = "spreadsheet"
OPTIONS = ("color", "size", "variant")
COLUMNS = {
    "title": "name title productname producttitle itemname product item",
    "price": "price regularprice sellingprice retailprice unitprice saleprice",
    "sale_price": "saleprice",
    "sale_starts": "salestarts datesalepricestarts",
    "sale_ends": "saleends datesalepriceends",
    "list_price": "compareatprice listprice rrp msrp",
    "currency": "currency",
    "id": "id productid itemid",
    "sku": "sku productcode itemcode itemnumber code",
    "barcode": "barcode gtin ean upc isbn",
    "stock": "stock quantity qty inventory stockquantity stockqty stocklevel onhand",
    "availability": "instock available availability",
    "description": "description productdescription details",
    "brand": "brand vendor manufacturer",
    "category": "category categories productcategory producttype type",
    "tags": "tags",
    "image": "image imageurl imagelink images photo picture",
    "url": "url link",
    "weight": "weight grams",
    "ships": "requiresshipping ships",
    "taxable": "taxable",
    "tax_class": "taxclass",
    "published": "published active",
    "status": "status",
    "color": "color colour",
    "size": "size",
    "variant": "variant option",
}

_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|sum", re.I)


def recognises(keys: set[str]) -> bool:
    return all(keys.intersection(COLUMNS[field].split()) for field in ("title", "price"))


def entries(table: Table) -> Iterator[Entry]:
    currency = table.currency()
    in_grams = any(heading.key == "grams" for heading in table.headings)
    weight_unit = table.unit("weight") or "g" * in_grams
    has_stock = table.has("stock")
    unread = ", ".join(table.unread_headings())

    def convert(row: int, cells: Cells) -> Entry:
        options = tuple((name.title(), cells[name]) for name in OPTIONS if cells[name])
        sku, name = identifier(cells["sku"]), slug(cells["title"])
        given_id = identifier(cells["id"]) or sku_id(sku)
        is_total = _TOTAL.fullmatch(given_id or cells["title"])
        return Entry(
            row,
            id=given_id or variant_id(name, options),
            group=name if options else "",
            skip="It is a row of totals." if is_total else "",
            note=unread and f"These columns were not read: {unread}.",
            title=cells["title"],
            description=cells["description"],
            brand=cells["brand"],
            categories=(cells["category"],),
            tags=listed(cells["tags"]),
            url=cells["url"],
            published=cells["published"],
            status=cells["status"],
            pictures=tuple(cells["image"].split(", ")),
            options=options,
            sku=sku,
            barcode=identifier(cells["barcode"]),
            image=cells["image"].partition(", ")[0],
            price=cells["price"],
            currency=cells["currency"] or currency,
            list_price=cells["list_price"],
            sale_price=cells["sale_price"],
            sale_starts=cells["sale_starts"],
            sale_ends=cells["sale_ends"],
            stock=cells["stock"],
            availability=cells["availability"],
            untracked=has_stock,
            weight=cells["weight"],
            weight_unit=weight_unit,
            ships=cells["ships"],
            taxable=cells["taxable"],
            tax_class=cells["tax_class"].lower(),
        )

    return table.read(convert)
