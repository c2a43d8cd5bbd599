"""VTK's .vtu and legacy .vtk files, as a table of the points and the arrays on them."""

from __future__ import annotations

import io
import lzma
import math
import re
import zlib
from collections.abc import Callable
from contextlib import redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import unquote

import meshio

from pinncli.errors import InputError
from pinncli.storage.contents import THIN_OUT, Columns, check_size, columns_of_arrays, decoding

MAX_VTK_BYTES = 2**29

_HEAD_BYTES = 4096
_DECLARED_POINTS = re.compile(rb'(?:^DIMENSIONS|^POINTS|NumberOfPoints=")([ \t\d]+)', re.MULTILINE)
_CELL_DATA = "given on cells, and only values at points are read (ParaView's Cell Data to Point Data converts it)"

# meshio parses these quadratic cells, and then fails for want of their dimension.
meshio._mesh.topological_dimension.update(wedge15=3, pyramid13=3)


def read_vtk(path: Path) -> Columns:
    _check_bytes(path.stat().st_size)
    with path.open("rb") as stream:
        # A structured grid of any size takes one line to declare.
        if declared := _DECLARED_POINTS.search(stream.read(_HEAD_BYTES)):
            check_size(math.prod(map(int, declared[1].split())), 3)
    # meshio prints its warnings, which are about cells. Its general `read` exits the process on a bad file.
    with decoding("a VTK file"), redirect_stderr(io.StringIO()):
        mesh = _read_vtu(path) if path.suffix.lower() == ".vtu" else meshio.vtk.read(str(path))
    # A legacy file has `%20` for a space in a name.
    arrays = dict(zip("xyz", mesh.points.T)) | {unquote(name): array for name, array in mesh.point_data.items()}
    return columns_of_arrays(arrays, {unquote(name): _CELL_DATA for name in mesh.cell_data})


def _check_bytes(size: int) -> None:
    if size > MAX_VTK_BYTES:
        raise InputError(f"the file holds more than the limit for VTK, {MAX_VTK_BYTES:,} bytes", THIN_OUT)


@dataclass
class _CountingCodec:
    """Stands in for `zlib` or `lzma`, and stops once a file's blocks add up to the limit."""

    new_decompressor: Callable[[], Any]
    unpacked: int = 0

    def decompress(self, block: bytes) -> bytes:
        decompressor = self.new_decompressor()
        content: bytes = decompressor.decompress(block, MAX_VTK_BYTES - self.unpacked + 1)
        self.unpacked += len(content)
        _check_bytes(self.unpacked)
        if not decompressor.eof:
            raise EOFError("a compressed block is cut short")
        return content


def _read_vtu(path: Path) -> meshio.Mesh:
    # meshio unpacks each block whatever size it declares, and has no setting for a limit.
    codecs = {"zlib": _CountingCodec(zlib.decompressobj), "lzma": _CountingCodec(lzma.LZMADecompressor)}
    with patch.dict(vars(meshio.vtu._vtu), codecs):
        return meshio.vtu.read(str(path))
