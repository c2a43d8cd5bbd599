"""Hard constraints: fields in forms that meet their conditions whatever the network does."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import sympy
from sympy import Expr

from pinncli.compiler.system import System
from pinncli.geometry.domain import Domain, Patch
from pinncli.problem.model import Field, Statement, coordinate_symbols, normal_symbols, values_at
from pinncli.problem.nodes import Lookup, Total, Where, derivative, is_linear, probes, sensitivity

STEEP = 8  # the largest curvature of a gentle form, over its mean


def dirichlet_values(system: System, field: Field) -> Iterator[tuple[Statement, Expr]]:
    """The conditions that give the field a value, with that value."""
    for statement in system.statements:
        residual = statement.residual
        if statement.is_condition and probes(residual) == [field.probe] and is_linear(residual):
            yield statement, -residual.xreplace({field.probe: sympy.S.Zero}) / sensitivity(residual, field.probe)


def is_gentle(form: Expr, system: System) -> bool:
    """Whether a form is free of steep parts. A blend carries them through the domain, for the network to cancel."""
    domain = system.domain
    blend = form.xreplace(dict.fromkeys(probes(form), sympy.S.Zero))
    slopes = [derivative(blend, name) for name in coordinate_symbols(domain)]
    bends = [derivative(slope, name) for slope, name in zip(slopes, coordinate_symbols(domain))]
    points = domain.scatter((domain.whole, *domain.boundary()), 1000, np.random.default_rng(0))
    points = np.hstack([points, domain.points(dict(zip(domain.names, np.transpose([domain.lower, domain.upper]))))])
    sizes = np.abs(values_at(bends, domain, points))
    return bool((sizes.max(1) <= STEEP * sizes.mean(1)).all())


def derived_forms(system: System) -> dict[str, Expr]:
    """For each field, a blend of its values on whole faces of the box, plus a network times the distances to them.

    A field whose values clash at a corner, or do not wrap round smoothly, is left as it is.
    """
    forms = {}
    for field in system.fields.values():
        faces: dict[int, dict[float, Expr]] = {}
        stated = []
        for statement, value in dirichlet_values(system, field):
            for patch in statement.place:
                is_smooth = not value.has(Where, Lookup, Total, *normal_symbols(system.domain))
                if is_smooth and _is_whole_face(patch, system.domain.whole):
                    faces.setdefault(patch.pinned[0], {})[patch.lower[patch.pinned[0]]] = value
                    stated.append(replace(statement, place=(patch,)))
        if not faces or system.domain.periodic & faces.keys():
            continue
        form = _blended(faces, system.domain, field.probe)
        blend = form.xreplace({field.probe: sympy.S.Zero})
        rewritten = replace(system, statements=tuple(stated)).rewritten({field.name: form}).statements
        if all(_wraps(blend, system, axis) for axis in system.domain.periodic) and all(
            _is_met(each, system) for each in rewritten
        ):
            forms[field.name] = form
    return forms


def _blended(faces: dict[int, dict[float, Expr]], domain: Domain, output: Expr) -> Expr:
    """The transfinite interpolation of Gordon and Hall (1973): each axis in turn takes up what the others left."""
    names, points = coordinate_symbols(domain), domain.draw(domain.whole, 50, np.random.default_rng(0))
    on_faces = {
        (axis, at): value.xreplace({names[axis]: sympy.Float(at)})
        for axis, given in faces.items()
        for at, value in given.items()
    }
    blend, rounding = sympy.S.Zero, 1e-13 * np.abs(values_at(list(on_faces.values()), domain, points)).max()
    for axis, given in faces.items():
        name, left = names[axis], blend
        for at in given:
            gap = on_faces[axis, at] - left.xreplace({name: sympy.Float(at)})
            if not np.abs(values_at([gap], domain, points)).max() <= rounding:
                blend += gap * sympy.Mul(*((name - other) / (at - other) for other in given if other != at))
            output *= (name - at) / float(domain.size[axis] / 2)
    return blend + output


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
