"""MATLAB's .mat files."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import scipy.io

from pinncli.storage.contents import Arrays, check_array_count, decoding

_NUMERIC_CLASSES = ("double", "single", "int", "uint", "logical")
_HDF5_SIGNATURE = b"\x89HDF"
_MATLAB_HEADER_BYTES = 512


@contextmanager
def open_mat(path: Path) -> Iterator[Arrays]:
    def load(name: str) -> np.ndarray:
        with decoding("a MATLAB file"):
            array = scipy.io.loadmat(stream, variable_names=[name])[name]
            # A sparse logical matrix is listed like a full one.
            return array if isinstance(array, np.ndarray) else array.toarray()

    with path.open("rb") as stream:
        if stream.read(_MATLAB_HEADER_BYTES + len(_HDF5_SIGNATURE))[_MATLAB_HEADER_BYTES:] == _HDF5_SIGNATURE:
            from pinncli.storage.hdf5_file import open_hdf5

            with open_hdf5(path) as arrays:
                yield arrays
            return
        with decoding("a MATLAB file"):
            variables = scipy.io.whosmat(stream)
        check_array_count(len(variables))
        shapes = {name: shape for name, shape, kind in variables if kind.startswith(_NUMERIC_CLASSES)}
        yield Arrays(shapes, load, {name: f"a MATLAB {kind}" for name, _, kind in variables if name not in shapes})
