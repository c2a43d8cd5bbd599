"""What a file format hands to the matching: named columns or named arrays, loaded only once they are chosen."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from pinncli.errors import InputError

Shape = tuple[int, ...]

MAX_TEXT_BYTES = 2**30
MAX_ROWS = 20_000_000
MAX_NUMBERS = 200_000_000
MAX_ARRAYS = 10_000

NUMERIC_KINDS = "biufc"
THIN_OUT = "Keep a part of the data, or a coarser grid."


@dataclass(frozen=True)
class Columns:
    """A table. `load(needed, spare)` reads columns by position, and leaves out a spare one that is not numbers."""

    labels: Sequence[str]
    load: Callable[[Collection[int], Collection[int]], dict[int, np.ndarray]]
    has_header: bool = True


@dataclass(frozen=True)
class Arrays:
    """The numeric arrays of a file, and for each other entry what it is instead, such as "a link"."""

    shapes: Mapping[str, Shape]
    load: Callable[[str], np.ndarray]
    unreadable: Mapping[str, str]


@dataclass(frozen=True)
class Sheets:
    """A workbook. `table(title, is_wanted)` finds a sheet's header by the labels that are wanted."""

    titles: Sequence[str]
    table: Callable[[str, Callable[[str], bool]], Columns]


def columns_of_arrays(arrays: Mapping[str, np.ndarray], unreadable: Mapping[str, str] | None = None) -> Columns:
    """A table of arrays with a row for each point. One with components gives the columns `name[0]`, `name[1]`, ..."""
    columns: dict[str, np.ndarray] = {}
    obstacles = {name: obstacle for name, obstacle in (unreadable or {}).items() if name not in arrays}
    for name, array in arrays.items():
        width = math.prod(array.shape[1:])
        check_array_count(len(columns) + width)
        if array.dtype.kind not in NUMERIC_KINDS:
            obstacles[name] = "not numbers"
        else:
            for index, column in enumerate(array.reshape(len(array), width).T):
                columns[name if width == 1 else f"{name}[{index}]"] = column
    labels = [*columns, *obstacles]

    def load(needed: Collection[int], spare: Collection[int]) -> dict[int, np.ndarray]:
        loaded = {}
        for place in (*needed, *spare):
            label = labels[place]
            obstacle = obstacles.get(label)
            if not obstacle:
                check_size(len(columns[label]), len(needed) + len(spare))
                column = np.array(columns[label], np.complex128 if columns[label].dtype.kind == "c" else np.float64)
                if not np.isinf(column).any():
                    loaded[place] = column
                    continue
            if place in needed:
                message = f"`{label}` is {obstacle or 'infinite in places'}"
                raise InputError(message, "Save a number for each point, with NaN where there is no value.")
        return loaded

    return Columns(labels, load)


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"the data has {rows:,} rows, and the limit is {MAX_ROWS:,}", THIN_OUT)
    if rows * columns > MAX_NUMBERS:
        raise InputError(f"the data has {rows * columns:,} numbers, and the limit is {MAX_NUMBERS:,}", THIN_OUT)


def check_array_count(count: int) -> None:
    if count > MAX_ARRAYS:
        raise InputError(f"the file has over {MAX_ARRAYS:,} entries", "Save the arrays needed in a file of their own.")


@contextmanager
def decoding(format_name: str) -> Iterator[None]:
    """Report a failure of a format's library as bad input. On damaged bytes they raise almost any exception."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        detail = (str(error).splitlines() or [type(error).__name__])[0][:100]
        raise InputError(
            f"cannot be read as {format_name} ({detail})",
            "It is cut short, damaged or in another format: check its extension, or save it again.",
        ) from error
