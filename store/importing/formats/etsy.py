"""Etsy's download of the listings that are for sale."""

from collections import Counter
from collections.abc import Iterator

from store.importing.entry import Entry
from store.importing.ids import each_choice, fingerprint, slug
from store.importing.table.columns import Layout
from store.importing.table.headings import Heading, heading_key, toml_key
from store.importing.table.reader import Cells, Table
from store.importing.values import identifier, listed

IMAGES = [f"image{n}" for n in range(1, 21)]
VARIATIONS = [[f"variation{n}{part}" for part in ("type", "name", "values")] for n in "123"]
# What `[columns]` may say of the variations, to leave out the listings that have some.
SEVERAL_PRICES = "choices at several prices"
COLUMNS = {
    "id": "listingid",
    "title": "title",
    "description": "description",
    "price": "price",
    "currency": "currencycode",
    "stock": "quantity",
    "tags": "tags",
    "sku": "sku",
    **{key: key for keys in (IMAGES, *VARIATIONS) for key in keys},
    "variation1values": f"variation1values {heading_key(SEVERAL_PRICES)}",
}
UNPRICED = "Etsy does not export its variations' prices. List them in a spreadsheet."


def entries(table: Table) -> Iterator[Entry]:
    names = Counter(slug(cells["title"]) for cells in table.rows())
    place = table.columns.places.get("variation1values")
    heading = (
        Heading.parse("VARIATION 1 VALUES") if place is None else table.columns.headings[place]
    )
    prices_differ = heading.key == heading_key(SEVERAL_PRICES)
    one_price = (
        "Etsy exports only one price for a listing, so all its variations sell at that price. If"
        " some cost more, leave out the listings that have variations: add"
        f' {toml_key(heading.name)} = "{SEVERAL_PRICES}" under [columns] in shop.toml.'
    )

    def convert(row: int, cells: Cells) -> Iterator[Entry]:
        pictures = tuple(filter(None, (cells[key] for key in IMAGES)))
        choices = [
            (cells[name] or cells[kind], listed(cells[values]))
            for kind, name, values in VARIATIONS
            if listed(cells[values])
        ]
        varies = any(len(values) > 1 for _, values in choices)
        name = slug(cells["title"])
        if names[name] > 1:
            name += "-" + fingerprint(cells["image1"] + cells["description"], 3)
        entry = Entry(
            row,
            id=cells["id"] or name,
            group=cells["id"] or name,
            leads=True,
            skip=UNPRICED if varies and prices_differ else "",
            note=one_price if varies else "",
            title=cells["title"],
            description=cells["description"],
            tags=listed(cells["tags"].replace("_", " ")),
            pictures=pictures,
            # Several are those of its variations, in no stated order.
            sku="" if "," in cells["sku"] else identifier(cells["sku"]),
            image=next(iter(pictures), ""),
            price=cells["price"],
            currency=cells["currency"],
            stock=cells["stock"],
        )
        return each_choice(entry, choices)

    return table.read(convert)


LAYOUT = Layout(
    "Etsy CSV",
    COLUMNS,
    lambda keys: {"title", "price", "currencycode", "image1"} <= keys,
    entries,
)
