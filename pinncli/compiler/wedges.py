"""The singular modes r^power * f(theta) of a coupled second-order system, such as elasticity, in a corner.

The powers are the eigenvalues of the equations' and the conditions' leading parts on a wedge (Kondratiev, 1967),
which are found here by Chebyshev collocation in the angle.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
import sympy
from sympy import Expr

from pinncli.compiler.singular import Singularity
from pinncli.compiler.system import System
from pinncli.compiler.vertices import Vertex
from pinncli.problem.model import Statement, values_at
from pinncli.problem.nodes import Probe, is_linear, probes, sensitivity

NODES = 22
MAX_POWER = 2  # a smoother mode is within a network's reach


def is_coupled(system: System) -> bool:
    """Whether it is a steady linear system in which each equation holds second derivatives of several fields."""
    equations = [each.residual for each in system.statements if not each.is_condition]
    if system.domain.time is not None or len(equations) != len(system.fields):
        return False
    is_local = all(
        probe.point == system.fields[probe.field].probe.point and len(probe.point) == 2 for probe in probes(*equations)
    )
    curved = ({probe.field for probe in probes(each) if sum(probe.orders) == 2} for each in equations)
    is_second = all(sum(probe.orders) <= 2 for probe in probes(*equations))
    return is_local and is_second and all(len(fields) > 1 for fields in curved) and all(map(is_linear, equations))


def wedges(system: System, vertices: Sequence[Vertex]) -> Iterator[Singularity]:
    """For each corner at which the derivatives are infinite."""
    for vertex in vertices if is_coupled(system) else ():
        statements = [each for end in vertex.ends for each in end.statements]
        if all(len(end.statements) == len(system.fields) for end in vertex.ends) and all(
            is_linear(each.residual) for each in statements
        ):
            modes = list(_modes(system, vertex))
            if modes and min(power.real for power, _ in modes) < 1:
                features = [
                    feature
                    for power, shapes in modes
                    for shape in shapes
                    for feature in _features(vertex, power, shape)
                ]
                yield Singularity(tuple(features), vertex.square, f"the corner at {vertex.label}")


def _modes(system: System, vertex: Vertex) -> Iterator[tuple[complex, np.ndarray]]:
    """Each power, with each field's function of the angle as coefficients of a polynomial over [-1, 1]."""
    from scipy.linalg import eig

    names, polynomials = list(system.fields), np.polynomial.chebyshev
    nodes = -np.cos(np.pi * np.arange(NODES) / (NODES - 1))
    to_series = np.linalg.inv(polynomials.chebvander(nodes, NODES - 1))
    turn = polynomials.chebvander(nodes, NODES - 2) @ polynomials.chebder(to_series) * 2 / vertex.angle
    angles = np.arctan2(vertex.inward[1], vertex.inward[0]) + nodes * vertex.angle / 2
    cosine, sine = np.cos(angles)[:, None], np.sin(angles)[:, None]

    def leading(statement: Statement, point: np.ndarray, power: float) -> np.ndarray:
        """The statement's highest derivatives, as a matrix on the fields' values along the arc."""
        found = probes(statement.residual)
        top: list[Probe] = [probe for probe in found if sum(probe.orders) == max(sum(each.orders) for each in found)]
        factors = values_at([sensitivity(statement.residual, probe) for probe in top], system.domain, point)[:, 0]
        blocks = np.zeros((NODES, len(names), NODES))
        for probe, factor in zip(top, factors / np.abs(factors).max()):
            directions = [(cosine, -sine)] * probe.orders[0] + [(sine, cosine)] * probe.orders[1]
            steps = [
                radial * (power - done) * np.eye(NODES) + around * turn
                for done, (radial, around) in enumerate(directions)
            ]
            blocks[:, names.index(probe.field)] += factor * reduce(np.matmul, reversed(steps), np.eye(NODES))
        return blocks.reshape(NODES, -1)

    def pencil(power: float) -> np.ndarray:
        inner = [
            leading(each, vertex.ends[0].point, power)[1:-1] for each in system.statements if not each.is_condition
        ]
        sides = [
            leading(each, end.point, power)[[row]] for row, end in zip((0, -1), vertex.ends) for each in end.statements
        ]
        return np.vstack([*inner, *sides])

    constant, plus, minus = pencil(0), pencil(1), pencil(-1)
    if not np.isfinite(constant).all():
        return
    zero, one = np.zeros_like(constant), np.eye(len(constant))
    powers, vectors = eig(
        np.block([[zero, one], [-constant, (minus - plus) / 2]]),
        np.block([[one, zero], [zero, (plus + minus) / 2 - constant]]),
    )
    for index in np.argsort(powers.real):
        power = complex(powers[index])
        if 0.05 < power.real < MAX_POWER and power.imag > -1e-9 and abs(power - round(power.real)) > 1e-3:
            values = vectors[: len(constant), index]
            series = (values / values[np.abs(values).argmax()]).reshape(len(names), NODES) @ to_series.T
            yield (
                power,
                np.array(
                    [
                        np.pad(each := polynomials.cheb2poly(polynomials.chebtrim(row, 1e-9)), (0, NODES - len(each)))
                        for row in series
                    ]
                ),
            )


def _features(vertex: Vertex, power: complex, shape: np.ndarray) -> list[Expr]:
    unit, size = 2 * vertex.theta / vertex.angle, vertex.square ** round(power.real / 2, 10)
    real, imaginary = (
        sympy.Add(*(round(float(each), 10) * unit**order for order, each in enumerate(part)))
        for part in (shape.real, shape.imag)
    )
    if abs(power.imag) < 1e-9:
        return [size * real]
    cosine, sine = (wave(round(power.imag / 2, 10) * sympy.log(vertex.square)) for wave in (sympy.cos, sympy.sin))
    return [size * (cosine * real - sine * imaginary), size * (sine * real + cosine * imaginary)]
