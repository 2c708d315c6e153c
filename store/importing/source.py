"""Open a file, and choose its reader from its content."""

import codecs
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import TextIOWrapper
from pathlib import Path

from store.errors import InvalidInput
from store.importing.entry import Entry
from store.importing.formats import (
    bigcommerce,
    etsy,
    google,
    magento,
    schemaorg,
    shopify,
    spreadsheet,
    wix,
    woocommerce,
)
from store.importing.table import workbook
from store.importing.table.columns import Layout
from store.importing.table.reader import NoHeader, Table

EXPORTS = tuple(
    module.LAYOUT for module in (wix, shopify, woocommerce, magento, bigcommerce, etsy, google)
)
GZIP = b"\x1f\x8b"


@dataclass(frozen=True, slots=True)
class Source:
    format: str
    entries: Iterator[Entry]
    share_read: Callable[[], float]
    decimal_mark: str = ""  # Where the format fixes one and no spreadsheet has been in between.
    notes: Sequence[str] = ()


@contextmanager
def open_source(
    path: Path, encoding: str, columns: Mapping[str, str], is_update: bool
) -> Iterator[Source]:
    # The plain spreadsheet asks for least, so it comes last.
    layouts = (*EXPORTS, spreadsheet.CHANGES if is_update else spreadsheet.LAYOUT)
    try:
        if codecs.lookup(encoding).name == "utf-8":
            encoding = "utf-8-sig"
        "".encode(encoding)  # Some codecs, such as hex, are not for text.
    except LookupError:
        raise InvalidInput(f'"{encoding}" is not an encoding. Try utf-8 or cp1252.') from None
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            head = file.read(4096)
            file.seek(0)
            if head.startswith(GZIP):
                raise InvalidInput(f"{path.name} is compressed. Unpack it first.")
            if head.startswith(workbook.SIGNATURES):
                with ExitStack() as stack:
                    yield _of_table(_only_table(path, layouts, columns, stack), lambda: 1)
                return
            start = head.decode(encoding, "ignore").lstrip()
            if not start:
                raise InvalidInput(f"{path.name} is empty.")

            def share_read() -> float:
                return file.tell() / size

            if start.startswith("<"):
                yield Source(google.NAME, google.xml_entries(file), share_read, ".")
                return
            with TextIOWrapper(file, encoding, newline="") as text:
                if start.removeprefix("[").lstrip().startswith(("{", "]")):
                    yield Source(schemaorg.NAME, schemaorg.entries(text), share_read, ".")
                else:
                    yield _of_table(Table(text, layouts, columns), share_read)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise InvalidInput(
            f"{path.name} is not {encoding.removesuffix('-sig')} text. Save it as UTF-8, or name "
            "its encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None


def _of_table(table: Table, share_read: Callable[[], float]) -> Source:
    layout = table.layout
    return Source(layout.name, layout.entries(table), share_read, notes=list(table.columns.notes()))


def _only_table(
    path: Path, layouts: Sequence[Layout], columns: Mapping[str, str], stack: ExitStack
) -> Table:
    tables, misses = {}, []
    for name, text in workbook.sheets(path):
        try:
            tables[name] = Table(stack.enter_context(text), layouts, columns)
        except NoHeader as miss:
            misses.append(miss)
    if len(tables) > 1:
        raise InvalidInput(
            f"{path.name} has products on several sheets: {', '.join(tables)}."
            " Put them on one, or hide the others."
        )
    if not tables:
        raise max(misses, key=lambda miss: len(str(miss)), default=NoHeader("No sheet is visible."))
    return tables.popitem()[1]
