"""Reaches a body that fills little of its bounding box, such as a thin ring, through the grid cells that meet it."""

from __future__ import annotations

from itertools import product

import numpy as np

from pinncli.geometry.body import Body
from pinncli.geometry.patch import Chart
from pinncli.geometry.sequence import even_points
from pinncli.geometry.spread import Spread, tree_order

SPARSE = 0.02  # a body that fills less of its box than this is worth a cover
SIDES = {2: 1024, 3: 96}
MAX_MARKS = 1_000_000


class Cover(Chart):
    def __init__(self, body: Body) -> None:
        self.body, size = body, len(body.axes)
        side = SIDES[size]
        self.width = (body.upper - body.lower)[:, None] / side
        centres = np.indices([side] * size).reshape(size, -1) + 0.5
        is_met = body.shape.inside(body.lower[:, None] + self.width * centres).reshape([side] * size)
        for piece, survey in body.surveys.items():
            # The cells that the boundary passes through, which it must be sampled finely enough to mark.
            crossed = piece.extent * (self.width * np.abs(survey.normals)).sum(0).mean() / self.width.prod()
            count = int(min(MAX_MARKS, 1_000 + 8 * crossed))
            at, _, exposed = piece.mapped(even_points(count, size - 1, np.random.default_rng(0)))
            marks = (at[:, exposed] - body.lower[:, None]) / self.width
            for offset in product((-0.5, 0.5), repeat=size):
                is_met[tuple(np.clip(marks + np.array(offset)[:, None], 0, side - 1).astype(int))] = True
        self.cells = np.array(np.nonzero(is_met))
        self.spread = Spread(np.ones(self.cells.shape[1]), tree_order(self.cells))

    @property
    def axes(self) -> tuple[int, ...]:
        return self.body.axes

    @property
    def extent(self) -> float:
        return float(self.width.prod() * self.cells.shape[1])

    def mapped(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        cell, local = self.spread.locate(unit)
        at = self.body.lower[:, None] + self.width * (self.cells[:, cell] + local)
        return at, np.zeros_like(at), self.body.shape.inside(at)
