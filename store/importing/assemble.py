"""Turn the rows of one product into what the catalog stores, or into reasons for skipping."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, takewhile
from typing import NamedTuple
from zlib import crc32

from store.catalog.model import NO_TAX, STANDARD_TAX
from store.errors import InvalidInput
from store.importing import values
from store.importing.entry import Entry
from store.importing.numbers import NumberStyle
from store.importing.report import ImportReport, Skipped
from store.importing.scratch import Staged
from store.importing.stock import StockReader

MAX_VARIANTS = 2048
MAX_ID = 200
MAX_TITLE = 500
MAX_LABEL = 255
MAX_TAGS = 250
MAX_PICTURES = 24
MAX_ATTRIBUTES = 30
FOREVER = 2**53


class VariantRow(NamedTuple):
    """Named after the columns of the variants table."""

    id: str
    price: int
    list_price: int | None
    sale_price: int | None
    sale_starts: int | None
    sale_ends: int | None
    stock: int | None
    pool: str | None
    title: str
    options: str
    image: str | None
    sku: str | None
    barcode: str | None
    grams: int
    ships: bool
    tax_class: str
    mark: str


@dataclass(frozen=True, slots=True)
class Assembled:
    id: str
    title: str
    description: str
    brand: str | None
    categories: list[str]
    tags: list[str]
    url: str | None
    variants: list[tuple[VariantRow, Staged]]
    pictures: Sequence[str] = ()
    attributes: Sequence[tuple[str, str]] = ()

    def digests(self) -> list[int]:
        """One for each variant, which changes with anything about it or its product."""
        shared = (self.id, self.title, self.description, self.brand, self.categories, self.tags)
        seed = crc32(repr((shared, self.url, *self.pictures, *self.attributes)).encode())
        return [crc32(repr(tuple(row)).encode(), seed) for row, _ in self.variants]


class Assembler:
    """Adds what it skips, and what is worth a note, to the report."""

    def __init__(self, numbers: NumberStyle, stock: StockReader, report: ImportReport) -> None:
        self._stock_reader = stock
        self._numbers = numbers
        self._report = report

    def product(self, product_id: str, rows: Iterator[Staged]) -> Assembled | None:
        pictures: dict[str, None] = {}
        rows = _gathering(pictures, rows)
        group = list(islice(rows, MAX_VARIANTS + 2))
        if (
            sum(staged.entry.sells for staged in group) > MAX_VARIANTS
            or len(group) > MAX_VARIANTS + 1
        ):
            for staged in chain(group, rows):
                reason = f"Its product has more than {MAX_VARIANTS:,} variants."
                self._skip(staged.entry, staged.entry.skip or reason)
            return None
        head = next((staged.entry for staged in group if staged.entry.leads), None)
        sellers = [staged for staged in group if staged.entry.sells]
        if head and not sellers:
            self._skip(head, head.skip or "It has no variants.")
        built: dict[str, tuple[VariantRow, Staged]] = {}
        for staged in sellers:
            try:
                _check_for_sale(staged.entry, head)
                variant = self._variant(staged, head or staged.entry)
                if staged.id in built:
                    raise InvalidInput(
                        f"It repeats the item in row {built[staged.id][1].entry.row}."
                    )
            except InvalidInput as problem:
                self._skip(staged.entry, str(problem))
            else:
                counted = (head if staged.entry.shares_stock else None) or staged.entry
                stock, pool = self._stock_reader.settle(
                    staged, counted, variant.stock, variant.pool
                )
                if (stock, pool) != (variant.stock, variant.pool):
                    variant = variant._replace(stock=stock, pool=pool)
                built[staged.id] = variant, staged
                self._note(staged.entry.note)
        if not built:
            return None
        entries = [staged.entry for _, staged in built.values()]
        lead = head or entries[0]
        return Assembled(
            product_id,
            values.plain((head and head.title) or _shared_title(entries))[:MAX_TITLE],
            values.prose(lead.description or entries[0].description),
            _label(lead.brand) or None,
            _labels([" > ".join(map(str.strip, path.split(">"))) for path in lead.categories]),
            # From every row, since a tag on any of them may call for approval.
            _labels(list(dict.fromkeys(tag for entry in (lead, *entries) for tag in entry.tags))),
            values.link(lead.url),
            list(built.values()),
            # A lone picture is already on the variants.
            list(pictures) if len(pictures) > 1 else (),
            [(_label(name), _label(value)) for name, value in lead.attributes[:MAX_ATTRIBUTES]],
        )

    def _variant(self, staged: Staged, head: Entry) -> VariantRow:
        entry = staged.entry
        # Only a parent row hands down these values. A first variant's are its own.
        parent = entry if head.sells else head
        names = chain((name for name, _ in head.options), [""] * len(entry.options))
        options = [
            (_label(name or inherited) or "Option", _label(value))
            for (name, value), inherited in zip(entry.options, names, strict=False)
        ]
        title = values.plain(entry.title or head.title)
        if not title:
            raise InvalidInput("It has no name, and no other row names its product.")
        if len(title) > MAX_TITLE or len(staged.id) > MAX_ID or len(entry.group) > MAX_ID:
            raise InvalidInput(f"A name may have {MAX_TITLE} characters, and an id {MAX_ID}.")
        if not staged.id.isprintable() or values.was_rounded(entry.id):
            raise InvalidInput(f'The id "{entry.id}" is damaged. Format its column as text.')
        weighed = entry if entry.weight else parent
        taxed = values.flag(entry.taxable or parent.taxable, "taxable")
        return VariantRow(
            staged.id,
            *self._prices(entry),
            self._stock(head if entry.shares_stock else entry),
            # With a tab, which no variant's id can have.
            f"\t{entry.group}" if entry.shares_stock else None,
            variant_title(title, [value for _, value in options]),
            "\n".join(f"{name}\t{value}" for name, value in options),
            values.link(entry.image or head.product_image or head.image or entry.product_image),
            self._code(entry.sku),
            self._code(entry.barcode),
            self._numbers.grams(weighed.weight, weighed.weight_unit) if weighed.weight else 0,
            values.flag(entry.ships, "requires shipping"),
            _label(entry.tax_class or parent.tax_class or STANDARD_TAX) if taxed else NO_TAX,
            staged.mark,
        )

    def _prices(self, entry: Entry) -> tuple[int, int | None, int | None, int | None, int | None]:
        def read(text: str, name: str) -> int:
            currency = self._report.currency
            return self._numbers.price(text, currency, entry.currency, name) if text else 0

        price = read(entry.price, "price")
        if not price:
            raise InvalidInput("Its price is zero." if entry.price else "It has no price.")
        crossed_out = read(entry.list_price, "compare-at price")
        list_price = crossed_out if crossed_out > price else None
        sale_price = read(entry.sale_price, "sale price")
        if not 0 < sale_price < price:
            return price, list_price, None, None, None
        starts = values.moment(entry.sale_starts, ending=False) if entry.sale_starts else 0
        ends = values.moment(entry.sale_ends, ending=True) if entry.sale_ends else FOREVER
        return price, list_price, sale_price, starts, ends

    def _stock(self, entry: Entry) -> int | None:
        """Either column may hold a count or words such as "sold out"."""
        count = None
        for text in filter(None, (entry.availability, entry.stock)):
            if any(map(str.isdigit, text)):
                count = self._numbers.count(text)
            elif (available := values.availability(text)) is None:
                raise InvalidInput(f'The stock "{text[:40]}" is not a count or "in stock".')
            elif not available:
                return 0
            if count == 0:
                break
        return count

    def _code(self, text: str) -> str | None:
        if values.was_rounded(text):
            self._note("Codes that a spreadsheet had rounded, as in 7.41E+11, were left out.")
            return None
        return text[:MAX_LABEL] or None

    def _skip(self, entry: Entry, reason: str) -> None:
        self._report.skipped.append(Skipped(entry.row, reason))

    def _note(self, note: str) -> None:
        if note and note not in self._report.notes:
            self._report.notes.append(note)


def _gathering(pictures: dict[str, None], rows: Iterator[Staged]) -> Iterator[Staged]:
    """Collect every row's pictures, and leave out the rows that only bring one."""
    for staged in rows:
        for link in filter(None, map(values.link, staged.entry.pictures)):
            if len(pictures) < MAX_PICTURES:
                pictures[link] = None
        if staged.entry.sells or staged.entry.leads:
            yield staged


def _check_for_sale(entry: Entry, head: Entry | None) -> None:
    for row in (entry, head) if head else (entry,):
        if row.skip:
            raise InvalidInput(row.skip if row is entry else f"See row {row.row}: {row.skip}")
        if not values.flag(row.status, "status"):
            raise InvalidInput(f"Its status is {row.status.lower()}.")
        if not values.flag(row.published, "published"):
            raise InvalidInput("It is not published.")


def _label(text: str) -> str:
    return values.plain(text[:MAX_LABEL]) if text else ""


def _labels(texts: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(_label, texts[:MAX_TAGS]))))


def variant_title(title: str, option_values: Sequence[str]) -> str:
    if not option_values:
        return title
    padded = f" {re.sub(r'[,/()]', ' ', title.lower())} "
    if all(f" {value.lower()} " in padded for value in option_values):
        return title
    return f"{title} ({' / '.join(option_values)})"


def _shared_title(entries: Sequence[Entry]) -> str:
    """Feeds name each variant in full: "Apron - Red" and "Apron - Blue" are an "Apron"."""
    titles = [entry.title.split() for entry in entries]
    shared = [at[0] for at in takewhile(lambda at: len(set(at)) == 1, zip(*titles, strict=False))]
    if len(shared) == len(titles[0]) or len(shared) * 3 < len(titles[0]):
        return entries[0].title
    return " ".join(shared).rstrip(" -–,/(|:") or entries[0].title
