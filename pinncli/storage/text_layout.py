"""Finds the header, the delimiter and the first row of a text table."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pinncli.errors import InputError
from pinncli.storage.text_numbers import is_gap, is_number

SPACES = " "
# In order of preference: a comma in a file that tabs or semicolons split as well is a decimal mark.
DELIMITERS = ("\t", ";", ",", "|", SPACES)
COMMENT_MARKS = "#%"

_SUFFIX_GOES_ON = re.compile(r"@(.*[,;:])?$")
_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")


@dataclass(frozen=True)
class Layout:
    labels: list[str]
    delimiter: str
    lines_above: int
    has_header: bool = True


class _Rank(NamedTuple):
    """How well a line serves as the header, with the weightiest test first."""

    names_the_row: bool
    is_uncommented_or_last: bool
    has_no_number: bool
    wanted_labels: int
    fits_the_row: bool
    shares_delimiter: bool


def is_comment(line: str) -> bool:
    text = line.lstrip()
    return text.startswith(tuple(COMMENT_MARKS)) and not text.startswith(_SPREADSHEET_ERRORS)


def clean_row(line: str, delimiter: str) -> str:
    """The line without a trailing `# remark`, ready for `csv` to split."""
    if "#" in line and '"' not in line:
        line = re.sub(r"(?<=[^\s,;|])\s+#\s.*", "", line)
    return " ".join(line.split()) if delimiter == SPACES else line


def find_layout(lines: Sequence[str], is_wanted: Callable[[str], bool]) -> Layout:
    """Weigh each line above the numbers as the header. `is_wanted` tells it from a title, a remark or units."""
    best: tuple[_Rank, Layout] | None = None
    headerless: Layout | None = None
    above: list[int] = []
    for index, line in enumerate(lines):
        if not line.strip():
            continue
        rows = {} if is_comment(line) else {delimiter: _split(line, delimiter) for delimiter in DELIMITERS}
        rows = {delimiter: cells for delimiter, cells in rows.items() if any(map(is_number, cells))}
        if not rows:
            above.append(index)
            continue
        for candidate in _headers(lines, above, rows, is_wanted):
            if best is None or candidate[0] > best[0]:
                best = candidate
        above = [index]
        delimiter = max(rows, key=lambda key: (len(rows[key]) > 1, _share_of_numbers(rows[key])))
        cells = rows[delimiter]
        share = _share_of_numbers(cells)
        if headerless is None and (share > 0.5 or delimiter != SPACES):
            headerless = Layout([str(place + 1) for place in range(len(cells))], delimiter, index, has_header=False)
        # A line such as `Re, 100` may still be part of the title.
        if (share == 1 and sum(map(is_number, cells)) > 1) or (share > 0.5 and best and best[0].names_the_row):
            break
    if layout := best[1] if best else headerless:
        return layout
    raise InputError("no rows of numbers were found", "Write a header such as `x,u`, then a row for each point.")


def _headers(
    lines: Sequence[str], above: Sequence[int], rows: dict[str, list[str]], is_wanted: Callable[[str], bool]
) -> Iterator[tuple[_Rank, Layout]]:
    """Each reading of the lines `above` a row as its header, nearest first. `rows` is that row by each delimiter."""
    is_last = True
    for index in reversed(above):
        commented = is_comment(lines[index])
        text = lines[index].lstrip().lstrip(COMMENT_MARKS) if commented else lines[index]
        for own_delimiter in DELIMITERS:
            labels = _labels(text, own_delimiter)
            wanted = sum(is_wanted(label) and not is_number(label) for label in labels)
            has_no_number = not any(map(is_number, labels))
            # np.savetxt writes the header as it was given, whatever the delimiter of the rows.
            for delimiter in rows if commented else [own_delimiter]:
                fits = delimiter in rows and is_row_of(labels, rows[delimiter])
                if (wanted and (fits or not commented)) or (fits and has_no_number and any(labels)):
                    placed = is_last or not commented
                    rank = _Rank(fits and wanted > 0, placed, has_no_number, wanted, fits, delimiter == own_delimiter)
                    yield rank, Layout(labels, delimiter, _first_row(lines, index, delimiter))
        is_last = is_last and commented


def is_row_of(labels: Sequence[str], cells: Sequence[str]) -> bool:
    """Whether there is a cell for each label, give or take empty ones at the end."""
    return not any(labels[len(cells) :]) and not any(cell.strip() for cell in cells[len(labels) :])


def _split(line: str, delimiter: str) -> list[str]:
    text = clean_row(line, delimiter)[: csv.field_size_limit()]
    return [cell.strip() for cell in next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])]


def _labels(line: str, delimiter: str) -> list[str]:
    """A header's cells, with `u(x,t)`, `x (m)` and `u @ Re=100` kept whole though they hold the delimiter."""
    if delimiter == SPACES and "@" in line and "  " in line.strip():
        # COMSOL pads its columns, and has single spaces within a label such as `u @ 2: t=1 s, k=3`.
        padded = re.split(r"\s{2,}", line.strip())
        if all(_is_one_label(label) for label in padded):
            return padded
    labels: list[str] = []
    for cell in _split(line, delimiter):
        last = labels[-1] if labels else ""
        is_open = last.count("(") > last.count(")") and line.count("(") == line.count(")")
        is_suffix = delimiter == SPACES and (cell.startswith(("(", "[", "@")) or _SUFFIX_GOES_ON.search(last))
        if last and (is_open or is_suffix):
            labels[-1] += delimiter + cell
        else:
            labels.append(cell)
    return [label.strip("'") if label.startswith("'") else label for label in labels]


def _is_one_label(text: str) -> bool:
    return text.count("@") <= 1 and len(re.split(r"[(\[@]", text)[0].split()) == 1


def _share_of_numbers(cells: Sequence[str]) -> float:
    filled = [cell for cell in cells if not is_gap(cell)]
    return sum(map(is_number, filled)) / len(filled)


def _first_row(lines: Sequence[str], header: int, delimiter: str) -> int:
    """The index of the line after the header, or after a row of units or a rule under it."""
    cells = [cell for cell in _split("".join(lines[header + 1 : header + 2]), delimiter) if not is_gap(cell)]
    could_be_data = any(re.match(r"(?!1/)[-+−.]*(\d|inf)", cell, re.IGNORECASE) or is_number(cell) for cell in cells)
    # A lone word is as likely a mistake in the first row.
    is_units = len(cells) > 1 or any(cell.startswith(("(", "[", "--", "==")) for cell in cells)
    return header + 2 if is_units and not could_be_data else header + 1
