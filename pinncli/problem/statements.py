"""The entries under `equations` and `conditions`, as scalar statements on places."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import sympy
from sympy import Expr

from pinncli.geometry.domain import Domain, Place
from pinncli.problem.document import Node
from pinncli.problem.model import Field, Statement, coordinate_symbols, normal_symbols, values_at
from pinncli.problem.nodes import Probe, probes
from pinncli.problem.places import PlaceReader, uncovered
from pinncli.problem.scope import Scope
from pinncli.problem.syntax import parse
from pinncli.problem.vectors import components


@dataclass(frozen=True)
class _Entry:
    place: Node | None
    text: Node
    is_condition: bool

    def needs_rest(self) -> bool:
        return self.place is not None and "rest" in parse(self.place.text(), self.place.where).names()


def _entries(node: Node, is_condition: bool, place: Node | None = None) -> list[_Entry]:
    if isinstance(node.value, list):
        return [entry for item in node.value for entry in _entries(item, is_condition, place)]
    if isinstance(node.value, str):
        return [_Entry(place, node, is_condition)] if node.value or place else []
    if place is not None:
        raise node.error(f"`{place.text()}` holds `key: value` entries", "Write equations with `=`, as in `u = 0`.")
    places = ((Node(key, item.where), item) for key, item in node.value.items())
    return [entry for at, item in places for entry in _entries(item, is_condition, at)]


class StatementReader:
    def __init__(self, scope: Scope, places: PlaceReader, fields: dict[str, Field]) -> None:
        self.scope, self.places, self.fields = scope, places, fields
        self.domain: Domain = places.domain

    def read(self, sections: dict[str, Node]) -> tuple[list[Statement], Place]:
        """The statements, and the edges that are declared `free`."""
        entries = [
            entry
            for key in ("equations", "conditions")
            if key in sections
            for entry in _entries(sections[key], key == "conditions")
        ]
        statements: list[Statement] = []
        free: Place = ()
        for is_rest in (False, True):
            if is_rest and any(entry.needs_rest() for entry in entries):
                covered = [patch for each in statements if each.is_condition for patch in each.place]
                self.places.named["rest"] = uncovered(self.domain, (*covered, *free))
            for entry in (entry for entry in entries if entry.needs_rest() == is_rest):
                place = self.places.read(entry.place) if entry.place else (self.domain.whole,)
                if entry.place and entry.text.value == "free" and "free" not in self.scope.names:
                    free += place
                else:
                    statements += self._statements(entry, place)
        return _numbered(statements), free

    def _statements(self, entry: _Entry, place: Place) -> list[Statement]:
        residuals = [part for part in components(self.scope.residual(entry.text)) if part != 0]
        if not residuals or not all(residual.has(Probe) for residual in residuals):
            raise entry.text.error(
                f"`{entry.text.text()}` says nothing about a field", "State it in terms of the fields."
            )
        kind = "condition" if entry.is_condition else "equation"
        name = entry.place.text() if entry.place else kind
        statements = [Statement(residual, place, name, entry.text.where, entry.is_condition) for residual in residuals]
        return [self._checked(self._settled(statement)) for statement in statements]

    def _settled(self, statement: Statement) -> Statement:
        """Confine a statement to the coordinates that are free in it, so that `u(x, 0) = f` is `t = 0: u = f`."""
        residual, place = statement.residual, statement.place
        for axis, name in enumerate(coordinate_symbols(self.domain)):
            if residual.has(name) or any(axis in patch.pinned for patch in place):
                continue
            readers = {
                probe: self.fields[probe.field].arguments.index(name.name)
                for probe in probes(residual)
                if name.name in self.fields[probe.field].arguments
            }
            values = {probe.point[position] for probe, position in readers.items()}
            if len(values) == 1 and (only := values.pop()).is_number:
                value = self.domain.snapped(axis, float(only))
                if not self.domain.lower[axis] <= value <= self.domain.upper[axis]:
                    continue
                residual = residual.xreplace({probe: _moved(probe, at, name) for probe, at in readers.items()})
            elif any(patch.tests for patch in place):
                continue
            else:
                value = float(self.domain.centre[axis])
            place = tuple(
                replace(each, lower=_set(each.lower, axis, value), upper=_set(each.upper, axis, value))
                for each in place
            )
        return replace(statement, residual=residual, place=place)

    def _checked(self, statement: Statement) -> Statement:
        if statement.residual.has(*normal_symbols(self.domain)) and not all(
            map(self.domain.has_normal, statement.place)
        ):
            raise statement.error(
                "a normal is used off the boundary, or at a corner", "Name the derivative, as in u_x."
            )
        points = self.domain.scatter(statement.place, 200, np.random.default_rng(0))
        for probe in probes(statement.residual):
            for name, at in zip(self.fields[probe.field].arguments, probe.point):
                if at.has(Probe):
                    raise statement.error(
                        "a field is read at a point that depends on a field", "Use coordinates there."
                    )
                axis = self.domain.names.index(name)
                values = values_at([at], self.domain, points)[0]
                low, high = self.domain.snapped(axis, values.min()), self.domain.snapped(axis, values.max())
                if (
                    axis not in self.domain.periodic
                    and not self.domain.lower[axis] <= low <= high <= self.domain.upper[axis]
                ):
                    remedy = f"Keep {name} from {self.domain.lower[axis]:g} to {self.domain.upper[axis]:g}."
                    raise statement.error(f"`{probe.field}` is read outside the domain, at {name} = {at}", remedy)
        return statement


def _set(values: tuple[float, ...], axis: int, value: float) -> tuple[float, ...]:
    return (*values[:axis], value, *values[axis + 1 :])


def _moved(probe: Probe, position: int, to: Expr) -> Probe:
    return Probe.of(
        probe.field,
        [*probe.point[:position], sympy.sympify(to, strict=True), *probe.point[position + 1 :]],
        probe.orders,
    )


def _numbered(statements: list[Statement]) -> list[Statement]:
    totals, seen = Counter(statement.name for statement in statements), Counter[str]()
    numbered = []
    for statement in statements:
        seen[statement.name] += 1
        suffix = f" ({seen[statement.name]})" if totals[statement.name] > 1 else ""
        numbered.append(replace(statement, name=statement.name + suffix))
    return numbered
