"""A shape that is known only by points on its boundary. SciPy is slow to start, so import this only on demand."""

from __future__ import annotations

import math
from itertools import combinations_with_replacement

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from pinncli.errors import InputError
from pinncli.geometry.grouping import cavities, components, members, smooth_groups
from pinncli.geometry.solids import Solid
from pinncli.geometry.spread import Spread, tree_order
from pinncli.geometry.surfaces import Surface, in_box, lengths

MIN_POINTS, MAX_POINTS = 20, 200_000
NEIGHBOURS = {2: 4, 3: 12}  # that describe the surface round a point
LINKS = 14  # neighbours that hold a shell together, across the gaps that random sampling leaves
VOTERS = 4  # nearest points, whose tangent planes decide what is inside


class Dots(Surface):
    """Points with normals, each of which stands for an area."""

    def __init__(self, at: np.ndarray, normals: np.ndarray, areas: np.ndarray) -> None:
        self.at, self.normals, self.areas, self.area = at, normals, areas, float(areas.sum())
        self.lower, self.upper = at.min(1), at.max(1)
        self.tree, self.spread = KDTree(at.T), Spread(areas, tree_order(at))

    def part(self, chosen: np.ndarray) -> Dots:
        return Dots(self.at[:, chosen], self.normals[:, chosen], self.areas[chosen])

    def mapped(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        index = self.spread.locate(unit)[0]
        return self.at[:, index], self.normals[:, index]

    def holds(self, at: np.ndarray, slack: float) -> np.ndarray:
        held = in_box(at, self.lower - slack, self.upper + slack)
        held[held] = self.tree.query(at[:, held].T, distance_upper_bound=slack)[0] <= slack
        return held

    def flat_part(self, axis: int, value: float, slack: float) -> Surface | None:
        flat = (np.abs(self.at[axis] - value) <= slack) & (np.abs(self.normals[axis]) > 0.5)
        if flat.sum() <= len(self.at):  # a curved surface touches a plane at a point or so
            return None
        return self if flat.all() else self.part(flat)

    def heights(self, at: np.ndarray) -> np.ndarray:
        """The height over the tangent planes of the nearest points, of which the very nearest counts most."""
        distances, index = self.tree.query(at.T, VOTERS, eps=0.3)
        weights = ((distances[:, :1] + 1e-300) / (distances + 1e-300)) ** 4
        heights = ((at[:, :, None] - self.at[:, index]) * self.normals[:, index]).sum(0)
        return (weights * heights).sum(1) / weights.sum(1)

    def encloses(self, at: np.ndarray) -> np.ndarray:
        inside = in_box(at, self.lower, self.upper)
        inside[inside] = self.heights(at[:, inside]) <= 0
        return inside

    def volume(self) -> float:
        return float(((self.at - self.at.mean(1, keepdims=True)) * self.normals).sum(0) @ self.areas / len(self.at))


class Cloud(Solid):
    def __init__(self, at: np.ndarray, normals: np.ndarray | None) -> None:
        if at.shape[1] > MAX_POINTS:
            raise InputError(f"the cloud has more than {MAX_POINTS} points", "Thin them out.")
        unit = (at - at.min(1, keepdims=True)) / (np.ptp(at, axis=1).max() or 1)
        distinct = np.unique(unit.round(9), axis=1, return_index=True)[1]
        at, size = at[:, distinct], len(at)
        if len(distinct) < MIN_POINTS:
            raise InputError(f"the cloud has under {MIN_POINTS} points", "Give more, or use polygon(...).")
        distances, near = KDTree(at.T).query(at.T, LINKS + 1)
        count = NEIGHBOURS[size]
        reach = distances[:, count - 1 : count + 1].mean(1)
        areas = (2 * reach if size == 2 else math.pi * reach**2) / count
        pairs = np.array([np.repeat(near[:, 0], LINKS), near[:, 1:].ravel()])
        if normals is None:
            normals = _outward(at, _fitted_normals(at, near[:, : count + 1]), areas, pairs)
        else:
            normals = normals[:, distinct]
            if not (np.isfinite(normals).all() and lengths(normals).all()):
                raise InputError("a normal of the cloud is zero or missing", "Fill it in, or remove those columns.")
            normals = normals / lengths(normals)
        self.dots = Dots(at, normals, areas)
        if self.dots.volume() < 0:
            self.dots.normals = normals = -normals
        if np.linalg.norm(normals @ areas) > 0.15 * areas.sum():
            remedy = "Give points all round the boundary, with outward normals if it has sharp edges."
            raise InputError("the cloud does not close round a region", remedy)
        super().__init__([self.dots.part(group) for group in smooth_groups(at, normals, areas, pairs)])

    def inside(self, at: np.ndarray) -> np.ndarray:
        return self.dots.encloses(at)

    def touches(self, at: np.ndarray, slack: float) -> np.ndarray:
        near = in_box(at, self.lower - slack, self.upper + slack)
        near[near] = np.abs(self.dots.heights(at[:, near])) <= slack
        return near


def _fitted_normals(at: np.ndarray, near: np.ndarray) -> np.ndarray:
    """The normals, of either sign, of a parabola or a paraboloid through each point's neighbours."""
    offsets = at.T[near] - at.T[:, None]
    offsets /= np.abs(offsets).max((1, 2), keepdims=True)
    centred = offsets - offsets.mean(1, keepdims=True)
    spreads, frames = np.linalg.eigh(centred.mT @ centred)
    if np.median(spreads[:, 0] / spreads[:, -1]) > 0.15:
        raise InputError("the cloud fills a region, and does not outline one", "Give only points on the boundary.")
    height, *along = np.moveaxis(offsets @ frames, 2, 0)
    terms = np.stack([*along, *(a * b for a, b in combinations_with_replacement(along, 2))], 2)
    fit = np.linalg.solve(terms.mT @ terms + 1e-9 * np.eye(terms.shape[2]), terms.mT @ height[:, :, None])
    normals = (frames[:, :, :1] - frames[:, :, 1:] @ np.clip(fit[:, : len(along)], -1, 1))[:, :, 0].T
    return normals / lengths(normals)


def _outward(at: np.ndarray, normals: np.ndarray, areas: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Pass one sign along the smoothest links (Hoppe et al., 1992), then turn each shell out of the material."""
    count, chords = at.shape[1], at[:, pairs[1]] - at[:, pairs[0]]
    spans, first, second = lengths(chords), normals[:, pairs[0]], normals[:, pairs[1]]
    climb = (np.abs((chords * first).sum(0)) + np.abs((chords * second).sum(0))) / spans
    cost = spans / spans.mean() * (1.05 - np.abs((first * second).sum(0)) + climb)
    tree = csgraph.minimum_spanning_tree(coo_array((cost, tuple(pairs)), (count, count)).tocsr())
    shells = members(components(count, pairs))
    for shell in shells:
        order, parents = csgraph.breadth_first_order(tree, shell[0], directed=False)
        for point in order[1:]:
            # On an arc, one end's normal is the mirror image of the other's, however sharply it turns.
            chord, known = at[:, point] - at[:, parents[point]], normals[:, parents[point]]
            if normals[:, point] @ (known - 2 * chord * (known @ chord) / (chord @ chord)) < 0:
                normals[:, point] *= -1
    parts = [Dots(at[:, shell], normals[:, shell], areas[shell]) for shell in shells]
    for part in parts:
        part.normals *= math.copysign(1, part.volume())
    hollow = cavities([part.at for part in parts], [part.encloses for part in parts])
    for shell, part, is_cavity in zip(shells, parts, hollow):
        normals[:, shell] = -part.normals if is_cavity else part.normals
    return normals
