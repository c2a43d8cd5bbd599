"""Writes columns of numbers as CSV."""

from __future__ import annotations

import csv
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from pinncli.errors import InputError, Location

_BLOCK_ROWS = 50_000


def write_csv(path: Path, columns: Mapping[str, np.ndarray]) -> None:
    """Write each number in the fewest digits that read back exactly, NaN as an empty cell, and complex `h` as
    `h.re` and `h.im`."""
    real = _real_columns(columns)
    lengths = {len(column) for column in real.values()}
    if len(lengths) > 1:
        raise ValueError(f"columns differ in length: {sorted(lengths)}")
    # In a single column, an unquoted empty cell would be a blank line, which readers drop.
    gap = '""' if len(real) == 1 else ""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream, lineterminator="\n").writerow(real)
            for start in range(0, max(lengths, default=0), _BLOCK_ROWS):
                cells = [map(repr, column[start : start + _BLOCK_ROWS].tolist()) for column in real.values()]
                stream.write("\n".join(map(",".join, zip(*cells))).replace("nan", gap) + "\n")
    except OSError as error:
        remedy = "Choose a file in a folder that you can write to, with room on its disk."
        raise InputError(f"cannot be written: {error.strerror or error}", remedy, Location(str(path))) from error


def _real_columns(columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    real = {}
    for name, column in columns.items():
        if np.iscomplexobj(column):
            is_gap = np.isnan(column)
            real[f"{name}.re"] = np.where(is_gap, np.nan, column.real)
            real[f"{name}.im"] = np.where(is_gap, np.nan, column.imag)
        else:
            real[name] = np.asarray(column)
    return real
