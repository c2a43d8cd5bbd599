"""Turns a functional into its Euler-Lagrange equations and natural conditions, with multipliers for constraints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy
from sympy import Expr

from pinncli.compiler.system import System
from pinncli.errors import InputError, Location
from pinncli.geometry.domain import TIME, Domain, Patch, Place
from pinncli.problem.model import Energy, Field, Statement, coordinate_symbols, normal_symbols
from pinncli.problem.nodes import (
    Column,
    Delta,
    Probe,
    Total,
    derivative,
    probes,
    sensitivity,
    stated_derivative,
    unmarked,
)
from pinncli.problem.places import uncovered
from pinncli.problem.vectors import volume_element


def vary(system: System, energy: Sequence[Energy]) -> System:
    if not energy:
        return system
    domain, where = system.domain, energy[0].where
    density = sympy.Add(*(unmarked(term.density) for term in energy if not term.pinned))
    varied = {probe.field for probe in probes(density)}
    fields = dict(system.fields)
    for statement in system.statements:
        if (integrand := _constrained(statement, system)) is not None and varied & _names(integrand):
            arguments = () if statement.residual.has(Total) else domain.names
            multiplier = Field(f"multiplier of {statement.name}", arguments)
            fields[multiplier.name] = multiplier
            density += multiplier.probe * integrand
            varied |= _names(integrand)
    system = replace(system, fields=fields)
    loads = [term for term in energy if term.pinned]
    derived = []
    for field in (field for name, field in fields.items() if name in varied and field.arguments):
        slopes = {probe.orders: sensitivity(density, probe) for probe in probes(density) if probe.field == field.name}
        inner = _adjoint(field, slopes) + sympy.Add(*_inner_loads(loads, field, domain))
        derived.append(
            Statement(inner / volume_element(domain), (domain.whole,), f"variation of {field.name}", where, False)
        )
        derived += _natural_conditions(system, field, slopes, loads, where)
    return replace(system, statements=(*derived, *system.statements))


def _names(expression: Expr) -> set[str]:
    return {probe.field for probe in probes(expression)}


def _constrained(statement: Statement, system: System) -> Expr | None:
    """The integrand that a constraint adds to the functional, if the statement is one."""
    domain, residual = system.domain, unmarked(statement.residual)
    if not residual.has(Total):
        is_inner = not statement.is_condition and statement.place == (domain.whole,)
        return residual * volume_element(domain) if is_inner else None
    # The sum's nodes are undone: the first field's point is taken for the coordinates.
    integrand = sympy.S.Zero
    for total in (total for total in residual.atoms(Total) if total.has(Probe)):
        stand_in, body = sympy.Dummy(real=True), total.args[0]
        factor, first = derivative(residual.xreplace({total: stand_in}), stand_in), probes(body)[0]
        nodes, size = {}, sympy.S.One
        for name, at in zip(system.fields[first.field].symbols, first.point):
            for column in at.atoms(Column):
                slope = derivative(at, column)
                nodes[column], size = (name - at.xreplace({column: sympy.S.Zero})) / slope, size * slope
        body = body.xreplace(
            {probe: Probe.of(probe.field, system.fields[probe.field].symbols, probe.orders) for probe in probes(body)}
        )
        body = body.xreplace(nodes)
        if not factor.is_number or not size.is_number or body.has(Total) or len(body.atoms(Column)) != 1:
            raise statement.error(
                "this constraint is too involved for `minimize`", "Write it as integral(expr) = value."
            )
        integrand += factor * body.xreplace(dict.fromkeys(body.atoms(Column), 1 / size))
    return integrand


def _adjoint(field: Field, slopes: dict[tuple[int, ...], Expr]) -> Expr:
    """The sum of (-d/dx)^orders of each slope: what is left on a variation after integrating by parts."""
    total = sympy.S.Zero
    for orders, slope in slopes.items():
        for name, order in zip(field.symbols, orders):
            for _ in range(order):
                slope = -stated_derivative(slope, name)
        total += slope
    return total


def _inner_loads(loads: Sequence[Energy], field: Field, domain: Domain) -> Iterator[Expr]:
    for load in loads:
        ((axis, value),) = load.pinned.items()
        if value not in (domain.lower[axis], domain.upper[axis]) and field.name in _names(load.density):
            if any(any(probe.orders) for probe in probes(load.density)):
                raise InputError(
                    "`minimize` reads a derivative inside the domain", "Use the field's value.", load.where
                )
            yield sensitivity(load.density, field.probe) * Delta(coordinate_symbols(domain)[axis] - value)


def _natural_conditions(
    system: System, field: Field, slopes: dict[tuple[int, ...], Expr], loads: Sequence[Energy], where: Location
) -> Iterator[Statement]:
    """For each normal derivative that no condition fixes, the boundary term that multiplies its variation."""
    domain, top = system.domain, max(map(sum, slopes))
    axes = [domain.names.index(name) for name in field.arguments]
    for order in range(top):
        fixed: Place = ()
        for each in system.statements:
            own = [sum(probe.orders) for probe in probes(each.residual) if probe.field == field.name]
            # A condition on a derivative as high as the functional's is a natural one that the user has written out.
            if each.is_condition and own and order in (max(own), 2 * top - 1 - max(own)):
                fixed += each.place
        for patch in (*uncovered(domain, fixed), *_free_instants(system, field, slopes, fixed)):
            flux = _boundary_term(domain, field, axes, slopes, order, patch, where)
            for load in loads:
                ((axis, value),) = load.pinned.items()
                if axis in patch.pinned and patch.lower[axis] == value and axis in axes:
                    probe = Probe.of(field.name, field.symbols, [order * (each == axis) for each in axes])
                    flux += (
                        sensitivity(load.density, probe)
                        * (_sense(domain, patch) if axis == domain.time else normal_symbols(domain)[axis]) ** order
                    )
            if flux.has(Probe):
                name = f"natural condition {order + 1} on {field.name}"
                yield Statement(unmarked(flux), (patch,), name, where, True)


def _free_instants(system: System, field: Field, slopes: dict[tuple[int, ...], Expr], fixed: Place) -> Place:
    """The ends of time that no condition fixes, unless initial values already give all that the action needs."""
    domain, time = system.domain, system.domain.time
    if time is None or TIME not in field.arguments:
        return ()
    stated = (patch for each in system.statements if field.name in _names(each.residual) for patch in each.place)
    if sum(time in patch.pinned for patch in stated) >= 2 * max(
        orders[field.arguments.index(TIME)] for orders in slopes
    ):
        return ()
    ends = (domain.whole.narrowed(time, end, end) for end in (domain.lower[time], domain.upper[time]))
    return tuple(end for end in ends if end not in fixed)


def _sense(domain: Domain, patch: Patch) -> Expr:
    """The outward normal along time."""
    time = domain.time
    assert time is not None
    return sympy.Integer(int(patch.lower[time] == domain.upper[time]) - int(patch.upper[time] == domain.lower[time]))


def _boundary_term(
    domain: Domain,
    field: Field,
    axes: list[int],
    slopes: dict[tuple[int, ...], Expr],
    order: int,
    patch: Patch,
    where: Location,
) -> Expr:
    normal = [normal_symbols(domain)[axis] if axis != domain.time else _sense(domain, patch) for axis in axes]
    if order == max(map(sum, slopes)) - 1:
        highest = ((orders, slope) for orders, slope in slopes.items() if sum(orders) == order + 1)
        return sympy.Add(*(slope * sympy.Mul(*map(pow, normal, orders)) for orders, slope in highest))
    flat = [axes.index(axis) for axis in patch.pinned if axis in axes]
    if not flat:
        message = f"`{field.name}` is free on an edge of a shape, in a functional of its second derivatives"
        raise InputError(message, "State that edge's conditions.", where)
    at = flat[0]
    lowered = {
        (*each[:at], each[at] - order - 1, *each[at + 1 :]): slope for each, slope in slopes.items() if each[at] > order
    }
    return normal[at] ** (order + 1) * _adjoint(field, lowered)
