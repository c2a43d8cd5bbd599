"""The user's fields, unknowns and definitions as values at points, with NaN where they do not exist."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from sympy import Expr

from pinncli.compiler.ansatz import Ansatz
from pinncli.compiler.scales import typical
from pinncli.compiler.system import substitute
from pinncli.compiler.terms import Term
from pinncli.geometry.domain import SLACK
from pinncli.models.model import Weights
from pinncli.problem.complexes import split
from pinncli.problem.model import Problem, values_at
from pinncli.problem.nodes import probes


class Outputs:
    def __init__(self, problem: Problem, ansatz: Ansatz, names: Sequence[str]) -> None:
        self.problem, self.names = problem, list(names)
        known = {name: field.probe for name, field in problem.fields.items()} | problem.values | problem.definitions
        self.parts = [
            [part for index, part in enumerate(split(known[name])) if part != 0 or not index] for name in names
        ]
        self.bounded = [
            [
                probe.field
                for probe in probes(known[name])
                if probe.field in problem.extents and probe.point == problem.fields[probe.field].probe.point
            ]
            for name in names
        ]
        extents = (problem.extents[field] for fields in self.bounded for field in fields)
        self.fronts = list(
            dict.fromkeys(front.position for extent in extents for _, fronts in extent for front in fronts)
        )
        stated = [*(part for parts in self.parts for part in parts), *self.fronts]
        self.expressions: list[Expr] = [substitute(each, ansatz.forms, problem.fields) for each in stated]
        self.term = Term(self.expressions, ansatz.wirings, problem.domain)

    def _joined(self, rows: np.ndarray) -> np.ndarray:
        starts = np.cumsum([0, *map(len, self.parts)])
        return np.array(
            [rows[at] + 1j * rows[at + 1] if len(parts) == 2 else rows[at] for at, parts in zip(starts, self.parts)]
        )

    def __call__(self, weights: Weights, points: np.ndarray) -> np.ndarray:
        """A row for each name."""
        rows = self.term.evaluate(weights, points)
        values, domain = self._joined(rows), self.problem.domain
        positions = dict(zip(self.fronts, rows[len(rows) - len(self.fronts) :]))
        for row, fields in zip(values, self.bounded):
            for field in fields:
                exists = np.zeros(len(row), bool)
                for place, fronts in self.problem.extents[field]:
                    gaps = [
                        front.side * (points[front.axis] - positions[front.position]) / domain.size[front.axis]
                        for front in fronts
                    ]
                    exists |= domain.covers(place, points) & (np.min([np.zeros(len(row)), *gaps], 0) >= -SLACK)
                row[~exists] = np.nan
        return values

    def sizes(self) -> np.ndarray:
        """How much each changes when the networks' outputs go from 0 to 1."""
        domain = self.problem.domain
        points, found = domain.draw(domain.whole, 400, np.random.default_rng(0)), probes(*self.expressions)
        zero, one = (
            values_at(self.expressions, domain, points, dict.fromkeys(found, np.full(1, value))) for value in (0.0, 1.0)
        )
        sizes = np.array([typical(np.abs(row)) for row in self._joined(one - zero)])
        return np.where(sizes > 0, sizes, 1)
