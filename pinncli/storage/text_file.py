"""Delimited text: CSV, TSV and columns set apart by spaces."""

from __future__ import annotations

import csv
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from pinncli.errors import InputError, Location
from pinncli.storage.contents import MAX_TEXT_BYTES, THIN_OUT, Columns, check_size
from pinncli.storage.text_layout import COMMENT_MARKS, SPACES, Layout, clean_row, find_layout, is_comment, is_row_of
from pinncli.storage.text_numbers import NumberReader

_BLOCK_CHARACTERS = 2**20
_HEAD_LINES = 1000


@contextmanager
def open_text(path: Path, is_wanted: Callable[[str], bool]) -> Iterator[Columns]:
    if (size := path.stat().st_size) > MAX_TEXT_BYTES:
        raise InputError(f"the file has {size:,} bytes, and the limit for text is {MAX_TEXT_BYTES:,}", THIN_OUT)
    # A stray byte in a unit or a remark does no harm, and one in a number makes it no number.
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        yield text_columns(stream, str(path), is_wanted)


def text_columns(stream: TextIO, source: str, is_wanted: Callable[[str], bool]) -> Columns:
    head = stream.read(_BLOCK_CHARACTERS)
    if "\0" in head:
        raise InputError("this is not UTF-8 text", "Save it as CSV in UTF-8, or as .xlsx, .mat, .npz or .h5.")
    layout = find_layout(head.split("\n")[:_HEAD_LINES], is_wanted)
    return Columns(layout.labels, partial(_load, stream, source, layout), layout.has_header)


def _load(
    stream: TextIO, source: str, layout: Layout, needed: Collection[int], spare: Collection[int]
) -> dict[int, np.ndarray]:
    chosen = sorted({*needed, *spare})
    line_count, has_comments, has_quotes = _survey(_at_first_row(stream, layout))
    check_size(line_count, len(chosen))
    columns = {} if has_comments else _load_clean(_at_first_row(stream, layout), layout, chosen)
    # A quote left open swallows the rows below it, and loadtxt does not object.
    if columns and (not has_quotes or len(columns[chosen[0]]) == line_count):
        return columns
    lines, cells = _cells(_at_first_row(stream, layout), source, layout, chosen)
    # Spreadsheets turn to semicolons where the comma is the decimal mark.
    reader = NumberReader(source, lines, comma_is_decimal=layout.delimiter == ";")
    columns = {}
    for place in chosen:
        try:
            columns[place] = reader.column(layout.labels[place], cells.pop(place))
        except InputError:
            if place in needed:
                raise
    reader.check_decimal_marks()
    return columns


def _at_first_row(stream: TextIO, layout: Layout) -> TextIO:
    stream.seek(0)
    for _ in islice(stream, layout.lines_above):
        pass
    return stream


def _survey(stream: TextIO) -> tuple[int, bool, bool]:
    """The number of lines, whether any could be a comment, and whether any has a quote."""
    newlines, has_comments, has_quotes, is_unended = 0, False, False, False
    while block := stream.read(_BLOCK_CHARACTERS):
        newlines += block.count("\n")
        has_comments = has_comments or any(mark in block for mark in COMMENT_MARKS)
        has_quotes = has_quotes or '"' in block
        is_unended = not block.endswith("\n")
    return newlines + is_unended, has_comments, has_quotes


def _load_clean(stream: TextIO, layout: Layout, chosen: list[int]) -> dict[int, np.ndarray]:
    """The columns at the speed of C, or nothing if any row needs a closer look."""
    # Unlike `usecols`, a field for every column makes loadtxt check the length of each row.
    record = np.dtype([(str(place), "f8" if place in chosen else "U0") for place in range(len(layout.labels))])
    delimiter = None if layout.delimiter == SPACES else layout.delimiter
    try:
        with warnings.catch_warnings(action="error"):
            table = np.loadtxt(stream, record, comments=None, delimiter=delimiter, quotechar='"', ndmin=1)
    except (ValueError, UserWarning):
        return {}
    columns = {place: np.ascontiguousarray(table[str(place)]) for place in chosen}
    return {} if any(np.isinf(column).any() for column in columns.values()) else columns


def _cells(stream: TextIO, source: str, layout: Layout, chosen: list[int]) -> tuple[list[int], dict[int, list[str]]]:
    """The line of each row, and the text of the chosen columns."""
    labels, delimiter = layout.labels, layout.delimiter
    texts = ("" if line.isspace() or is_comment(line) else clean_row(line, delimiter) for line in stream)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)
    lines: list[int] = []
    cells: dict[int, list[str]] = {place: [] for place in chosen}
    next_line = layout.lines_above + 1
    try:
        for row in reader:
            line, next_line = next_line, layout.lines_above + reader.line_num + 1
            # Files that were joined end to end repeat their header.
            if not row or (layout.has_header and row == labels):
                continue
            if len(row) != len(labels):
                if any(row) and not is_row_of(labels, row):
                    raise _wrong_length(row, layout, Location(source, line))
                row += [""] * (len(labels) - len(row))
            lines.append(line)
            for place, column in cells.items():
                column.append(row[place])
    except csv.Error as error:
        remedy = "Check that each quote is closed at the end of its cell."
        raise InputError(
            f"the row cannot be split into cells ({error})", remedy, Location(source, next_line)
        ) from error
    return lines, cells


def _wrong_length(row: list[str], layout: Layout, where: Location) -> InputError:
    if len(row) > len(layout.labels) and layout.delimiter == ",":
        remedy = "Write numbers with a decimal point and no thousands separators, and quote text that has a comma."
    else:
        remedy = "Give the row a cell for each column, with `nan` for a missing number, or start it with `#`."
    noun = "cell" if len(row) == 1 else "cells"
    return InputError(f"the row has {len(row)} {noun}, and the table has {len(layout.labels)} columns", remedy, where)
