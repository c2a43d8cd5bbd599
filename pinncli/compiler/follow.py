"""Makes the points of a statement on a moving place follow it, by mapping a fixed range onto the moving one."""

from __future__ import annotations

from dataclasses import replace

import sympy

from pinncli.compiler.system import System
from pinncli.geometry.domain import Domain
from pinncli.problem.model import Statement, coordinate_symbols


def follow_fronts(system: System) -> System:
    return replace(system, statements=tuple(_followed(statement, system.domain) for statement in system.statements))


def _followed(statement: Statement, domain: Domain) -> Statement:
    residual, patch = statement.residual, statement.place[0]
    for axis in {front.axis for front in statement.fronts}:
        name, low, high = coordinate_symbols(domain)[axis], patch.lower[axis], patch.upper[axis]
        ends = {front.side: front.position for front in statement.fronts if front.axis == axis}
        start, end = ends.get(1, sympy.Float(low)), ends.get(-1, sympy.Float(high))
        residual = residual.xreplace(
            {name: ends[0] if 0 in ends else start + (end - start) * (name - low) / (high - low)}
        )
    return replace(statement, residual=residual, fronts=())
