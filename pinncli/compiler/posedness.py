"""Refuses an evolution that amplifies short waves without limit, which is nearly always a slip in a sign."""

from __future__ import annotations

import numpy as np

from pinncli.compiler.system import System
from pinncli.problem.model import values_at
from pinncli.problem.nodes import Probe, Total, probes, sensitivity


def check_posedness(system: System) -> None:
    domain, equations = system.domain, [each for each in system.statements if not each.is_condition]
    time = domain.time
    if time is None or len(system.fields) != 1 or len(equations) != 1 or equations[0].residual.has(Total):
        return
    (field,), (equation,) = system.fields.values(), equations
    starts = {patch.lower[time] for each in system.statements for patch in each.place if time in patch.pinned}
    found = probes(equation.residual)
    if (
        field.arguments != domain.names
        or len(starts) != 1
        or any(0 < probe.orders[time] < sum(probe.orders) for probe in found)
    ):
        return
    points = domain.draw(equation.place[0], 200, np.random.default_rng(0))
    rate = max(found, key=lambda probe: probe.orders[time])
    for axis in domain.space:
        bend = max(found, key=lambda probe: probe.orders[axis])
        slopes = [sensitivity(equation.residual, each) for each in (rate, bend)]
        in_time, in_space = rate.orders[time], bend.orders[axis]
        if (
            in_time not in (1, 2)
            or not in_space
            or in_space % 2
            or sum(bend.orders) > in_space
            or any(slope.has(Probe) for slope in slopes)
        ):
            continue
        direction = -1 if in_time == 1 and starts == {domain.upper[time]} else 1
        if (direction * (-1) ** (in_space // 2) * np.sign(values_at(slopes, domain, points)).prod(0) < 0).all():
            message = f"the equation amplifies short waves along {domain.names[axis]} without limit"
            raise equation.error(
                message, "Check the sign of its highest derivative, and at which time the values are given."
            )
