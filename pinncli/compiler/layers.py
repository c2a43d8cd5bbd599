"""Boundary layers, from the roots of a linear equation's symbol across each face."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pinncli.compiler.scales import Scales, coefficient
from pinncli.compiler.singular import Singularity
from pinncli.compiler.system import System
from pinncli.problem.model import Field, coordinate_symbols
from pinncli.problem.nodes import Exp, is_linear, probes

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
            middle = domain.lower[axis] + domain.size[axis] / 2
            inward, length = np.sign(middle - at), float(domain.size[axis])
            factors = [
                coefficient(system, scales, field, face, axis, order) / length**order for order in range(top, -1, -1)
            ]
            rates = (
                [-inward * root.real for root in np.roots(factors) if abs(root.imag) < 1e-6 * abs(root)]
                if factors[0]
                else []
            )
            for rate in (float(rate) for rate in rates if THIN < rate < 1e12):
                depth = (coordinate_symbols(domain)[axis] - at) * float(inward) / length
                decay = Exp(-rate * depth)
                note = f"the layer at {domain.names[axis]} = {at:g}, of width {length / rate:.1e},"
                yield Singularity((decay, rate * depth * decay), depth**2 + rate**-2, note, is_tapered=False)
