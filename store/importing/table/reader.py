"""Read delimited text as spreadsheets and people save it."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TextIO

from store.errors import InvalidInput
from store.importing.entry import Entry
from store.importing.table.columns import Columns, Layout
from store.importing.table.headings import Heading, spelling, toml_key
from store.importing.values import one_line

DELIMITERS = ",;\t|"
MAX_LINES_ABOVE_HEADER = 50
MAX_LINE = 2_000_000
MAX_SAMPLES = 500  # Different values, of each column that is not understood.

Cells = Mapping[str, str]

_NO_FIGURE = re.compile(r"\D+")
_WHOLE_PART = re.compile(r"\D{0,4}[1-9]\d{0,2}")


class NoHeader(InvalidInput):
    pass


class Table:
    """The rows under the first line that one of the layouts recognises as its header."""

    def __init__(self, file: TextIO, layouts: Sequence[Layout], mapping: Mapping[str, str]) -> None:
        csv.field_size_limit(MAX_LINE)
        self._file = file
        self._last_line = ""
        self._mapping = {spelling(heading): meaning for heading, meaning in mapping.items()}
        self._lines_above, self._delimiter, headings, self.layout = self._find_header(layouts)
        self.columns = Columns(headings, self.layout)
        prices = [p for field, p in self.columns.places.items() if field.endswith("price")]
        self._price_places = prices if self._delimiter == "," else []
        self._amount_places = {
            place
            for place, heading in enumerate(headings)
            if place in prices or re.search("price|cost|weight|grams", heading.key)
        }
        self._quoted = True
        try:
            self._widths, samples = self._survey()
        except _BadQuoting:
            if self._delimiter != "\t":
                raise
            # Tab-separated feeds often do not quote at all, so a quotation mark is just text.
            self._quoted = False
            self._widths, samples = self._survey()
        self.columns.settle(samples)

    def rows(self) -> Iterator[Cells]:
        """For a first look at the file."""
        return (self._cells(record) for _, record in self._records())

    def read(self, convert: Callable[[int, Cells], Iterable[Entry]]) -> Iterator[Entry]:
        """Convert each row, and add what its other columns say. A missing field reads as empty."""
        currency, weight_unit = self.columns.currency, self.columns.unit("weight")
        width = len(self.columns.headings)
        usual_width = max([width, *(size for size, _ in self._widths.most_common(1))])
        named_width = max(p for p, h in enumerate(self.columns.headings, 1) if h.text.strip())
        for row, record in self._records():
            size = len(record)
            if size > usual_width or "".join(record[named_width:]).strip():
                fault = f'It has more cells than headings. Quote values with "{self._delimiter}".'
            elif split := self._split_price(record):
                fault = f'Its price may be "{split}", cut in two at the comma. Put it in quotes.'
            elif size < width and self._widths[size] == 1 and self._last_line[-1] not in "\r\n":
                fault = "The file ends in the middle of this row."
            else:
                fault = ""
            entries = convert(row, self._cells(record))
            if fault:
                for entry in list(entries) or [Entry(row)]:
                    yield Entry(
                        row, entry.id, entry.group, entry.leads, entry.sells, fault=fault,
                        title=entry.title, options=entry.options, sku=entry.sku,
                    )  # fmt: skip
                continue
            facts = self.columns.attributes and tuple(
                (name, text)
                for place, name in self.columns.attributes.items()
                if place < size and (text := record[place].strip())
            )
            for entry in entries:
                if facts or currency or weight_unit:
                    entry = entry._replace(
                        attributes=(*entry.attributes, *facts),
                        currency=entry.currency or currency,
                        weight_unit=entry.weight_unit or weight_unit,
                    )
                yield entry

    def _cells(self, record: list[str]) -> Cells:
        cells, size = self.columns.blank.copy(), len(record)
        for field, place in self.columns.places.items():
            if place < size and record[place]:
                cells[field] = one_line(record[place])
        return cells

    def _split_price(self, record: list[str]) -> str:
        """An unquoted 1,299.00 would otherwise sell for 1."""
        for place in self._price_places:
            whole, rest = [*record[place : place + 2], "", ""][:2]
            if rest[:2].isdigit() and _WHOLE_PART.fullmatch(whole):
                is_wide = len(record) > max(len(self.columns.headings), min(self._widths))
                has_cents = place + 1 not in self._amount_places and re.match(r"\d{3}\.\d\d", rest)
                if has_cents or (is_wide and re.fullmatch(r"\d{2,3}(\.\d+)?\D{0,4}", rest)):
                    return f"{whole},{rest}"
        return ""

    def _lines(self) -> Iterator[str]:
        self._file.seek(0)
        while line := self._file.readline(MAX_LINE + 1):
            if len(line) > MAX_LINE:
                raise InvalidInput(f"The file has a line of over {MAX_LINE:,} characters.")
            self._last_line = line
            yield line

    def _headings(self, record: list[str]) -> list[Heading]:
        return [Heading.parse(text).mapped(self._mapping) for text in record[:2000]]

    def _find_header(self, layouts: Sequence[Layout]) -> tuple[int, str, list[Heading], Layout]:
        likeliest: list[Heading] = []
        for above, line in enumerate(islice(self._lines(), MAX_LINES_ABOVE_HEADER)):
            if "\0" in line and above == 0:
                raise InvalidInput(
                    "This is not UTF-8 text. If it is UTF-16, pass --encoding utf-16."
                )
            for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
                record = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                headings = self._headings(record)
                for layout in layouts:
                    known = [replace(h, key=layout.in_english(h.key)) for h in headings]
                    if layout.recognises({heading.key for heading in known}):
                        return above, delimiter, known, layout
                named = [heading for heading in headings if heading.key]
                if len(named) > 2 * len(likeliest) or len(likeliest) < 2 <= len(named):
                    likeliest = named
        raise NoHeader(_no_header(likeliest))

    def _survey(self) -> tuple[Counter[int], dict[int, set[str]]]:
        widths: Counter[int] = Counter()
        samples: dict[int, set[str]] = {place: set() for place in self.columns.unsettled}
        price = self.columns.places.get("price", MAX_LINE)
        for row, record in self._records():
            widths[len(record)] += 1
            if price < len(record) and _NO_FIGURE.fullmatch(record[price]):
                self._refuse_another_header(row, record)
            for place, seen in samples.items():
                if place < len(record) and len(seen) < MAX_SAMPLES:
                    seen.add(record[place][:80].strip())
        return widths, {place: seen - {""} for place, seen in samples.items()}

    def _refuse_another_header(self, row: int, record: list[str]) -> None:
        """The rows under it would be read by the first table's columns."""
        found = [(self.layout.in_english(h.key), h.unit) for h in self._headings(record)]
        first = [(heading.key, heading.unit) for heading in self.columns.headings]
        if found != first and self.layout.recognises({key for key, _ in found}):
            raise InvalidInput(
                f"Row {row} starts another table, with other headings."
                " Put all the products under one header row."
            )

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        row = self._lines_above + 1
        header = [heading.text for heading in self.columns.headings]
        reader = csv.reader(
            islice(self._lines(), row, None),
            delimiter=self._delimiter,
            quoting=csv.QUOTE_MINIMAL if self._quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        try:
            for record in reader:
                row += 1
                if any(map(str.strip, record)) and record != header:
                    yield row, record
        except csv.Error as error:
            raise _BadQuoting(
                f"Row {row + 1}: a quotation mark is unclosed or out of place ({error}). "
                'Inside a quoted value, write " twice.'
            ) from None


def _no_header(likeliest: Sequence[Heading]) -> str:
    need = "No header row was found. A spreadsheet needs columns headed name and price."
    if len(likeliest) < 2:
        return need

    def line(meaning: str, words: str) -> str:
        guess = next((h.name for h in likeliest if re.search(words, h.words)), "Your heading")
        return "" if spelling(guess) == meaning else f'\n{toml_key(guess)} = "{meaning}"'

    has_ids = any(heading.key in ("id", "sku") for heading in likeliest)
    return (
        f"{need} This one has {', '.join(heading.name for heading in likeliest[:40])}."
        + " To change only some rows, use --update." * has_ids
        + " Say in shop.toml which they are:\n\n[columns]"
        + line("name", r"name|tit[eur]?l|\bno(?:m|me|mbre)\b|naam|bezeichnung|^artikel$")
        + line("price", "price|preis|prix|preci?o|prezzo|prijs")
    )


class _BadQuoting(InvalidInput):
    pass
