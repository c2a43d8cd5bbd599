"""Surfaces of segments in the plane or of triangles in space, and the index that makes their tests fast."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import product

import numpy as np

from pinncli.geometry.spread import Spread, tree_order
from pinncli.geometry.surfaces import Surface, in_box, lengths

# Rays lean by these odd amounts, so that none from a point of a regular grid runs along an edge or a wall.
LEAN = np.array([0.0137035999, 0.0091093837])
MARGIN = 1e-4  # of the grid's width, by which a facet counts as reaching into a cell
FEW_FACETS = 3  # in a cell, on average
MAX_CELLS = 2**16
MAX_ENTRIES = 1_500_000
PAIRS_AT_ONCE = 200_000


def area_vectors(corners: np.ndarray) -> np.ndarray:
    """Each facet's normal times its area, from an array (corner, axis, facet). The outside is right of a segment."""
    first = corners[1] - corners[0]
    return np.array([first[1], -first[0]]) if len(first) == 2 else np.cross(first, corners[2] - corners[0], axis=0) / 2


class Facets(Surface):
    def __init__(self, corners: np.ndarray, is_chain: bool = False) -> None:
        """`is_chain` says that each facet already follows its neighbour."""
        self.corners, self.is_chain = corners, is_chain
        vectors = area_vectors(corners)
        self.areas = lengths(vectors)
        self.normals, self.area = vectors / self.areas, float(self.areas.sum())
        self.lower, self.upper = corners.min((0, 2)), corners.max((0, 2))

    def part(self, chosen: np.ndarray) -> Facets:
        return Facets(self.corners[:, :, chosen], self.is_chain)

    @cached_property
    def _spread(self) -> Spread:
        return Spread(self.areas, np.arange(len(self.areas)) if self.is_chain else tree_order(self.corners.mean(0)))

    @cached_property
    def _columns(self) -> _Columns:
        return _Columns(self)

    def mapped(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        facet, local = self._spread.locate(unit)
        first, *others = self.corners[:, :, facet]
        if len(others) == 1:
            return first + local[0] * (others[0] - first), self.normals[:, facet]
        opposite = others[0] + local[1] * (others[1] - others[0])
        return first + np.sqrt(local[0]) * (opposite - first), self.normals[:, facet]

    def flat_part(self, axis: int, value: float, slack: float) -> Surface | None:
        flat = (np.abs(self.corners[:, axis] - value) <= slack).all(0) & (np.abs(self.normals[axis]) > 0.99)
        return self if flat.all() else self.part(flat) if flat.any() else None

    def _heights(self, at: np.ndarray, facet: np.ndarray) -> np.ndarray:
        return ((at - self.corners[0].take(facet, 1)) * self.normals.take(facet, 1)).sum(0)

    def holds(self, at: np.ndarray, slack: float) -> np.ndarray:
        held = np.zeros(at.shape[1], bool)
        near = np.flatnonzero(in_box(at, self.lower - slack, self.upper + slack))
        for point, facet, _ in self._columns.pairs(at[:, near]) if near.size else ():
            point = near[point]
            level = np.abs(self._heights(at.take(point, 1), facet)) <= slack
            point, facet = point[level], facet[level]
            offsets = self.corners[:, :, facet] - at[:, point]
            within = ((offsets.min(0) <= slack) & (offsets.max(0) >= -slack)).all(0)
            for start, end in zip(offsets, np.roll(offsets, -1, 0)) if len(at) == 3 else ():
                inward = np.cross(self.normals[:, facet], end - start, axis=0)
                within &= (start * inward).sum(0) <= slack * lengths(inward)
            held[point[within]] = True
        return held

    def encloses(self, at: np.ndarray) -> np.ndarray:
        """Whether a ray from each point leaves a closed surface more often than it enters."""
        winding, columns = np.zeros(at.shape[1]), self._columns
        near = np.flatnonzero(in_box(at, self.lower, self.upper))
        for point, facet, shadow in columns.pairs(at[:, near]):
            hit = columns.in_shadow(shadow, facet, 0)
            point, facet = near[point[hit]], facet[hit]
            facing = columns.facing[facet]
            winding += np.bincount(point, facing * (facing * self._heights(at.take(point, 1), facet) < 0), len(winding))
        return winding > 0


class _Columns:
    """A grid across the rays, which lists the facets whose shadows fall on each cell."""

    def __init__(self, facets: Facets) -> None:
        size = len(facets.lower)
        along = int((np.abs(facets.normals) @ facets.areas).argmax())
        ray = np.insert(-LEAN[: size - 1], along, 1)
        self.facing = np.sign(ray @ facets.normals)
        self.origin = facets.lower[:, None]
        self.projection = np.insert(np.eye(size - 1), along, LEAN[: size - 1], 1)
        extent = facets.upper - facets.lower
        self.projection /= np.maximum(self.projection @ extent, 1e-3 * extent.max())[:, None]
        shadows = self.projection @ (facets.corners - self.origin)
        self.walls = _walls(shadows)
        self.side, cell, facet = self._refined(shadows.min(0), shadows.max(0))
        keys = self._keys(cell)
        self.listed = facet[np.argsort(keys, kind="stable")]
        self.counts = np.bincount(keys, minlength=self.side ** (size - 1))
        self.starts = np.cumsum(self.counts) - self.counts

    def _keys(self, cell: np.ndarray) -> np.ndarray:
        return cell[0] if len(cell) == 1 else cell[0] * self.side + cell[1]

    def _refined(self, low: np.ndarray, high: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
        """Halve the cells, keeping only real overlaps: the boxes round a CAD model's slivers would cover them all."""
        size, facet = len(low), np.arange(low.shape[1])
        side, cell = 1, np.zeros(low.shape, int)
        while len(facet) > FEW_FACETS * side**size and side**size < MAX_CELLS and len(facet) < MAX_ENTRIES:
            side *= 2
            reach, children = 0.5 / side + MARGIN, []
            for offset in product((0, 1), repeat=size):
                child = 2 * cell + np.array(offset)[:, None]
                centre = (child + 0.5) / side
                near = ((centre + reach >= low.take(facet, 1)) & (centre - reach <= high.take(facet, 1))).all(0)
                near[near] = self.in_shadow(centre[:, near], facet[near], reach)
                children.append((child[:, near], facet[near]))
            cell, facet = (np.concatenate(parts, -1) for parts in zip(*children))
        return side, cell, facet

    def in_shadow(self, shadow: np.ndarray, facet: np.ndarray, reach: float) -> np.ndarray:
        within = np.ones(len(facet), bool)
        for *slopes, offset in self.walls:
            within &= sum((slope.take(facet) * row for slope, row in zip(slopes, shadow)), offset.take(facet)) >= -reach
        return within

    def pairs(self, at: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Batches of a point's index, a facet listed in its cell, and the point's shadow."""
        shadow = self.projection @ (at - self.origin)
        keys = self._keys(np.clip(shadow * self.side, 0, self.side - 1).astype(int))
        counts = self.counts[keys]
        cuts = np.searchsorted(np.cumsum(counts), np.arange(PAIRS_AT_ONCE, counts.sum(), PAIRS_AT_ONCE))
        for batch in np.split(np.arange(len(keys)), cuts):
            many = counts[batch]
            point = np.repeat(batch, many)
            entry = np.repeat(self.starts[keys[batch]] - np.cumsum(many) + many, many) + np.arange(len(point))
            yield point, self.listed[entry], shadow.take(point, 1)


def _walls(shadows: np.ndarray) -> np.ndarray:
    """The linear functions, of unit 1-norm slope, that are all positive in a shadow: (wall, coefficient, facet)."""
    if len(shadows) == 2:
        ones = np.ones(shadows.shape[2])
        return np.array([[ones, -shadows.min(0)[0]], [-ones, shadows.max(0)[0]]])
    edges = np.roll(shadows, -1, 0) - shadows
    turn = np.where(edges[0, 0] * edges[1, 1] > edges[0, 1] * edges[1, 0], 1, -1)
    slopes = turn * np.stack([-edges[:, 1], edges[:, 0]], 1) / np.maximum(np.abs(edges).sum(1, keepdims=True), 1e-300)
    return np.concatenate([slopes, -(slopes * shadows).sum(1, keepdims=True)], 1)
