"""A point where the solution must be singular, whose singular functions the networks get as inputs.

An equation's residual is tapered toward such a point, where the least error would otherwise be infinite.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy
from sympy import Expr

from pinncli.compiler.system import System
from pinncli.problem.model import Statement

CLASH = 1e-6  # of a field's size
TAPER = 0.1  # the share of the domain over which a residual is tapered


@dataclass(frozen=True)
class Singularity:
    features: tuple[Expr, ...]
    distance: Expr | None  # squared, as a share of the domain's size
    note: str
    is_tapered: bool = True


def tapered(system: System, singularities: list[Singularity]) -> System:
    factor = sympy.Mul(
        *(
            sympy.sqrt(each / (each + TAPER**2))
            for each in {s.distance: 0 for s in singularities if s.is_tapered}
            if each is not None
        )
    )

    def taper(statement: Statement) -> Statement:
        is_inner = all(system.domain.dimension(patch) == len(system.domain.names) for patch in statement.place)
        return replace(statement, residual=factor * statement.residual) if is_inner else statement

    return replace(system, statements=tuple(map(taper, system.statements)))
