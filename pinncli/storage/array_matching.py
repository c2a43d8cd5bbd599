"""Chooses the arrays of an array file, by name and then by shape, and turns them into rows."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np

from pinncli.errors import InputError, suggest
from pinncli.storage.contents import Arrays, Shape, check_size
from pinncli.storage.grid import Axes, Grid, Misfit, UnknownOrder, squeezed
from pinncli.storage.matching import Request, listed, match_labels, require_all

_WITH_ORDER = re.compile(r"(?P<label>.+?)\s*\[(?P<order>[^\[\]]+)\]")
# Among more unmatched arrays than this, none is "the lone one", and trying every pair would be slow.
_MOST_UNMATCHED = 100
_SHAPES_THAT_FIT = "Save arrays of one shape, or a vector for each axis of the values. `columns` can name other arrays."


def rows_from_arrays(arrays: Arrays, request: Request) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """A column for each name that was found, and the label that it came from."""
    matcher = _Matcher(arrays, request)
    found = matcher.by_name()
    found |= matcher.by_shape(found)
    listing = [matcher.describe(label) for label in (*arrays.shapes, *arrays.unreadable)]
    require_all(request, found, listing, matcher.unmatched(found), "array")
    grid, axes = matcher.arrange(found)
    check_size(math.prod(grid.shape), len(axes))
    columns, match = {}, {}
    for name in axes:
        array = arrays.load(found[name])
        array = array.astype(np.complex128 if array.dtype.kind == "c" else np.float64, copy=False)
        if np.isinf(array).any():
            if request.is_dispensable(name):
                continue
            raise InputError(f"the array `{found[name]}` holds an infinite number", "Put NaN where there is no value.")
        columns[name] = grid.rows(array, axes[name])
        order = matcher.orders.get(name)
        match[name] = f"{found[name]}[{', '.join(order)}]" if order else found[name]
    return columns, match


class _Matcher:
    """Throughout, `found` maps the problem's names to labels of arrays."""

    def __init__(self, arrays: Arrays, request: Request) -> None:
        self.arrays, self.request = arrays, request
        self.shapes = {label: squeezed(shape) for label, shape in arrays.shapes.items()}
        self.stated = dict(request.columns)
        self.orders: dict[str, list[str]] = {}
        for name, text in request.columns.items():
            if text not in arrays.shapes and (parts := _WITH_ORDER.fullmatch(text)):
                self.stated[name] = parts["label"]
                self.orders[name] = [axis.strip() for axis in parts["order"].split(",")]
                for axis in self.orders[name]:
                    if axis not in request.coordinates:
                        raise InputError(
                            f"`{axis}` in `{text}` is not a coordinate", suggest(axis, request.coordinates)
                        )

    def describe(self, label: str) -> str:
        if label in self.arrays.unreadable:
            return f"{label} ({self.arrays.unreadable[label]})"
        return f"{label} ({'×'.join(map(str, self.shapes[label])) or 1})"

    def unmatched(self, found: Mapping[str, str]) -> list[str]:
        return [label for label, shape in self.shapes.items() if shape and label not in found.values()]

    def by_name(self) -> dict[str, str]:
        labels = [*self.shapes, *self.arrays.unreadable]
        # A leading slash marks a path in a tree, whose last part is its name.
        paths = [f"/{label}" if "/" in label else label for label in labels]
        path_of = dict(zip(labels, paths))
        stated = {name: path_of.get(label.removeprefix("/"), label) for name, label in self.stated.items()}
        found = {name: labels[place] for name, place in match_labels(self.request, paths, stated, "array").items()}
        for name, label in found.items():
            if label in self.arrays.unreadable and not self.request.is_dispensable(name):
                message = f"`{label}` is not read, as it is {self.arrays.unreadable[label]}"
                raise InputError(message, "Save it in this file as a plain array of numbers.")
        return {name: label for name, label in found.items() if label in self.shapes}

    def by_shape(self, found: Mapping[str, str]) -> dict[str, str]:
        """The lone unmatched coordinate and the lone field, if exactly one choice of arrays for them makes a grid."""
        choices = [choice for choice in self._choices(found) if self._fits(found, choice)]
        if len(choices) > 1:
            shown = " or ".join(self.request.columns_line(choice) for choice in [c for c in choices if c][:3])
            doubtful = listed(dict.fromkeys(label for choice in choices for label in choice.values()))
            raise InputError(f"the arrays {doubtful} fit in more ways than one", f"Say which is meant: {shown}.")
        return choices[0] if choices else {}

    def arrange(self, found: Mapping[str, str]) -> tuple[Grid, dict[str, Axes]]:
        """The grid, and the axes along which each name's array runs."""
        needed = [name for name in found if not self.request.is_dispensable(name)]
        try:
            grid = self._grid(found)
            axes = dict(grid.axes)
            for name in (name for name in found if name not in grid.axes):
                try:
                    axes[name] = grid.axes_of(self.shapes[found[name]], self._order(name, found))
                except Misfit:
                    if name in needed:
                        raise
        except UnknownOrder:
            raise self._unknown_order({name: found[name] for name in needed}) from None
        except Misfit:
            shapes = listed(self.describe(found[name]) for name in needed)
            remedy = "Check the order of the axes in `columns`." if self.orders else _SHAPES_THAT_FIT
            raise InputError(f"the shapes of {shapes} do not fit together", remedy) from None
        return grid, axes

    def _choices(self, found: Mapping[str, str]) -> Iterator[dict[str, str]]:
        request, free = self.request, self.unmatched(found)
        missing, lacks_value = request.missing_coordinates(found), request.lacks_value(found)
        if len(missing) > 1 or (lacks_value and len(request.values) > 1) or len(free) > _MOST_UNMATCHED:
            return
        absent = missing or [name for name in request.coordinates if name not in found]
        axes = [{name: label} for name in absent for label in free if len(self.shapes[label]) == 1]
        fields = [{request.values[0]: label} for label in free] if lacks_value else [{}]
        for axis, field in product(axes if missing else [{}, *axes], fields):
            if not set(axis.values()) & set(field.values()):
                yield axis | field

    def _fits(self, found: Mapping[str, str], choice: Mapping[str, str]) -> bool:
        def makes_grid(trial: Mapping[str, str]) -> bool:
            try:
                self._grid(trial)
            except Misfit as misfit:
                return isinstance(misfit, UnknownOrder)
            return True

        axis = {name: label for name, label in choice.items() if name in self.request.coordinates}
        without_axis = {name: label for name, label in {**found, **choice}.items() if name not in axis}
        # A vector is taken as a coordinate only if the grid lacks an axis without it. Any column would fit a list.
        return makes_grid({**without_axis, **axis}) and not (axis and makes_grid(without_axis))

    def _order(self, name: str, found: Mapping[str, str]) -> list[str]:
        order = self.orders.get(name, [])
        if any(axis not in found for axis in order):
            raise Misfit
        return order

    def _grid(self, found: Mapping[str, str]) -> Grid:
        coordinates = {name: self.shapes[found[name]] for name in self.request.coordinates if name in found}
        values = [name for name in found if name not in coordinates and not self.request.is_dispensable(name)]
        if not values:
            return self._grid_of_points(coordinates)
        widest = max(values, key=lambda name: (len(self.shapes[found[name]]), name in self.orders))
        return Grid.under(self.shapes[found[widest]], coordinates, self._order(widest, found))

    def _grid_of_points(self, coordinates: Mapping[str, Shape]) -> Grid:
        """With no value to go by, vectors are axes if their lengths differ or an array in the file spans them."""
        shapes = [shape for shape in coordinates.values() if shape]
        if all(len(shape) == 1 for shape in shapes):
            lengths = tuple(shape[0] for shape in shapes)
            if len(set(lengths)) > 1 or lengths in self.shapes.values():
                return Grid.under(lengths, coordinates, list(coordinates))
        return Grid.under(max(shapes, key=len, default=()), coordinates)

    def _unknown_order(self, found: Mapping[str, str]) -> InputError:
        coordinates = [name for name in self.request.coordinates if name in found]
        vectors = {name: self.shapes[found[name]][0] for name in coordinates if len(self.shapes[found[name]]) == 1}
        entries = {}
        for name in (name for name in found if name not in coordinates and name not in self.orders):
            unused, order = dict(vectors), []
            for length in self.shapes[found[name]]:
                order.append(next((axis for axis in unused if unused[axis] == length), "?"))
                unused.pop(order[-1], None)
            entries[name] = f"{found[name]}[{', '.join(order)}]"
        return InputError(
            f"the axes of {listed(self.describe(found[name]) for name in entries or found)} cannot be told by length",
            f"State their order, as in {self.request.columns_line(entries)}, or the other way round.",
        )
