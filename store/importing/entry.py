"""The one shape that every format is read into."""

from typing import NamedTuple

Options = tuple[tuple[str, str], ...]

GIFT_CARD = "Gift cards are not sold, since this shop cannot issue or redeem them."


class Entry(NamedTuple):
    """A row of a file. Values stay text until the whole file has shown how it writes numbers."""

    row: int
    id: str = ""
    group: str = ""  # The product's id. Empty for a product with just this variant.
    leads: bool = False  # Speaks for its whole product.
    sells: bool = True  # False for a row that only describes a product.
    skip: str = ""  # Why it is not for sale.
    fault: str = ""  # Why it cannot be read.
    note: str = ""  # Something that the merchant should know.

    title: str = ""
    description: str = ""
    brand: str = ""
    categories: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    url: str = ""
    pictures: tuple[str, ...] = ()
    attributes: Options = ()  # Facts that are no choice.
    published: str = ""
    status: str = ""

    options: Options = ()
    sku: str = ""
    barcode: str = ""
    image: str = ""
    product_image: str = ""
    price: str = ""
    currency: str = ""
    list_price: str = ""
    sale_price: str = ""
    sale_starts: str = ""
    sale_ends: str = ""
    percent_off: str = ""
    amount_off: str = ""
    surcharge: str = ""  # With one, even "0", the price and the discount are the leading row's.
    stock: str = ""
    is_measured: bool = False  # Sold by a unit such as the kg, so its stock may have a fraction.
    availability: str = ""
    untracked: bool = False  # With no figure, the file means that there is no limit.
    shares_stock: bool = False  # Draws on the figure of the row that leads.
    pool: str = ""  # The id of a row that stands for several variants, which share its figure.
    stock_id: str = ""  # What its stock is counted under, if it is sold under another id.
    weight: str = ""
    weight_unit: str = ""
    ships: str = ""
    taxable: str = ""
    tax_class: str = ""
    most: str = ""  # In one order.
    min_age: str = ""
    is_download: bool = False
    downloads: tuple[str, ...] = ()  # Links.
    notices: tuple[str, ...] = ()  # Cells, each with one or more of "type:message".
    native_commerce: str | None = None  # May Google check it out? None if the file does not say.
