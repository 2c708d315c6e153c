"""A merchant's own spreadsheet, with ordinary headings."""

import re
from collections.abc import Iterator
from dataclasses import replace

from store.errors import InvalidInput
from store.importing import values
from store.importing.entry import GIFT_CARD, Entry
from store.importing.ids import sku_id, slug, variant_id
from store.importing.numbers import currencies_for
from store.importing.table.columns import Layout
from store.importing.table.reader import Cells, Table

NAME = "spreadsheet"
OPTIONS = ("color", "size", "variant")
NAMED_OPTIONS = [(f"option{n}name", f"option{n}value") for n in "123456"]
COLUMNS = {
    "title": "name title productname producttitle itemname product item",
    "price": "price regularprice sellingprice retailprice unitprice saleprice",
    "sale_price": "saleprice specialprice offerprice discountedprice",
    "sale_starts": "salestarts datesalepricestarts",
    "sale_ends": "saleends datesalepriceends",
    "sale_is_on": "saleison",
    "discount_percent": "discountpercent",
    "discount_amount": "discountamount",
    "list_price": "compareatprice listprice rrp msrp",
    "currency": "currency currencycode",
    "unit": "unit soldby",
    "id": "id productid itemid",
    "sku": "sku productcode itemcode itemnumber code",
    "barcode": "barcode gtin ean ean13 upc isbn",
    "stock": "stock quantity qty inventory stockquantity stockqty stocklevel onhand"
    " currentstock currentstocklevel",
    "availability": "instock available availability stockstatus availablefororder allowpurchases",
    "sold_out": "soldout outofstock",
    "description": "description productdescription details",
    "brand": "brand vendor manufacturer",
    "category": "category categories productcategory producttype type",
    "tags": "tags",
    "image": "image imageurl imagelink images imageurls hostedimageurls imagepath photo picture",
    "url": "url link",
    "weight": "weight grams productweight",
    "ships": "requiresshipping ships",
    "taxable": "taxable",
    "tax_class": "taxclass",
    "published": "published active visible isvisible productvisible enabled",
    "hidden": "hidden",
    "status": "status",
    "most": "mostperorder maxperorder",
    "min_age": "minimumage minage agerestricted agerestriction",
    "download": "downloadlink downloadurl",
    "notice": "consumernotice",
    "native_commerce": "nativecommerce",
    "gift_card": "giftcard",
    "color": "color colour",
    "size": "size packsize",
    "variant": "variant option",
    **{
        f"option{n}{part}": f"option{n}{part} option{part}{n}"
        for n in "123456"
        for part in ("name", "value")
    },
}

_SHARED = ("title", "published", "hidden", "status", "min_age", "notice", "gift_card", "image")
_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|sum", re.I)
_GIFT_CARD = re.compile(r"[\W\d]*(e-?)?gift[ _]?(card|voucher|certificate)s?[\W\d]*", re.I)
_DITTO = re.compile(r"[\"'„“”〃]+|ditto", re.I)
_PER = re.compile(r"(.*?) ?(?:/ ?|\bper )((?:\d+ ?)?[^\W\d_]{1,12})", re.I)
_PRICE_PER = re.compile(rf"(?=[^/]*\d){_PER.pattern}", re.I)
_ONE_ITEM = re.compile(r"(per |1 ?)?(each|ea|item|unit|piece|pcs?)\.?|1", re.I)
_MEASURE = re.compile(r"(?:per )?(k?g|lbs?|oz|m?l|c?m)", re.I)
_NEXT_LINK = re.compile(r", |[,;| ] ?(?=https?://)")


def _has(keys: set[str], *fields: str) -> bool:
    return any(keys.intersection(COLUMNS[field].split()) for field in fields)


def entries(table: Table) -> Iterator[Entry]:
    columns = table.columns
    # A sheet that is in sections begins with the name of one.
    first = next(table.rows(), columns.blank)
    has_sections = len(columns.headings) > 2 and not columns.has("category") and _section(first)
    section, had_options = "", False
    above: Cells = columns.blank

    def convert(row: int, cells: Cells) -> Iterator[Entry]:
        nonlocal section, above, had_options
        if has_sections and (name := _section(cells)):
            section = name
            return
        if cells["title"]:
            above = cells
        elif cells["option1value"]:  # Exports name a product on its first row only.
            cells = {**cells, **{field: cells[field] or above[field] for field in _SHARED}}
        options = (
            *((name.title(), cells[name]) for name in OPTIONS if cells[name]),
            *((cells[name], cells[value]) for name, value in NAMED_OPTIONS if cells[value]),
            *((name, cells[key]) for key, name in columns.options.items() if cells[key]),
        )
        if options and not cells["title"] and above["title"] and not had_options:
            raise InvalidInput(
                f"Row {row} has a choice but no name, and the product above it has no choice."
                " Give each variant a row with its product's name and its own price."
            )
        had_options = bool(options)
        entry = _entry(row, cells, options, section, columns.has("stock"))
        yield (
            _by_unit(entry, cells["unit"])
            if cells["unit"] or _PRICE_PER.fullmatch(entry.price)
            else entry
        )

    return table.read(convert)


LAYOUT = Layout(
    NAME,
    COLUMNS,
    lambda keys: _has(keys, "title") and _has(keys, "price"),
    entries,
    takes_options=True,
)
# An update need only say which item each row is about. Its sale price never stands for the price.
CHANGES = replace(
    LAYOUT,
    columns=COLUMNS | {"price": COLUMNS["price"].removesuffix(" saleprice")},
    recognises=lambda keys: _has(keys, "id", "sku", "title") and len(keys - {""}) > 1,
)


def _section(cells: Cells) -> str:
    filled = {field: text for field, text in cells.items() if text}
    is_a_name = len(filled) == 1 and filled.keys() <= {"title", "id", "sku"}
    return filled.popitem()[1] if is_a_name else ""


def _entry(
    row: int, cells: Cells, options: tuple[tuple[str, str], ...], section: str, has_stock: bool
) -> Entry:
    sku, name = values.identifier(cells["sku"]), slug(cells["title"])
    given_id = values.identifier(cells["id"]) or sku_id(sku)
    pictures = tuple(_NEXT_LINK.split(cells["image"]))
    status, availability = cells["status"], cells["availability"]
    if status and not availability and values.is_about_stock(status):
        status, availability = "", status
    flags = ("sold_out", "hidden", "gift_card", "sale_is_on")
    said = {flag: values.yes_or_no(cells[flag]) for flag in flags if cells[flag]}
    unclear = next((flag for flag, answer in said.items() if answer is None), None)
    is_gift_card = _GIFT_CARD.fullmatch(cells["category"]) or _GIFT_CARD.fullmatch(cells["title"])
    download = cells["download"]
    if download and values.yes_or_no(download) is False:  # The column may only say whether.
        download = ""
    skip = fault = ""
    if _TOTAL.fullmatch(given_id or cells["title"]):
        skip = "It is a row of totals."
    elif unclear:
        fault = (
            f'The {unclear.replace("_", " ")} value "{cells[unclear][:40]}" is neither yes nor no.'
        )
    elif _DITTO.fullmatch(cells["title"]):
        fault = "Its name is a ditto mark. Write the name on every row."
    elif said.get("gift_card", is_gift_card):
        skip = GIFT_CARD
    return Entry(
        row,
        id=given_id or variant_id(name, options),
        group=name if options and cells["title"] else "",
        skip=skip,
        fault=fault,
        title=cells["title"],
        description=cells["description"],
        brand=cells["brand"],
        categories=(cells["category"] or section,),
        tags=values.listed(cells["tags"]),
        url=cells["url"],
        published="no" if said.get("hidden") else cells["published"],
        status=status,
        pictures=pictures,
        options=options,
        sku=sku,
        barcode=values.identifier(cells["barcode"]),
        image=pictures[0],
        price=cells["price"],
        currency=cells["currency"],
        list_price=cells["list_price"],
        sale_price=cells["sale_price"] if said.get("sale_is_on", True) else "",
        sale_starts=cells["sale_starts"],
        sale_ends=cells["sale_ends"],
        percent_off=cells["discount_percent"],
        amount_off=cells["discount_amount"],
        stock=cells["stock"],
        availability="no" if said.get("sold_out") else availability,
        untracked=has_stock,
        weight=cells["weight"],
        ships=cells["ships"] or "no" * bool(download),
        taxable=cells["taxable"],
        tax_class=cells["tax_class"].lower(),
        most=cells["most"],
        min_age=cells["min_age"],
        is_download=bool(download),
        downloads=tuple(download.split()),
        notices=(cells["notice"],) if cells["notice"] else (),
        native_commerce=cells["native_commerce"] or None,
    )


def _by_unit(entry: Entry, unit: str) -> Entry:
    """The unit is part of what is sold: one "Bananas (per kg)" is a kilogram."""
    price, currency = entry.price, entry.currency
    if found := _PER.fullmatch(unit):  # As in "€/kg".
        if currencies_for(found[1].upper()):
            currency, unit = found[1], f"per {found[2]}"
    elif currencies_for(unit.upper()) and len(unit) != 3:
        currency, unit = unit, ""
    if _MEASURE.fullmatch(unit):
        unit = f"per {unit.lower().removeprefix('per ')}"
    if found := _PRICE_PER.fullmatch(price):
        price, per = found[1], f"per {found[2].lower()}"
        if unit and unit.lower() != per:
            return entry._replace(fault=f'Its price is {per}, but its unit is "{unit[:40]}".')
        unit = per
    entry = entry._replace(price=price, currency=currency)
    if not unit or _ONE_ITEM.fullmatch(unit):
        return entry
    if not any(map(str.isalpha, unit)):
        return entry._replace(fault=f'The unit "{unit[:40]}" is not one such as "per kg".')
    measure = _MEASURE.fullmatch(unit)
    return entry._replace(
        title=entry.title and f"{entry.title} ({unit})",
        group=entry.group and slug(f"{entry.title} {unit}"),
        stock=entry.stock.lower().removesuffix(measure[1]).strip() if measure else entry.stock,
        is_measured=bool(measure),
    )
