"""NumPy's .npy files: records with named fields, or a row of numbers for each point."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from pinncli.errors import InputError
from pinncli.storage.contents import NUMERIC_KINDS, Columns, columns_of_arrays, decoding
from pinncli.storage.grid import squeezed
from pinncli.storage.matching import Request
from pinncli.storage.npz_file import read_header

# An array wider than this is a grid of values, or has a column for each point.
MAX_PLAIN_COLUMNS = 100

_USE_NPZ = "Save a row for each point, or named arrays with `np.savez`."


def read_npy(path: Path, request: Request) -> Columns:
    with path.open("rb") as stream, decoding("an .npy file"):
        shape, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError("the file holds pickled objects, which are not read", _USE_NPZ)
    with decoding("an .npy file"):
        array: np.ndarray = npy.open_memmap(path, mode="r")
    if dtype.names:
        records = array.reshape(-1)
        return columns_of_arrays({name: records[name] for name in dtype.names})
    if dtype.kind not in NUMERIC_KINDS:
        raise InputError("the array does not hold numbers", _USE_NPZ)

    size = "×".join(map(str, shape)) or "a single number"
    if array.ndim != 2:
        if len(squeezed(shape)) > 1:
            raise InputError(f"the array ({size}) is a grid without coordinates", _USE_NPZ)
        array = array.reshape(-1, 1)
    names = [*request.coordinates, *request.values]
    rows, width = array.shape
    # A square array could hold its points either way round.
    if not request.columns and len(names) in array.shape and (rows != width or rows == 1):
        table = columns_of_arrays(dict(zip(names, array.T if width == len(names) else array)))
        return Columns(names, table.load, has_header=False)
    if width > MAX_PLAIN_COLUMNS:
        raise InputError(f"the array ({size}) has more columns than the limit of {MAX_PLAIN_COLUMNS}", _USE_NPZ)
    table = columns_of_arrays({str(place + 1): column for place, column in enumerate(array.T)})
    return Columns(table.labels, table.load, has_header=False)
