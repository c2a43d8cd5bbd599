"""HDF5 files, among them MATLAB's version 7.3."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from pinncli.storage.contents import MAX_ROWS, NUMERIC_KINDS, Arrays, check_array_count, decoding

_COMPLEX_PARTS = ("real", "imag")


@contextmanager
def open_hdf5(path: Path) -> Iterator[Arrays]:
    def load(name: str) -> np.ndarray:
        with decoding("HDF5"):
            array = np.asarray(file[name][()])
            if array.dtype.names:
                array = array["real"] + 1j * array["imag"]
            return array.T if _is_from_matlab(file[name]) else array

    with decoding("HDF5"):
        # Cluster file systems refuse locks.
        file = h5py.File(path, "r", locking=False)
    with file:
        shapes, unreadable = {}, {}
        with decoding("HDF5"):
            for name, dataset in _datasets(file):
                if dataset is None:
                    unreadable[name] = "a link"
                elif obstacle := _obstacle(dataset):
                    unreadable[name] = obstacle
                else:
                    shapes[name] = dataset.shape[::-1] if _is_from_matlab(dataset) else dataset.shape
        yield Arrays(shapes, load, unreadable)


def _datasets(file: h5py.File) -> Iterator[tuple[str, h5py.Dataset | None]]:
    """Each dataset by its path, and None for a link. A soft link is not followed, as it may end at an external one."""
    groups, seen, count = [("", file)], {file["/"].id}, 0
    while groups:
        prefix, group = groups.pop()
        count += len(group)
        check_array_count(count)
        for name in group:
            if not isinstance(group.get(name, getlink=True), h5py.HardLink):
                yield prefix + name, None
            elif isinstance(entry := group[name], h5py.Dataset):
                yield prefix + name, entry
            # MATLAB keeps the insides of cell arrays and objects under `#refs#` and `#subsystem#`.
            elif isinstance(entry, h5py.Group) and entry.id not in seen and not name.startswith("#"):
                seen.add(entry.id)
                groups.append((f"{prefix}{name}/", entry))


def _is_from_matlab(dataset: h5py.Dataset) -> bool:
    """MATLAB stores columns first, so HDF5 shows its arrays transposed."""
    return "MATLAB_class" in dataset.attrs


def _obstacle(dataset: h5py.Dataset) -> str:
    if dataset.is_virtual or dataset.external:
        return "stored in another file"
    if dataset.shape is None or "MATLAB_empty" in dataset.attrs:
        return "empty"
    # A whole chunk is decompressed at once, however small the dataset is.
    if dataset.chunks and math.prod(dataset.chunks) > max(MAX_ROWS, dataset.size):
        return "stored in oversized chunks"
    dtype = dataset.dtype
    parts = [dtype[part] for part in _COMPLEX_PARTS] if dtype.names == _COMPLEX_PARTS else [dtype]
    is_matlab_text = dataset.attrs.get("MATLAB_class") in (b"char", "char") or "MATLAB_object_decode" in dataset.attrs
    return "text or records" if is_matlab_text or any(part.kind not in NUMERIC_KINDS for part in parts) else ""
