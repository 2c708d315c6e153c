"""The one shape that every format is read into."""

from typing import NamedTuple

Options = tuple[tuple[str, str], ...]


class Entry(NamedTuple):
    """A row of a file. Values stay text until the whole file has shown how it writes numbers."""

    row: int
    id: str = ""
    group: str = ""  # The product's id. Empty for a product with just this variant.
    leads: bool = False  # Speaks for its whole product.
    sells: bool = True  # False for a row that only describes a product.
    skip: str = ""  # Why it is not for sale.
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
    stock: str = ""
    availability: str = ""
    untracked: bool = False  # With no figure, the file means that there is no limit.
    shares_stock: bool = False  # Draws on the figure of the row that leads.
    weight: str = ""
    weight_unit: str = ""
    ships: str = ""
    taxable: str = ""
    tax_class: str = ""
