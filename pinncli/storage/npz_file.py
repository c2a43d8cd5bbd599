"""NumPy's .npz archives."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from pinncli.storage.contents import NUMERIC_KINDS, Arrays, Shape, check_array_count, decoding


def read_header(stream: IO[bytes]) -> tuple[Shape, np.dtype]:
    is_first_version = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(stream)
    return shape, dtype


@contextmanager
def open_npz(path: Path) -> Iterator[Arrays]:
    def load(name: str) -> np.ndarray:
        with decoding("an .npz archive"), archive.open(f"{name}.npy") as member:
            return npy.read_array(member, allow_pickle=False)

    with decoding("an .npz archive"):
        archive = zipfile.ZipFile(path)
    with archive:
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        check_array_count(len(names))
        shapes, unreadable = {}, {}
        for name in names:
            # The header alone gives the size, before anything is decompressed.
            with decoding("an .npz archive"), archive.open(f"{name}.npy") as member:
                shape, dtype = read_header(member)
            if dtype.kind in NUMERIC_KINDS:
                shapes[name] = shape
            else:
                unreadable[name] = "pickled objects" if dtype.hasobject else "text or records"
        yield Arrays(shapes, load, unreadable)
