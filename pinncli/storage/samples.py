"""The one reader of references, measurements, tables and points. docs/data-files.md has the rules."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pinncli.errors import InputError, Location, suggest
from pinncli.storage.array_matching import rows_from_arrays
from pinncli.storage.contents import Arrays, Columns, Sheets
from pinncli.storage.matching import COMPLEX_PARTS, Request, whole_name
from pinncli.storage.table_matching import rows_from_columns, rows_from_sheets


@dataclass(frozen=True)
class Samples:
    """Points and the values at them, as vectors of one length, in the file's order."""

    coordinates: dict[str, np.ndarray]
    values: dict[str, np.ndarray]  # only the names that were found; float64 or complex128, NaN in an empty cell
    match: dict[str, str]  # our name -> the file's column or array
    skipped: int  # rows left out because a coordinate, or every value, is empty or NaN


def read_samples(
    path: Path,
    coordinates: Sequence[str],
    values: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    *,
    optional: Sequence[str] = (),
    spare: Sequence[str] = (),
    keep_gaps: bool = False,
    lone_column: bool = False,
) -> Samples:
    """Read the named coordinates and values from a file, or raise InputError.

    Every coordinate must be found, except those in `optional`, and so must one of `values` if there are any. `spare`
    are further values, returned if they match by name and can be read. `columns` maps our names to the file's.
    With `keep_gaps`, no row is left out for being empty, so that results line up with the file. With `lone_column`,
    a single value that matches no name is taken from the one column that the coordinates leave over.
    """
    stated = {name: str(label).strip() for name, label in (columns or {}).items()}
    request = Request(list(dict.fromkeys([*coordinates, *optional])), values, optional, spare, stated, lone_column)
    try:
        with _open(path, request) as contents:
            if isinstance(contents, Arrays):
                found, match = rows_from_arrays(contents, request)
            elif isinstance(contents, Sheets):
                found, match = rows_from_sheets(contents, request)
            else:
                found, match = rows_from_columns(contents, request)
        return _assemble(found, match, request, keep_gaps)
    except OSError as error:
        message = f"cannot be read: {error.strerror or error}"
        raise InputError(message, "Check the path and the file's permissions.", Location(str(path))) from error
    except InputError as error:
        raise InputError(error.message, error.remedy, error.where or Location(str(path))) from error.__cause__


def _open(path: Path, request: Request) -> AbstractContextManager[Columns | Sheets | Arrays]:
    """Each format's module is imported only when it is needed, since its library is slow to start."""
    _check_is_file(path)
    match path.suffix.lower():
        case ".mat":
            from pinncli.storage.mat_file import open_mat

            return open_mat(path)
        case ".npz":
            from pinncli.storage.npz_file import open_npz

            return open_npz(path)
        case ".h5" | ".hdf5" | ".hdf" | ".he5":
            from pinncli.storage.hdf5_file import open_hdf5

            return open_hdf5(path)
        case ".npy":
            from pinncli.storage.npy_file import read_npy

            return nullcontext(read_npy(path, request))
        case ".xlsx" | ".xlsm":
            from pinncli.storage.xlsx_file import read_xlsx

            return nullcontext(read_xlsx(path))
        case ".vtu" | ".vtk":
            from pinncli.storage.vtk_file import read_vtk

            return nullcontext(read_vtk(path))
        case ".xls" | ".xlsb" | ".ods" | ".vtp" | ".vti" | ".vtr" | ".vts" | ".pvtu" | ".pvd" as suffix:
            raise InputError(f"{suffix} files are not read", "Save the data as .csv, .xlsx or .vtu.")
        case _:
            from pinncli.storage.text_file import open_text

            return open_text(path, request.is_wanted)


def _check_is_file(path: Path) -> None:
    if not path.exists():
        neighbours = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
        raise InputError("no such file", suggest(path.name, neighbours, "Check the path."))
    if not path.is_file():
        raise InputError(f"this is {'a folder' if path.is_dir() else 'not a regular file'}", "Name a data file.")
    if path.stat().st_size == 0:
        raise InputError("the file is empty", "Save the data again.")


def _assemble(found: dict[str, np.ndarray], match: dict[str, str], request: Request, keep_gaps: bool) -> Samples:
    for name, column in found.items():
        if np.iscomplexobj(column) and (name in request.coordinates or name != whole_name(name)):
            if np.nan_to_num(column.imag).any():
                raise InputError(f"`{match[name]}` is complex, and `{name}` must be real", "Save it as real numbers.")
            found[name] = column.real.copy()
    for name in (*request.values, *request.spare):
        real, imaginary = (name + part for part in COMPLEX_PARTS)
        if real in found and imaginary in found:
            found[name] = found[real] + 1j * found[imaginary]
            match[name] = f"{match[real]}, {match[imaginary]}"
    coordinates = {name: found[name] for name in request.coordinates if name in found}
    values = {name: found[name] for name in (*request.values, *request.spare) if name in found}
    match = {name: match[name] for name in (*coordinates, *values)}
    if not match:
        remedy = f"Name one of them, in the form {request.columns_line(dict.fromkeys(request.names[:1], 'COLUMN'))}."
        raise InputError(f"nothing in the file matches {', '.join(request.coordinates) or 'the problem'}", remedy)

    keep = np.ones(len(found[next(iter(match))]), dtype=bool)
    if not keep_gaps:
        for column in coordinates.values():
            keep &= ~np.isnan(column)
        if values:
            keep &= ~np.logical_and.reduce([np.isnan(column) for column in values.values()])
    if not keep.any():
        wanted = "every coordinate and a value" if values else "every coordinate"
        raise InputError(f"no row has {wanted}", f"Fill in {', '.join(f'`{label}`' for label in match.values())}.")
    if skipped := int((~keep).sum()):
        coordinates = {name: column[keep] for name, column in coordinates.items()}
        values = {name: column[keep] for name, column in values.items()}
    return Samples(coordinates, values, match, skipped)
