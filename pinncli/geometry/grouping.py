"""Sorts the many elements of a mesh, a long polygon or a cloud into a few pieces, each of which gets equal points."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from pinncli.geometry.spread import tree_order

SMOOTH = math.cos(math.radians(35))  # neighbours whose normals agree this well are on one smooth face
MAX_FACES = 16
SHARES_BY_AREA = 12


def components(count: int, pairs: np.ndarray) -> np.ndarray:
    """A label for each element, shared by those that the columns of `pairs` join."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and most shapes have no need of it

    return csgraph.connected_components(coo_array((np.ones(pairs.shape[1]), tuple(pairs)), (count, count)), False)[1]


def members(labels: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def smooth_groups(centres: np.ndarray, normals: np.ndarray, areas: np.ndarray, pairs: np.ndarray) -> list[np.ndarray]:
    """The smooth faces. Those too many or too slight to stand alone are pooled by size, and large ones are split."""
    labels = components(len(areas), pairs[:, (normals[:, pairs[0]] * normals[:, pairs[1]]).sum(0) > SMOOTH])
    sizes = np.bincount(labels, areas) / areas.sum()
    is_pooled = (np.argsort(np.argsort(-sizes)) >= MAX_FACES) | (sizes < 1e-3)
    decade = np.clip(-np.log10(sizes), 2, 4).astype(int)
    groups = []
    for group in members(np.where(is_pooled, -decade, np.arange(len(sizes)))[labels]):
        parts = max(1, round(SHARES_BY_AREA * areas[group].sum() / areas.sum()))
        group = group[tree_order(centres[:, group])] if parts > 1 and len(centres) == 3 else group
        middles = np.cumsum(areas[group]) - areas[group] / 2
        groups += [group[part] for part in members((parts * middles / areas[group].sum()).astype(int))]
    return groups


def cavities(shells: Sequence[np.ndarray], encloses: Sequence[Callable[[np.ndarray], np.ndarray]]) -> list[bool]:
    """Whether each closed shell, given by its points, lies inside an odd number of the others."""
    boxes = np.array([(shell.min(1), shell.max(1)) for shell in shells])
    found = []
    for shell, (low, high) in zip(shells, boxes):
        around = np.flatnonzero(((boxes[:, 0] < low) & (high < boxes[:, 1])).all(1)).tolist()
        probes = shell[:, :: 1 + shell.shape[1] // 16]
        found.append(sum(bool(encloses[other](probes).all()) for other in around) % 2 == 1)
    return found
