"""Boundary layers, from the roots of a linear equation's symbol across each face."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
import sympy

from pinncli.compiler.scales import Scales, coefficient
from pinncli.compiler.singular import Singularity
from pinncli.compiler.system import System
from pinncli.geometry.domain import Patch
from pinncli.problem.model import Field, coordinate_symbols
from pinncli.problem.nodes import Exp, is_linear, probes

STEEP = 12
THIN = 100  # the domain's length, in widths of a layer that needs features


def layers(system: System, field: Field, scales: Scales) -> Iterator[Singularity]:
    domain = system.domain
    equations = [
        each
        for each in system.statements
        if not each.is_condition and field.name in {probe.field for probe in probes(each.residual)}
    ]
    if len(equations) != 1 or not is_linear(equations[0].residual):
        return
    top = max(max(probe.orders, default=0) for probe in probes(equations[0].residual))
    for face in domain.boundary():
        for axis, at in domain.planes(face).items():
            length, inward = float(domain.size[axis]), float(np.sign(domain.centre[axis] - at))
            depth = (coordinate_symbols(domain)[axis] - at) * inward / length
            for rate in _decay_rates(system, field, scales, face, axis, top, inward):
                note = f"the layer at {domain.names[axis]} = {at:g}, of width {length / rate:.1e},"
                within = at + inward * length * 10 / rate
                inner = _decay_rates(
                    system, field, scales, domain.whole.narrowed(axis, within, within), axis, top, inward
                )
                if max(inner, default=0) < rate / 3:  # it widens with depth, as around a small cylinder
                    stretched = 1 + 2 * sympy.log(depth + 1 / rate) / math.log(rate)
                    yield Singularity((stretched,), depth**2 + rate**-2, note, True, (stretched,))
                elif rate > THIN:
                    decay = Exp(-rate * depth)
                    yield Singularity((decay, rate * depth * decay), depth**2 + rate**-2, note, is_tapered=False)


def _decay_rates(
    system: System, field: Field, scales: Scales, patch: Patch, axis: int, top: int, inward: float
) -> list[float]:
    """The steep inward decays that the equation allows on a patch, for each length of the domain."""
    length = system.domain.size[axis]
    factors = [coefficient(system, scales, field, patch, axis, order) / length**order for order in range(top, -1, -1)]
    roots = np.roots(factors if factors[0] and np.abs(factors).max() < 1e100 else [1])
    rates = (float(-inward * root.real) for root in roots if abs(root.imag) < 1e-6 * abs(root))
    return [rate for rate in rates if STEEP < rate < 1e12]
