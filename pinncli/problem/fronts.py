"""Places that move with a field, such as `x < s`."""

from __future__ import annotations

from collections.abc import Iterable

import sympy

from pinncli.errors import Misuse
from pinncli.geometry.domain import Domain
from pinncli.problem.model import Front, coordinate_symbols
from pinncli.problem.nodes import Probe, derivative
from pinncli.problem.scope import Scope
from pinncli.problem.syntax import Tree


def take_fronts(tree: Tree, scope: Scope, domain: Domain) -> tuple[Tree | None, tuple[Front, ...]]:
    """What is left of a place when its comparisons with fields are taken out, and those."""
    fixed, fronts = [], []
    for part in _links(tree.parts if tree.kind == "and" else [tree]):
        level = scope.real(part.parts[0], {}) - scope.real(part.parts[1], {}) if part.kind == "compare" else None
        if level is None or not level.has(Probe):
            fixed.append(part)
            continue
        bare = level.xreplace({probe: sympy.Dummy() for probe in level.atoms(Probe)})
        slopes = {
            axis: derivative(level, name) for axis, name in enumerate(coordinate_symbols(domain)) if bare.has(name)
        }
        axis = next((axis for axis, slope in slopes.items() if slope.is_number and axis != domain.time), None)
        if axis is None:
            raise Misuse(
                "this place does not compare a space coordinate with a field", "Write it as `x < s`, with s(t) a field."
            )
        side = 0 if part.signs[0] == "=" else 1 if (">" in part.signs[0]) == bool(slopes[axis] > 0) else -1
        position = -level.xreplace({coordinate_symbols(domain)[axis]: sympy.S.Zero}) / slopes[axis]
        fronts.append(Front(axis, side, position))
    return (Tree("and", parts=tuple(fixed)) if fixed else None, tuple(fronts)) if fronts else (tree, ())


def _links(parts: Iterable[Tree]) -> Iterable[Tree]:
    for part in parts:
        if part.kind == "compare":
            yield from (
                Tree("compare", parts=part.parts[at : at + 2], signs=(sign,)) for at, sign in enumerate(part.signs)
            )
        else:
            yield part
