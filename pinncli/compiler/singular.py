"""Finds where a solution must be singular, and gives the networks those singular functions as inputs.

An equation's residual is tapered toward such a point, where the least error would otherwise be infinite.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import sympy
from sympy import Expr

from pinncli.compiler.constrain import dirichlet_values
from pinncli.compiler.scales import Scales, coefficient
from pinncli.compiler.system import System
from pinncli.geometry.domain import Domain, Patch
from pinncli.problem.model import Field, Statement, coordinate_symbols, values_at
from pinncli.problem.nodes import Exp, Where, derivative, ordered, probes

MAX_POINTS = 12
CLASH = 1e-6  # of a field's size
TAPER = 0.1  # the share of the domain over which a residual is tapered


@dataclass(frozen=True)
class Singularity:
    features: tuple[Expr, ...]
    distance: Expr | None  # squared, as a share of the domain's size
    note: str


def find_singularities(system: System, scales: Scales) -> list[Singularity]:
    found = [*_holes(system.domain)]
    for field in system.fields.values():
        found += _starts(system, field, scales)
        found += _junctions(system, field, scales)
    unique = list({each.features: each for each in found}.values())
    return unique if len(unique) <= MAX_POINTS else []


def tapered(system: System, singularities: list[Singularity]) -> System:
    factor = sympy.Mul(*(sympy.sqrt(each / (each + TAPER**2)) for each in {s.distance: 0 for s in singularities} if each is not None))

    def taper(statement: Statement) -> Statement:
        is_inner = all(system.domain.dimension(patch) == len(system.domain.names) for patch in statement.place)
        return replace(statement, residual=factor * statement.residual) if is_inner else statement

    return replace(system, statements=tuple(map(taper, system.statements)))


def _holes(domain: Domain) -> Iterator[Singularity]:
    """A function that is smooth around a hole is a Laurent series about it, which waves approach only slowly."""
    for axes, centre, radius in domain.holes():
        offsets = [(coordinate_symbols(domain)[axis] - float(at)) / float(radius) for axis, at in zip(axes, centre)]
        square = sympy.Add(*(offset**2 for offset in offsets))
        source = sympy.log(square) / 4 if len(offsets) == 2 else square**-0.5
        yield Singularity((source, *(offset / square for offset in offsets)), None, f"the hole at {_point(centre)}")


def _point(values: np.ndarray) -> str:
    return f"({', '.join(f'{value:g}' for value in np.round(values, 14) + 0)})"


def _starts(system: System, field: Field, scales: Scales) -> Iterator[Singularity]:
    """Diffusion from a jump or a kink in the initial value, or from its clash with a value on a face."""
    domain, names = system.domain, coordinate_symbols(system.domain)
    time, values = domain.time, list(dirichlet_values(system, field))
    for statement, value in values:
        patch = statement.place[0]
        if time is None or patch.pinned != [time]:
            continue
        start, span = patch.lower[time], float(domain.size[time])
        elapsed = (names[time] - start) / span * (1 if start < domain.upper[time] else -1)
        spots = {}
        for level in ordered({switch.args[0] for switch in value.atoms(Where)}):
            for axis in domain.space:
                if level.free_symbols == {names[axis]} and (slope := derivative(level, names[axis])).is_number:
                    spots[axis, float(-level.xreplace({names[axis]: sympy.S.Zero}) / slope)] = "the kink or jump"
        for other, given in values:
            for face in other.place:
                points = domain.draw(face.narrowed(time, start, start), 50, np.random.default_rng(0))
                gap = np.abs(values_at([value - given], domain, points))
                if time not in face.pinned and len(face.pinned) == 1 and (gap > CLASH * scales.sizes[field.name]).any():
                    spots[face.pinned[0], face.lower[face.pinned[0]]] = "the clash"
        for (axis, at), kind in spots.items():
            spot = patch.narrowed(axis, at, at)
            rate = coefficient(system, scales, field, spot, time, 1)
            spread = abs(coefficient(system, scales, field, spot, axis, 2) / rate) * span if rate else 0
            if 0 < spread < math.inf and not coefficient(system, scales, field, spot, time, 2):
                square = (names[axis] - at) ** 2 / (4 * spread)
                similarity = (names[axis] - at) / sympy.sqrt(4 * spread * (elapsed + 1e-30))
                step, bump = sympy.erf(similarity), sympy.sqrt(elapsed + 1e-30) * Exp(-(similarity**2))
                # Over a long time the layer spreads past the domain, and only its start is singular.
                reach = min(1, float(domain.size[axis]) ** 2 / (4 * spread))
                note = f"{kind} at {names[axis]} = {at:g}, {names[time]} = {start:g}"
                yield Singularity((step, bump), (square + elapsed) / reach, note)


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


def _junctions(system: System, field: Field, scales: Scales) -> Iterator[Singularity]:
    """In a plane: values that clash, a value that meets a flux along an edge, and a re-entrant corner."""
    domain = system.domain
    if len(domain.space) != 2 or domain.system not in (None, "cartesian"):
        return
    if coefficient(system, scales, field, domain.whole, domain.space[0], 2) * coefficient(system, scales, field, domain.whole, domain.space[1], 2) <= 0:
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
        if power < 0.9:
            modes = (square ** (k * power / 2) * wave(k * power * theta) for k in (1, 2) for wave in (sympy.cos, sympy.sin) if k * power != 1)
            yield Singularity(tuple(modes), square, f"the corner at {_point(corner)}")
