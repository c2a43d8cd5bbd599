"""Numbers as people and spreadsheets spell them."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from pinncli.errors import InputError, Location

_GAPS = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"})
_RESPELLING = str.maketrans({"−": "-", "–": "-", "d": "e", "D": "e"})
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<group>[.,'’ \xa0\u202f])\d{3}(?:(?P=group)\d{3})*(?P<fraction>[.,]\d*)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def is_gap(cell: str) -> bool:
    return cell.strip().lower() in _GAPS


def is_number(cell: str) -> bool:
    return any(map(str.isdigit, cell)) and _parse(_plain(cell)) is not None


def _plain(cell: str) -> str:
    """The cell with an ASCII minus, `e` for Fortran's `D`, and no thousands marks that cannot be a decimal mark."""
    text = cell.strip().translate(_RESPELLING)
    if grouped := _GROUPED.fullmatch(text):
        mark, fraction = grouped["group"], grouped["fraction"] or ""
        if not fraction.startswith(mark) and (fraction or mark not in ".," or text.count(mark) > 1):
            return text.replace(mark, "")
    return text


def _parse(text: str) -> float | complex | None:
    text = text.replace(",", ".")
    try:
        return float(text)
    except ValueError:
        pass
    # Without the test for an imaginary part, `complex` would read an accountant's negative `(5)` as 5.
    text = re.sub(r"\s*([+-])\s*", r"\1", text.strip("()")).replace("+-", "-")
    try:
        return complex(text[:-1] + "j") if re.search(r"[\d.][ij]$", text) else None
    except ValueError:
        return None


class NumberReader:
    """Reads a file's columns of cells, and refuses a decimal comma that could be something else."""

    def __init__(self, source: str, lines: Sequence[int], comma_is_decimal: bool) -> None:
        self._source, self._lines = source, lines
        self._comma_is_decimal = comma_is_decimal
        self._first_comma: tuple[int, str] | None = None
        self._first_point: tuple[int, str] | None = None

    def column(self, label: str, cells: Sequence[str]) -> np.ndarray:
        texts = cells
        try:
            numbers = np.array([float(cell.replace(",", ".") or "nan") for cell in cells])
        except ValueError:
            texts = ["nan" if is_gap(cell) else _plain(cell) for cell in cells]
            parsed = [_parse(text) for text in texts]
            if None in parsed:
                raise self._bad_cell(label, cells, parsed.index(None), "is not a number") from None
            numbers = np.array(parsed)
        if (infinite := np.isinf(numbers)).any():
            raise self._bad_cell(label, cells, int(infinite.argmax()), "is not finite")
        self._note_decimal_marks(texts, cells)
        return numbers

    def check_decimal_marks(self) -> None:
        """Call after the last column, since any of them may settle what a comma means."""
        if self._first_comma is None:
            return
        line, cell = self._first_comma
        if self._first_point:
            point_line, point_cell = self._first_point
            message = f"`{cell}` has a comma, but `{point_cell}` on line {point_line} has a decimal point"
        elif not self._comma_is_decimal:
            message = f"`{cell}` could be {cell.replace(',', '.')} or {cell.replace(',', '')}"
        else:
            return
        remedy = "Write every number with a decimal point, and without thousands separators."
        raise InputError(message, remedy, Location(self._source, line))

    def _note_decimal_marks(self, texts: Sequence[str], cells: Sequence[str]) -> None:
        def first_with(mark: str) -> tuple[int, str] | None:
            return next(
                ((line, cell.strip()) for line, text, cell in zip(self._lines, texts, cells) if mark in text), None
            )

        self._first_comma = self._first_comma or first_with(",")
        self._first_point = self._first_point or first_with(".")
        if self._first_comma and not self._comma_is_decimal:
            self._comma_is_decimal = any("," in text and not _MAYBE_THOUSANDS.fullmatch(text.strip()) for text in texts)

    def _bad_cell(self, label: str, cells: Sequence[str], row: int, fault: str) -> InputError:
        return InputError(
            f"`{cells[row].strip()[:40]}` in column `{label}` {fault}",
            "Write a plain number or leave the cell empty. To leave the line out, start it with `#`.",
            Location(self._source, self._lines[row]),
        )
