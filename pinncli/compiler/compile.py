"""The passes in order, from a Problem to what the solver trains on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from pinncli.compiler.ansatz import Ansatz, wire
from pinncli.compiler.gauge import Gauge, fix_gauges
from pinncli.compiler.scales import Scales, measure_scales
from pinncli.compiler.system import System
from pinncli.compiler.terms import Term
from pinncli.geometry.domain import Domain, Place
from pinncli.problem.model import Problem, Statement
from pinncli.problem.nodes import is_linear


@dataclass(frozen=True, eq=False)
class Constraint:
    """The statements that share a place, each scaled so that a field wrong by its own size leaves a residual near 1."""

    statements: tuple[Statement, ...]
    place: Place
    term: Term


@dataclass(frozen=True, eq=False)
class Compiled:
    domain: Domain
    ansatz: Ansatz
    constraints: tuple[Constraint, ...]
    fields: Term  # the user's fields, in the order of the ansatz's forms
    scales: Scales
    gauges: dict[str, Gauge]
    is_linear: bool


def compile_problem(problem: Problem, known_sizes: Mapping[str, float] | None = None) -> Compiled:
    system, gauges = fix_gauges(System.of(problem))
    scales = measure_scales(system, known_sizes)
    system = system.rewritten(
        {name: scales.levels[name] + scales.sizes[name] * field.probe for name, field in system.fields.items()}
    )
    ansatz = Ansatz(wire(system), system.outputs)
    by_place: dict[Place, list[tuple[Statement, float]]] = {}
    for statement, size in zip(system.statements, scales.residuals):
        by_place.setdefault(statement.place, []).append((statement, size))
    constraints = tuple(
        Constraint(
            tuple(statement for statement, _ in members),
            place,
            Term([statement.residual / size for statement, size in members], ansatz.wirings, system.domain),
        )
        for place, members in by_place.items()
    )
    fields = Term(list(ansatz.forms.values()), ansatz.wirings, system.domain)
    linear = all(is_linear(statement.residual) for statement in system.statements)
    return Compiled(system.domain, ansatz, constraints, fields, scales, gauges, linear)
