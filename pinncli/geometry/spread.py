"""Shares the unit cube out among weighted items, so that neighbours in the cube are mostly neighbours in space."""

from __future__ import annotations

import numpy as np

BELOW_ONE = np.nextafter(1.0, 0.0)


def tree_order(centres: np.ndarray) -> np.ndarray:
    """The columns' indices, as the leaves of a balanced k-d tree."""
    count = centres.shape[1]
    order = np.arange(count)
    for level in range((count - 1).bit_length()):
        bounds = np.arange(2**level + 1) * count >> level
        node, at = np.repeat(np.arange(2**level), np.diff(bounds)), centres[:, order]
        widest = (np.maximum.reduceat(at, bounds[:-1], 1) - np.minimum.reduceat(at, bounds[:-1], 1)).argmax(0)
        order = order[np.lexsort((at[widest[node], np.arange(count)], node))]
    return order


class Spread:
    """Halves the items again and again, and cuts the cube by their weights, along each of its axes in turn."""

    def __init__(self, weights: np.ndarray, order: np.ndarray) -> None:
        self.order = order
        self.before = np.concatenate([[0], np.cumsum(weights[order])])

    def locate(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's item, and where it lies in that item's own unit cube."""
        count, local = len(self.order), np.minimum(unit, BELOW_ONE)
        depth, node = (count - 1).bit_length(), np.zeros(unit.shape[1], int)
        for level in range(depth):
            low, middle, high = (self.before[(2 * node + step) * count >> level + 1] for step in range(3))
            share, along = (middle - low) / (high - low), local[level % len(local)]
            is_second = along >= share
            along[:] = np.minimum((along - is_second * share) / np.where(is_second, 1 - share, share), BELOW_ONE)
            node = 2 * node + is_second
        return self.order[node * count >> depth], local
