"""Where a function is zero: its roots along a line, or a curve or a surface in a box."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import permutations, product

import numpy as np

from pinncli.geometry.facets import Facets, area_vectors
from pinncli.geometry.patch import SLACK, Sheet
from pinncli.geometry.surfaces import lengths

Function = Callable[[np.ndarray], np.ndarray]

LINE_SAMPLES = 4_096
GRID_SIDES = {2: 256, 3: 56}
ZOOMS = 4
NEWTON_STEPS = 12
# The edges that the zero set crosses, in a simplex whose corners are sorted by value, by how many are negative.
CROSSED = {
    2: [(1, ["01", "02"]), (2, ["02", "12"])],
    3: [(1, ["01", "02", "03"]), (3, ["03", "13", "23"]), (2, ["02", "03", "13"]), (2, ["02", "13", "12"])],
}


def bisected(test: Function, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Where a test changes its answer between each pair of ends."""
    if not low.size:
        return low
    first = test(low)
    for _ in range(52):
        middle = (low + high) / 2
        is_same = test(middle) == first
        low, high = np.where(is_same, middle, low), np.where(is_same, high, middle)
    return high


def switches(test: Function, low: float, high: float) -> np.ndarray:
    ticks = np.linspace(low, high, LINE_SAMPLES + 1)
    changes = np.flatnonzero(np.diff(test(ticks)))
    return bisected(test, ticks[changes], ticks[changes + 1])


def roots(function: Function, low: float, high: float) -> np.ndarray:
    """Where a function of one variable passes through zero, or is zero at an end. A pole or a jump is no root."""
    found = np.concatenate([[low, high], switches(lambda along: function(along) > 0, low, high)])
    step = 1e-6 * (high - low)
    sides = [np.abs(function(np.clip(found + sign * step, low, high))) for sign in (-1, 1)]
    is_root = np.abs(function(found)) < 1e-3 * np.fmax(*sides)
    is_root[2:] &= (found[2:] > low + step) & (found[2:] < high - step)
    found = np.sort(found[is_root])
    return found[np.diff(found, prepend=-np.inf) > step]


def newton_steps(function: Function, at: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The move from each point to the zero set, as far as the slope tells, in units of `sizes`."""
    value = function(at)
    with np.errstate(all="ignore"):
        slopes = np.array([function(at + step[:, None]) - value for step in np.diag(1e-7 * sizes)]) / 1e-7
        return np.where(value == 0, 0, -value * slopes / (slopes**2).sum(0))


class LevelSheet(Sheet):
    """A zero set, as facets that give points their density, from which they are projected onto it."""

    def __init__(self, axes: Sequence[int], function: Function, facets: Facets, units: np.ndarray) -> None:
        self._axes, self.function, self.facets, self.units = tuple(axes), function, facets, units
        self.sizes = units * (facets.upper - facets.lower).max()

    @classmethod
    def traced(cls, axes: Sequence[int], function: Function, box: np.ndarray, units: np.ndarray) -> LevelSheet | None:
        """The zero set between the two rows of `box`. `units` makes lengths along the axes comparable."""
        corners = _marched(lambda at: function(at * units[:, None]), *(box / units))
        return cls(axes, function, Facets(corners), units) if corners.size else None

    @property
    def axes(self) -> tuple[int, ...]:
        return self._axes

    @property
    def extent(self) -> float:
        return self.facets.area

    def mapped(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        at = self.facets.mapped(unit)[0] * self.units[:, None]
        moving, left = np.arange(at.shape[1]), np.zeros(at.shape[1])
        for _ in range(NEWTON_STEPS):
            steps = newton_steps(self.function, at[:, moving], self.sizes)
            left[moving] = lengths(steps)
            is_sane = left[moving] < 0.1
            at[:, moving[is_sane]] += self.sizes[:, None] * steps[:, is_sane]
            if not (moving := moving[is_sane & (left[moving] > 1e-12)]).size:
                break
        return at, np.zeros_like(at), left <= SLACK

    def holds(self, at: np.ndarray) -> np.ndarray:
        return lengths(newton_steps(self.function, at, self.sizes)) <= SLACK


def _marched(function: Function, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """Facets near the zero set, by marching simplices on a grid that closes in on it."""
    size, side = len(lower), GRID_SIDES[len(lower)]
    low, high = lower, upper
    for _ in range(ZOOMS):
        origin, pitch = low, (high - low) / side
        nodes = np.indices([side + 1] * size).reshape(size, -1)
        values = function(origin[:, None] + pitch[:, None] * nodes).reshape([side + 1] * size)
        around = np.array([values[tuple(slice(k, k + side) for k in at)] for at in product((0, 1), repeat=size)])
        cells = np.array(np.nonzero((around.min(0) < 0) & (around.max(0) >= 0) & np.isfinite(around).all(0)))
        focus = cells if cells.size else nodes[:, [np.nan_to_num(np.abs(values), nan=np.inf).argmin()]]
        low = np.maximum(lower, origin + pitch * (focus.min(1) - 2))
        high = np.minimum(upper, origin + pitch * (focus.max(1) + 3))
        if (high - low > pitch * side / 2).all():
            break
    facets = []
    for order in permutations(range(size)):
        path = np.vstack([np.zeros(size, int), np.eye(size, dtype=int)[list(order)].cumsum(0)])
        simplex = cells + path[:, :, None]
        heights = values[tuple(simplex.transpose(1, 0, 2))]
        simplex, heights = np.take_along_axis(simplex, heights.argsort(0)[:, None], 0), np.sort(heights, 0)
        for negatives, edges in CROSSED[size]:
            chosen = (heights < 0).sum(0) == negatives
            at, level = simplex[:, :, chosen], heights[:, chosen]
            ends = [(int(first), int(second)) for first, second in map(tuple, edges)]
            facets.append(np.array([at[a] + (at[b] - at[a]) * level[a] / (level[a] - level[b]) for a, b in ends]))
    corners = np.concatenate(facets, 2)
    return origin[:, None] + pitch[:, None] * corners[:, :, lengths(area_vectors(corners)) > 1e-6]
