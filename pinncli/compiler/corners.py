"""Singular points of a steady problem in space: corners, junctions of conditions, and the centres of holes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import sympy
from sympy import Expr

from pinncli.compiler.constrain import dirichlet_values
from pinncli.compiler.scales import Scales, coefficient
from pinncli.compiler.singular import CLASH, Singularity
from pinncli.compiler.system import System
from pinncli.geometry.domain import Domain, Patch
from pinncli.problem.model import Field, coordinate_symbols, values_at
from pinncli.problem.nodes import derivative, is_linear, probes, sensitivity


def holes(domain: Domain) -> Iterator[Singularity]:
    """A function that is smooth around a hole is a Laurent series about it, which waves approach only slowly."""
    for axes, centre, radius in domain.holes():
        offsets = [(coordinate_symbols(domain)[axis] - float(at)) / float(radius) for axis, at in zip(axes, centre)]
        square = sympy.Add(*(offset**2 for offset in offsets))
        source = sympy.log(square) / 4 if len(offsets) == 2 else square**-0.5
        yield Singularity((source, *(offset / square for offset in offsets)), None, f"the hole at {_point(centre)}")


def _point(values: Sequence[float] | np.ndarray) -> str:
    return f"({', '.join(f'{value:g}' for value in np.round(values, 14) + 0)})"


@dataclass(frozen=True)
class _End:
    """Where a condition's stretch of a plane boundary ends."""

    point: np.ndarray  # a set of one point
    along: np.ndarray  # the unit tangent, into the stretch
    value: Expr | None  # if the condition gives the field one


def _ends(domain: Domain, patch: Patch, value: Expr | None) -> Iterator[_End]:
    def at(*unit: float) -> tuple[np.ndarray, np.ndarray]:
        return domain.mapped(patch, np.array([unit]))

    def passes(unit: np.ndarray) -> np.ndarray:
        return (unit >= 0) & (unit <= 1) & at(*np.clip(unit, 0, 1))[1]

    grid = (np.arange(-1, 513) + 0.5) / 512
    passed = passes(grid)
    for index in np.flatnonzero(passed[1:] != passed[:-1]):
        inside, outside = grid[[index, index + 1]][:: 1 if passed[index] else -1]
        toward = math.copysign(1e-6, inside - outside)
        for _ in range(4):
            steps = np.linspace(inside, outside, 2049)
            last = np.argmin(passes(steps)) - 1
            inside, outside = steps[last], steps[last + 1]
        points = at(inside, inside + toward)[0]
        along = np.diff(points[domain.space])[:, 0]
        yield _End(points[:, :1], along / np.linalg.norm(along), value)


def junctions(system: System, field: Field, scales: Scales) -> Iterator[Singularity]:
    """In a plane: values that clash, a value that meets a flux along an edge, and a re-entrant corner."""
    domain = system.domain
    if len(domain.space) != 2 or domain.system not in (None, "cartesian"):
        return
    if (
        coefficient(system, scales, field, domain.whole, domain.space[0], 2)
        * coefficient(system, scales, field, domain.whole, domain.space[1], 2)
        <= 0
    ):
        return
    values, ends, size = dict(dirichlet_values(system, field)), list[_End](), float(domain.size[domain.space].max())
    for statement in system.statements:
        if statement.is_condition and any(probe.field == field.name for probe in probes(statement.residual)):
            for patch in statement.place:
                if domain.time is not None and domain.time not in patch.pinned:
                    patch = patch.narrowed(domain.time, domain.upper[domain.time], domain.upper[domain.time])
                if domain.dimension(patch) == 1 and domain.has_normal(patch):
                    ends += _ends(domain, patch, values.get(statement))
    x, y = (coordinate_symbols(domain)[axis] for axis in domain.space)
    for first, second in combinations(ends, 2):
        corner = first.point[domain.space, 0]
        if np.abs(corner - second.point[domain.space, 0]).max() > 1e-7 * size or first.along @ second.along > 0.999:
            continue
        outward = (first.point + second.point)[len(domain.names) :][domain.space, 0]
        inward = -outward / np.linalg.norm(outward)
        angle = 2 * math.acos(np.clip(first.along @ inward, -1, 1))
        corner, inward = np.round(corner / size, 8) * size, np.round(inward, 8)
        behind = dict(zip((x.name, y.name), (corner - np.linspace(1e-4, 1.5, 400)[:, None] * size * inward).T))
        if domain.contains(domain.points(behind)).any():  # the angle's branch cut would cross the domain
            continue
        dx, dy = (x - corner[0]) / size, (y - corner[1]) / size
        square = dx**2 + dy**2 + 1e-60
        theta = sympy.atan2(inward[0] * dy - inward[1] * dx, inward[0] * dx + inward[1] * dy + 1e-30)
        power = round(math.pi / angle / (1 if (first.value is None) == (second.value is None) else 2), 5)
        if first.value is not None and second.value is not None:
            gap = values_at([first.value], domain, first.point) - values_at([second.value], domain, second.point)
            if abs(gap.item()) > CLASH * scales.sizes[field.name]:
                yield Singularity((theta / (round(angle, 5) / 2),), square, f"the clash at {_point(corner)}")
            elif _leaks(system, field, first, second, scales.sizes[field.name] / size):
                # Moffatt's flow in a corner: the velocity is r times a function of the angle, and the pressure log r.
                features = (
                    dx * theta,
                    dy * theta,
                    dx * dy**2 / square,
                    dy * dx**2 / square,
                    sympy.log(square + 1e-8) / 8,
                )
                yield Singularity(features, square, f"the corner at {_point(corner)}", is_tapered=False)
        if power < 0.9:
            modes = (
                square ** (k * power / 2) * wave(k * power * theta)
                for k in (1, 2)
                for wave in (sympy.cos, sympy.sin)
                if k * power != 1
            )
            yield Singularity(tuple(modes), square, f"the corner at {_point(corner)}")


def _leaks(system: System, field: Field, first: _End, second: _End, slope: float) -> bool:
    """Whether two formulas that meet at a corner give the field a gradient that adds to a divergence there."""
    domain, names = system.domain, [coordinate_symbols(system.domain)[axis] for axis in system.domain.space]
    along = np.array([first.along, second.along])
    if first.value == second.value or abs(np.linalg.det(along)) < 1e-3 or field.arguments != domain.names:
        return False
    rates = [
        end.along @ values_at([derivative(end.value, name) for name in names], domain, end.point)
        for end in (first, second)
    ]
    for statement in system.statements:
        if (
            not statement.is_condition
            and is_linear(statement.residual)
            and all(sum(each.orders) == 1 for each in probes(statement.residual))
        ):
            factors = values_at(
                [sensitivity(statement.residual, field.probe.raised(axis)) for axis in domain.space],
                domain,
                first.point,
            )
            if abs((factors * np.linalg.solve(along, rates)).sum()) > 100 * CLASH * slope * np.abs(factors).max():
                return True
    return False
