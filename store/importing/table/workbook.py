"""Write a workbook's sheets out as delimited text, row for row, for the table reader."""

import csv
import re
import zipfile
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TextIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from store.errors import InvalidInput

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_UNPACKED = 300 * 1024**2  # A sheet is read into memory whole.

# Calamine reads such a cell as empty, which for stock would mean no limit.
_UNCALCULATED = re.compile(rb'(?<!t="str")><f\b[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')


def sheets(path: Path) -> Iterator[tuple[str, TextIO]]:
    """The visible ones, with their names. The caller closes each."""
    try:
        has_merges = True
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                # Calamine cannot tell which cells of an ODS file are merged.
                has_merges = "content.xml" not in archive.namelist()
                _check(archive, path.name)
        with (
            path.open("rb") as file,
            CalamineWorkbook.from_filelike(file) as book,
        ):
            for sheet in book.sheets_metadata:
                if (
                    sheet.typ == SheetTypeEnum.WorkSheet
                    and sheet.visible == SheetVisibleEnum.Visible
                ):
                    cells = book.get_sheet_by_name(sheet.name, load_merged_cells=has_merges)
                    yield sheet.name, _as_text(cells, has_merges)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InvalidInput(
            f"{path.name} cannot be read as a workbook ({error}). Save it as CSV."
        ) from None


def _check(archive: zipfile.ZipFile, name: str) -> None:
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
        raise InvalidInput(f"{name} unpacks to over 300 MB. Save it as CSV.")
    for part in archive.namelist():
        if part.startswith("xl/worksheets/") and _UNCALCULATED.search(archive.read(part)):
            raise InvalidInput(
                f"A formula in {name} has no saved result. Open it in a spreadsheet and save it."
            )


def _as_text(sheet: CalamineSheet, has_merges: bool) -> TextIO:
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    # A cell that is merged down several rows speaks for each of them.
    for (top, left), (bottom, _) in (has_merges and sheet.merged_cell_ranges) or ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    text = TemporaryFile("w+", encoding="utf-8", newline="")  # noqa: SIM115
    writer = csv.writer(text, delimiter="\t", quoting=csv.QUOTE_ALL)
    writer.writerows(map(_cell, row) for row in rows)
    return text


def _cell(value: object) -> str:
    if isinstance(value, float):
        digits = f"{value:.15G}"  # As many as a spreadsheet keeps.
        # With a fourth decimal, 1.299 cannot be taken for a thousands separator.
        return f"{digits}0" if digits[-4:-3] == "." else digits
    if isinstance(value, CellError):
        return value.value
    return value.isoformat() if isinstance(value, date) else " ".join(str(value).splitlines())
