"""An initial-value problem in one coordinate as a chain of short ones, and their solutions as one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import sympy
from sympy import Expr

from pinncli.compiler.ansatz import Ansatz
from pinncli.geometry.domain import Domain
from pinncli.problem.model import Problem, Statement, coordinate_symbols, values_at
from pinncli.problem.nodes import Delta, Lookup, Probe, Total, Where, probes
from pinncli.problem.tables import unheld


@dataclass(frozen=True)
class Chain:
    problem: Problem
    origin: float  # where all the conditions stand
    carried: tuple[Probe, ...]  # what one window hands the next
    knots: tuple[float, ...]  # of tables, where the solution is not smooth

    @classmethod
    def of(cls, problem: Problem) -> Chain | None:
        domain, equations = problem.domain, problem.equations
        if len(domain.names) > 1 or domain.periodic or problem.unknowns or not problem.is_countable:
            return None
        origins = {patch.lower + patch.upper for each in problem.conditions for patch in each.place}
        found, (name,) = probes(*(each.residual for each in problem.statements)), coordinate_symbols(domain)
        is_local = all(probe.point == (name,) for probe in found) and not any(
            each.residual.has(Total) for each in equations
        )
        if (
            len(origins) != 1
            or len(set(*origins)) != 1
            or not is_local
            or any(each.place != (domain.whole,) for each in equations)
        ):
            return None
        orders = dict.fromkeys(problem.fields, 0)
        for probe in probes(*(each.residual for each in equations)):
            orders[probe.field] = max(orders[probe.field], probe.orders[0])
        carried = [Probe.of(field, [name], [order]) for field, top in orders.items() for order in range(top)]
        lookups = (
            lookup for each in equations for lookup in each.residual.atoms(Lookup) if lookup.args[0].value.degree == 1
        )
        knots = {
            float(at) for lookup in lookups if unheld(lookup.args[2]) == name for at in lookup.args[0].value.axes[0]
        }
        if len(problem.conditions) != len(carried):  # the rest is regularity at a singular end
            return None
        return cls(problem, origins.pop()[0], tuple(carried), tuple(sorted(knots)))

    def window(self, start: float, end: float, values: Sequence[float] | None) -> Problem:
        """The problem from `start` to `end`, which begins from `values` or, with none, from its own conditions."""
        domain = Domain(self.problem.domain.names, (min(start, end),), (max(start, end),))
        instant, ends = (
            (domain.whole.narrowed(0, start, start),),
            domain.points({domain.names[0]: np.array([start, end])}),
        )
        statements = []
        for each in self.problem.equations:
            outside = (delta for delta in each.residual.atoms(Delta) if values_at(delta.args, domain, ends).prod() > 0)
            statements.append(
                replace(
                    each, residual=each.residual.xreplace(dict.fromkeys(outside, sympy.S.Zero)), place=(domain.whole,)
                )
            )
        first = self.problem.conditions[0]
        if values is None:
            statements += [replace(each, place=instant) for each in self.problem.conditions]
        else:
            statements += [
                Statement(probe - value, instant, first.name, first.where, True)
                for probe, value in zip(self.carried, values)
            ]
        return replace(self.problem, domain=domain, statements=tuple(statements))


def joined_ansatz(domain: Domain, windows: Sequence[tuple[float, Ansatz]]) -> Ansatz:
    """One ansatz from those of windows, which come in order, each with its lower end."""
    (name,), wirings, pieces = coordinate_symbols(domain), [], []
    for index, (_, ansatz) in enumerate(windows):
        wirings += [
            replace(each, outputs=tuple(f"{output}#{index}" for output in each.outputs)) for each in ansatz.wirings
        ]
        renamed = {
            each: Probe.of(f"{each.field}#{index}", each.point, each.orders) for each in probes(*ansatz.forms.values())
        }
        pieces.append({field: form.xreplace(renamed) for field, form in ansatz.forms.items()})

    def chosen(field: str, low: int, high: int) -> Expr:
        middle = (low + high) // 2
        if middle == low:
            return pieces[low][field]
        return Where(name - windows[middle][0], chosen(field, middle, high), chosen(field, low, middle))

    return Ansatz(tuple(wirings), {field: chosen(field, 0, len(windows)) for field in pieces[0]})
