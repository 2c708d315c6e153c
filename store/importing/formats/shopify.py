"""Shopify's product CSV, with its older or newer column names."""

from collections.abc import Iterator

from store.importing.entry import GIFT_CARD, Entry
from store.importing.ids import sku_id, slug, variant_id
from store.importing.table.columns import Layout
from store.importing.table.reader import Cells, Table
from store.importing.values import identifier, listed, says_yes

NAME = "Shopify CSV"
TERMS = (
    "While your store is on Shopify, its terms require its own checkout, which an import bypasses."
    " To sell through that checkout, run `shopkeeper connect URL` instead."
)
COLUMNS = {
    "handle": "handle urlhandle",
    "title": "title",
    "description": "body bodyhtml description",
    "brand": "vendor",
    "type": "type",
    "category": "productcategory",
    "tags": "tags",
    "published": "published publishedononlinestore",
    "status": "status",
    "sku": "variantsku sku",
    "barcode": "variantbarcode variantbarcodes barcode barcodes",
    "price": "variantprice price",
    "list_price": "variantcompareatprice compareatprice",
    "tracker": "variantinventorytracker inventorytracker",
    "stock": "variantinventoryqty inventoryquantity",
    "policy": "variantinventorypolicy continuesellingwhenoutofstock",
    "grams": "variantgrams weightvalue",
    "ships": "variantrequiresshipping requiresshipping",
    "taxable": "varianttaxable chargetax",
    "product_image": "imagesrc productimageurl",
    "image": "variantimage variantimageurl",
    "gift_card": "giftcard",
    "min_age": "minimumage",
    **{key: key for n in "123" for key in (f"option{n}name", f"option{n}value")},
}
# Prices such as "Price / Canada" are for other markets, and unit prices are only a comparison.
UNUSED = (
    r"(googleshopping|seo|unitprice|included|price|compareatprice|(variant)?packed).+|imageposition"
    r"|imagealttext|option\dlinkedto|(variant)?(fulfillmentservice|taxcode|weightunit(fordisplay)?)"
    r"|costperitem|collection|(standard(ized)?|custom)producttype"
)


def recognises(keys: set[str]) -> bool:
    # A merchant's own sheet may have a handle and a price too.
    own = {"variantprice", "option1value", "inventoryquantity", "publishedononlinestore"}
    has_price = keys & {"variantprice", "price"}
    return bool(keys & {"handle", "urlhandle"} and has_price and keys & own)


def entries(table: Table) -> Iterator[Entry]:
    has_tracker, has_stock = table.columns.has("tracker"), table.columns.has("stock")

    def convert(row: int, cells: Cells) -> list[Entry]:
        options = tuple(
            (cells[f"option{n}name"], value)
            for n in "123"
            if (value := cells[f"option{n}value"]) and value.lower() != "default title"
        )
        pictures = (cells["product_image"],) if cells["product_image"] else ()
        if not (cells["title"] or cells["price"] or cells["sku"] or options):
            group = sku_id(cells["handle"])
            return [Entry(row, group=group, sells=False, pictures=pictures)] if group else []
        if len(options) == 1 and options[0] == ("Title", cells["title"]):
            options = ()  # Older exports name a product's only variant after it.
        handle = sku_id(cells["handle"]) or (cells["title"] and slug(cells["title"]))
        oversells = cells["policy"].lower() in ("continue", "true")
        tracked = (bool(cells["tracker"]) or not has_tracker) and not oversells
        uncounted = tracked and has_tracker and not has_stock
        entry = Entry(
            row,
            id=variant_id(handle, options),
            group=handle,
            leads=bool(cells["title"]),
            skip=GIFT_CARD if says_yes(cells["gift_card"]) else "",
            min_age=cells["min_age"],
            note="The file has no inventory quantities, so new items have no limit." * uncounted,
            title=cells["title"],
            description=cells["description"],
            brand=cells["brand"],
            categories=(cells["type"], cells["category"]),
            tags=listed(cells["tags"]),
            published=cells["published"],
            status=cells["status"],
            pictures=pictures,
            options=options,
            sku=identifier(cells["sku"]),
            barcode=identifier(cells["barcode"]),
            image=cells["image"],
            product_image=cells["product_image"],
            price=cells["price"],
            list_price=cells["list_price"],
            stock=(cells["stock"] or "0" * (has_tracker and has_stock)) if tracked else "",
            untracked=has_stock or not tracked,
            weight=cells["grams"],
            weight_unit="g",
            ships=cells["ships"],
            taxable=cells["taxable"],
        )
        return [entry]

    return table.read(convert)


LAYOUT = Layout(NAME, COLUMNS, recognises, entries, UNUSED)
