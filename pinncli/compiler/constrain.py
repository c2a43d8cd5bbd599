"""Hard constraints: fields in forms that meet their conditions whatever the network does."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import sympy
from sympy import Expr

from pinncli.compiler.system import System
from pinncli.geometry.domain import Patch
from pinncli.problem.model import Field, Statement, coordinate_symbols, normal_symbols, values_at
from pinncli.problem.nodes import Lookup, Total, Where, is_linear, probes, sensitivity


def dirichlet_values(system: System, field: Field) -> Iterator[tuple[Statement, Expr]]:
    """The conditions that give the field a value, with that value."""
    for statement in system.statements:
        residual = statement.residual
        if statement.is_condition and probes(residual) == [field.probe] and is_linear(residual):
            yield statement, -residual.xreplace({field.probe: sympy.S.Zero}) / sensitivity(residual, field.probe)


def derived_forms(system: System) -> dict[str, Expr]:
    """For each field, a blend of its values on whole faces of the box (Gordon and Hall, 1973), plus a network times
    the distances to those faces. A field whose values clash at a corner, or have a kink, is left as it is."""
    domain, names, forms = system.domain, coordinate_symbols(system.domain), {}
    for field in system.fields.values():
        faces: dict[int, dict[float, Expr]] = {}
        values = list(dirichlet_values(system, field))
        for statement, value in values:
            for patch in statement.place:
                axis, at = (patch.pinned or [0])[0], patch.lower[(patch.pinned or [0])[0]]
                is_smooth = not value.has(Where, Lookup, Total, *normal_symbols(domain))
                if is_smooth and _is_whole_face(patch, domain.whole) and axis not in domain.periodic:
                    faces.setdefault(axis, {})[at] = value.xreplace({names[axis]: sympy.Float(at)})
        blend, distance = sympy.S.Zero, sympy.S.One
        for axis, given in faces.items():
            name, half = names[axis], float(domain.size[axis] / 2)
            blend += sympy.Add(
                *(
                    sympy.Mul(*((name - other) / (at - other) for other in given if other != at))
                    * (value - blend.xreplace({name: sympy.Float(at)}))
                    for at, value in given.items()
                )
            )
            distance *= sympy.Mul(*((name - at) / half for at in given))
        if faces and not any(blend.has(names[axis]) and not _wraps(blend, system, axis) for axis in domain.periodic):
            form = blend + distance * field.probe
            on_faces = [
                replace(each, place=tuple(p for p in each.place if _is_whole_face(p, domain.whole)))
                for each, _ in values
            ]
            if all(
                _is_met(each, system)
                for each in replace(system, statements=tuple(each for each in on_faces if each.place))
                .rewritten({field.name: form})
                .statements
            ):
                forms[field.name] = form
    return forms


def _is_whole_face(patch: Patch, whole: Patch) -> bool:
    return len(patch.pinned) == 1 and patch == whole.narrowed(
        patch.pinned[0], patch.lower[patch.pinned[0]], patch.upper[patch.pinned[0]]
    )


def _wraps(value: Expr, system: System, axis: int) -> bool:
    domain = system.domain
    name, points = coordinate_symbols(domain)[axis], domain.draw(domain.whole, 50, np.random.default_rng(0))
    here, there = values_at([value, value.xreplace({name: name + float(domain.size[axis])})], domain, points)
    return bool(np.abs(here - there).max() <= 1e-12 * np.abs(here).max())


def _is_met(statement: Statement, system: System) -> bool:
    """Whether a statement holds whatever the networks give, to within rounding of its size off its place."""
    if not statement.is_condition:
        return False
    domain, random = system.domain, np.random.default_rng(0)
    found = probes(statement.residual)
    parts = [
        statement.residual.xreplace(dict.fromkeys(found, sympy.S.Zero)),
        *(sensitivity(statement.residual, each) for each in found),
    ]
    given = {probe: random.uniform(0.5, 1, 1) for probe in found}
    on, off = (
        np.abs(values_at(parts, domain, domain.scatter(place, 100, random), given))
        for place in (statement.place, (domain.whole,))
    )
    return bool((on.max(1) <= 1e-10 * np.nanmax(off, 1)).all())


def constrain(system: System, forms: dict[str, Expr]) -> System:
    """The system in those forms, less the parts of conditions that then hold of themselves."""
    if not forms:
        return system
    system, statements = system.rewritten(forms), []
    for statement in system.statements:
        place = tuple(patch for patch in statement.place if not _is_met(replace(statement, place=(patch,)), system))
        if place:
            statements.append(replace(statement, place=place))
    return replace(system, statements=tuple(statements))
