"""Refuses conditions that contradict each other along an edge. A clash at a corner is allowed."""

from __future__ import annotations

from itertools import permutations

import numpy as np

from pinncli.problem.model import Problem, Statement, values_at
from pinncli.problem.nodes import is_linear, probes, sensitivity


def check_clashes(problem: Problem) -> None:
    domain, random = problem.domain, np.random.default_rng(0)
    linear = [condition for condition in problem.conditions if is_linear(condition.residual)]
    for condition in linear:
        _check_zero_outside(problem, condition)
    named = {condition: {probe.field for probe in probes(condition.residual)} for condition in linear}
    for first, second in permutations(linear, 2):
        if not named[first] & named[second]:
            continue
        for patch in first.place:
            points = domain.draw(patch, 200, random)
            points = points[:, domain.covers(second.place, points)]
            if points.size and _contradict(problem, first, second, points):
                earlier, later = sorted((first, second), key=lambda statement: statement.where.line or 0)
                message = f"`{later.name}` contradicts `{earlier.name}` at {earlier.where}, where they overlap"
                raise later.error(message, "Narrow one place, or use `rest` for what the others leave.")


def _check_zero_outside(problem: Problem, condition: Statement) -> None:
    """Under `frac_lap` a field is zero on the boundary, unless a second derivative lets it take other values."""
    probe, *others = probes(condition.residual)
    if others or probe.field not in problem.edge_factors or probe != problem.fields[probe.field].probe:
        return
    if any(max(each.orders, default=0) > 1 for equation in problem.equations for each in probes(equation.residual)):
        return
    domain = problem.domain
    edges = tuple(patch for patch in condition.place if domain.time not in patch.pinned and domain.has_normal(patch))
    if edges:
        points = domain.scatter(edges, 200, np.random.default_rng(0))
        if np.abs(values_at([condition.residual], domain, points, {probe: np.zeros(1)})).max() > 1e-12:
            message = f"`{condition.name}` contradicts frac_lap, for which `{probe.field}` is zero outside the domain"
            raise condition.error(message, "Solve for the difference from the outer value.")


def _contradict(problem: Problem, first: Statement, second: Statement, points: np.ndarray) -> bool:
    """Whether they set the same combination of derivatives to different values."""
    found = probes(first.residual, second.residual)
    zeros = dict.fromkeys(found, np.zeros(1))
    rows = []
    for residual in (first.residual, second.residual):
        row = values_at([residual, *(sensitivity(residual, probe) for probe in found)], problem.domain, points, zeros)
        rows.append(row / np.maximum(np.linalg.norm(row[1:], axis=0), 1e-300))
    alignment = (rows[0][1:] * rows[1][1:]).sum(0)
    gap = np.abs(rows[0][0] - np.sign(alignment) * rows[1][0])
    size = max(np.abs(rows[0][0]).max(), np.abs(rows[1][0]).max())
    # A formula that is zero on the edge, as sin(pi*x) is, leaves rounding with nothing to compare it to.
    return bool(((np.abs(alignment) > 1 - 1e-12) & (gap > 1e-9 * size) & (gap > 1e-14)).any())
