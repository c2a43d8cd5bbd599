"""The domain, the patches of it where statements hold, and points on them.

A set of points is an array with a row for each coordinate, then a row for each component of the outward normal.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pinncli.geometry.sequence import even_points

TIME = "t"
SLACK = 1e-9  # a point within this share of the domain's size of a patch lies on it
MAX_CANDIDATES = 2_000_000
EMPTY_AFTER = 50_000  # candidates that all fail a patch's tests

Test = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Patch:
    """The points of a box, flat along any axes, that pass every test."""

    lower: tuple[float, ...]
    upper: tuple[float, ...]
    tests: tuple[Test, ...] = ()

    @property
    def pinned(self) -> list[int]:
        return [axis for axis, low in enumerate(self.lower) if low == self.upper[axis]]

    def narrowed(self, axis: int, low: float, high: float) -> Patch:
        lower, upper = list(self.lower), list(self.upper)
        lower[axis], upper[axis] = max(low, lower[axis]), min(high, upper[axis])
        return replace(self, lower=tuple(lower), upper=tuple(upper))

    def tested(self, test: Test) -> Patch:
        return replace(self, tests=(*self.tests, test))


Place = tuple[Patch, ...]


@dataclass(frozen=True)
class Domain:
    names: tuple[str, ...]
    lower: tuple[float, ...]
    upper: tuple[float, ...]
    periodic: frozenset[int] = frozenset()

    @property
    def whole(self) -> Patch:
        return Patch(self.lower, self.upper)

    @cached_property
    def size(self) -> np.ndarray:
        return np.subtract(self.upper, self.lower)

    @property
    def centre(self) -> np.ndarray:
        return self.lower + self.size / 2

    @property
    def space(self) -> list[int]:
        return [axis for axis, name in enumerate(self.names) if name != TIME]

    @property
    def time(self) -> int | None:
        return self.names.index(TIME) if TIME in self.names else None

    def snapped(self, axis: int, value: float) -> float:
        """An end of the axis, if `value` is that end but for rounding."""
        ends = (self.lower[axis], self.upper[axis])
        return next((end for end in ends if abs(value - end) <= SLACK * self.size[axis]), value)

    def boundary(self) -> Place:
        """The spatial boundary that is not periodic."""
        axes = [axis for axis in self.space if axis not in self.periodic]
        return tuple(
            self.whole.narrowed(axis, end, end) for axis in axes for end in (self.lower[axis], self.upper[axis])
        )

    def dimension(self, patch: Patch) -> int:
        return len(self.names) - len(patch.pinned)

    def has_normal(self, patch: Patch) -> bool:
        return len(self._faces(patch)) == 1

    def _faces(self, patch: Patch) -> list[int]:
        ends = [axis for axis in patch.pinned if patch.lower[axis] in (self.lower[axis], self.upper[axis])]
        return [axis for axis in ends if axis != self.time]

    def covers(self, place: Place, points: np.ndarray) -> np.ndarray:
        at, slack = points[: len(self.names)].T, SLACK * self.size
        covered = np.zeros(len(at), bool)
        for patch in place:
            inside = ((at >= patch.lower - slack) & (at <= patch.upper + slack)).all(1)
            for test in patch.tests:
                inside[inside] = test(points[:, inside])
            covered |= inside
        return covered

    def contains(self, points: np.ndarray) -> np.ndarray:
        return self.covers((self.whole,), points)

    def points(self, coordinates: Mapping[str, np.ndarray | float]) -> np.ndarray:
        """The points with these coordinates, wrapped where they are periodic. One that is not given is mid-range."""
        columns = np.broadcast_arrays(*(coordinates.get(name, middle) for name, middle in zip(self.names, self.centre)))
        at = np.array(columns, float).reshape(len(columns), -1)
        for axis in self.periodic:
            beyond = (at[axis] < self.lower[axis]) | (at[axis] > self.upper[axis])
            at[axis, beyond] = self.lower[axis] + (at[axis, beyond] - self.lower[axis]) % self.size[axis]
        return np.concatenate([at, np.zeros_like(at)])

    def mapped(self, patch: Patch, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points for those of the unit cube, spread as evenly as they are, and which of them pass the tests."""
        points = np.zeros((2 * len(self.names), unit.shape[1]))
        points[: len(self.names)] = np.array(patch.lower)[:, None]
        for axis, share in zip(self.free_axes(patch), unit):
            points[axis] += (patch.upper[axis] - patch.lower[axis]) * share
        for axis in self._faces(patch):
            points[len(self.names) + axis] = 1 if patch.lower[axis] == self.upper[axis] else -1
        passed = np.full(unit.shape[1], all(low <= high for low, high in zip(patch.lower, patch.upper)))
        for test in patch.tests:
            passed[passed] = test(points[:, passed])
        return points, passed

    def free_axes(self, patch: Patch) -> list[int]:
        return [axis for axis in range(len(self.names)) if axis not in patch.pinned]

    def draw(self, patch: Patch, count: int, random: np.random.Generator) -> np.ndarray:
        """`count` evenly spread points, or fewer if the patch is a lone point or all but empty."""
        dimension = self.dimension(patch)
        tried = count if dimension else 1
        while True:
            points, passed = self.mapped(patch, even_points(tried, dimension, random))
            found = np.count_nonzero(passed)
            if found >= count or not dimension or tried >= (MAX_CANDIDATES if found else EMPTY_AFTER):
                return points[:, passed][:, :count]
            tried = min(MAX_CANDIDATES, math.ceil(1.2 * tried * count / found) if found else 16 * tried)

    def scatter(self, place: Sequence[Patch], count: int, random: np.random.Generator) -> np.ndarray:
        """Up to `count` points on each patch."""
        return np.concatenate([self.draw(patch, count, random) for patch in place], 1)
