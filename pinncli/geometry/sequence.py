"""Evenly spread points in the unit cube."""

from __future__ import annotations

import numpy as np


def even_points(count: int, dimension: int, random: np.random.Generator) -> np.ndarray:
    """Roberts' additive recurrence with a random shift, as an array (dimension, count). Every prefix is even too."""
    ratio = 2.0
    for _ in range(40):
        ratio = (1 + ratio) ** (1 / (dimension + 1))
    strides = ratio ** -np.arange(1.0, dimension + 1)
    points = random.random((dimension, 1)) + strides[:, None] * np.arange(count)
    return points - np.floor(points)
