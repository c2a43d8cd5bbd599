"""Excel workbooks. Each sheet is read as the text that it would be saved as, so the rules for text hold for it."""

from __future__ import annotations

import csv
import io
import warnings
import zipfile
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

import openpyxl

from pinncli.errors import InputError
from pinncli.storage.contents import Columns, Sheets, check_array_count, decoding
from pinncli.storage.text_file import text_columns

MAX_UNPACKED_BYTES = 2**27
MAX_CELLS = 5_000_000

_SAVE_AS_CSV = "Save the sheet that is needed as CSV."


def read_xlsx(path: Path) -> Sheets:
    def table(title: str, is_wanted: Callable[[str], bool]) -> Columns:
        return text_columns(io.StringIO(texts[title]), f"{path}[{title}]" if len(texts) > 1 else str(path), is_wanted)

    # openpyxl warns of every style and extension that it would lose on saving.
    with path.open("rb") as stream, decoding("an Excel workbook"), warnings.catch_warnings(action="ignore"):
        _check_unpacked_size(zipfile.ZipFile(stream))
        with closing(openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)) as book:
            texts, cells_left = {}, MAX_CELLS
            for sheet in book.worksheets:
                # The extent that a sheet declares is often wrong, in either direction.
                sheet.reset_dimensions()
                texts[sheet.title], cells = _as_text(sheet.iter_rows(values_only=True), cells_left)
                cells_left -= cells
    if not texts:
        raise InputError("the workbook has no sheet of cells", "Save the data again.")
    return Sheets(list(texts), table)


def _check_unpacked_size(archive: zipfile.ZipFile) -> None:
    """`zipfile` unpacks no more than a member declares, so the declared sizes can be trusted."""
    check_array_count(len(archive.infolist()))
    if (size := sum(member.file_size for member in archive.infolist())) > MAX_UNPACKED_BYTES:
        message = f"the workbook unpacks to {size:,} bytes, and the limit is {MAX_UNPACKED_BYTES:,}"
        raise InputError(message, _SAVE_AS_CSV)


def _as_text(sheet_rows: Iterable[tuple[object, ...]], cells_left: int) -> tuple[str, int]:
    """A line of tab-separated cells for each row, and the number of cells in the rectangle that they span."""
    rows, width = [], 1
    for row in sheet_rows:
        rows.append(row)
        width = max(width, len(row))
        if len(rows) * width > cells_left:
            raise InputError(f"the sheets span more cells than the limit of {MAX_CELLS:,}", _SAVE_AS_CSV)
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for row in rows:
        cells = ["" if cell is None else " ".join(str(cell).split()) for cell in row]
        writer.writerow(cells + [""] * (width - len(cells)) if any(cells) else [])
    return text.getvalue(), len(rows) * width
