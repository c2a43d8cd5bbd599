"""Reads a reference, and scores a solution against it. Nothing in the solver imports this."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pinncli.errors import InputError, Location
from pinncli.problem.model import DataFile, Problem, values_at
from pinncli.report.solution import Solution
from pinncli.storage.samples import read_samples

FORMULA_POINTS = 20_000


@dataclass(frozen=True)
class Reference:
    points: np.ndarray
    values: dict[str, np.ndarray]
    notes: list[str]  # how a file was read


def load_reference(problem: Problem, source: DataFile | None = None) -> Reference | None:
    """The problem's own reference, or the one in `source`."""
    given, domain = source or problem.reference, problem.domain
    if given is None:
        return None
    if not isinstance(given, DataFile):
        points = domain.draw(domain.whole, FORMULA_POINTS, np.random.default_rng(0))
        return Reference(points, dict(zip(given, values_at(list(given.values()), domain, points))), [])
    optional = [name for name in domain.names if any(name not in field.arguments for field in problem.fields.values())]
    samples = read_samples(
        given.path,
        domain.names,
        list(problem.fields),
        given.columns,
        optional=optional,
        spare=list(problem.definitions),
    )
    where = Location(str(given.path))
    for name in samples.values.keys() & problem.fields.keys():
        if lacking := [each for each in problem.fields[name].arguments if each not in samples.coordinates]:
            raise InputError(f"`{name}` needs a column for `{lacking[0]}`", "Add it, or name it in `columns`.", where)
    points = domain.points(samples.coordinates)
    inside = domain.contains(points)
    if not inside.any():
        raise InputError("no point of the reference lies in the domain", "Check its units and its columns.", where)
    notes = [f"{given.path.name}: " + ", ".join(f"{ours} = {theirs}" for ours, theirs in samples.match.items())]
    if samples.skipped:
        notes.append(f"{samples.skipped} rows with empty cells are skipped")
    if not inside.all():
        notes.append(f"{np.count_nonzero(~inside)} of {len(inside)} points lie outside the domain, and are skipped")
    return Reference(points[:, inside], {name: values[inside] for name, values in samples.values.items()}, notes)


def differences(solution: Solution, reference: Reference) -> dict[str, np.ndarray]:
    """The solution less the reference, modulo any freedom, with NaN where the reference has no value."""
    found = solution.values(list(reference.values), reference.points)
    result = {}
    for name, truth in reference.values.items():
        known = np.isfinite(truth)
        result[name] = np.where(known, found[name] - truth, np.nan)
        if name in solution.gauges and known.any():
            gauge, domain = solution.gauges[name], solution.problem.domain
            result[name][known] = gauge.remove(
                result[name][known], domain, reference.points[:, known], np.ones(known.sum())
            )
    return result


def score(reference: Reference, gaps: dict[str, np.ndarray]) -> dict[str, dict[str, float]]:
    scores = {}
    for name, gap in gaps.items():
        if (known := np.isfinite(reference.values[name])).any():
            error, norm = np.linalg.norm(gap[known]), np.linalg.norm(reference.values[name][known])
            # A reference of zero has no size to compare with, so its error is the plain RMS.
            scores[name] = {
                "rel_l2": float(error / (norm or known.sum() ** 0.5)),
                "max": float(np.abs(gap[known]).max()),
            }
    return scores
