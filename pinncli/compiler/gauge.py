"""Finds the fields that a problem fixes only up to a constant or a function of time, and normalises them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from pinncli.compiler.system import System
from pinncli.geometry.domain import TIME, Domain
from pinncli.problem.model import Statement
from pinncli.problem.nodes import probes

TIME_DEGREE = 24  # of the polynomial that stands for any function of time

Freedom = Literal["a constant", "a function of time"]


@dataclass(frozen=True)
class Gauge:
    freedom: Freedom
    normalisation: str

    def remove(self, values: np.ndarray, domain: Domain, points: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """`values` less the part that the freedom accounts for."""
        if self.freedom == "a constant" or domain.time is None or not np.isfinite(values).all():
            return values - np.average(values, weights=shares)
        times, group = np.unique(points[domain.time], return_inverse=True)
        if 2 * len(times) <= len(values):
            return values - (np.bincount(group, values * shares) / np.bincount(group, shares))[group]
        degree = min(TIME_DEGREE, len(values) // 8)
        return values - np.polynomial.Legendre.fit(points[domain.time], values, degree, w=np.sqrt(shares))(
            points[domain.time]
        )


def fix_gauges(system: System) -> tuple[System, dict[str, Gauge]]:
    domain, gauges, pins = system.domain, {}, []
    for name, field in system.fields.items():
        uses = [(each, probe) for each in system.statements for probe in probes(each.residual) if probe.field == name]
        orders = [dict(zip(field.arguments, probe.orders)) for _, probe in uses]
        if not all(any(order.values()) for order in orders):
            continue
        in_time = TIME in field.arguments and all(sum(order.values()) > order[TIME] for order in orders)
        patch = domain.whole
        for axis, value in enumerate(domain.centre):
            if not (in_time and axis == domain.time):
                patch = patch.narrowed(axis, float(value), float(value))
        at = ", ".join(f"{domain.names[axis]} = {patch.lower[axis]:g}" for axis in patch.pinned)
        gauges[name] = Gauge("a function of time" if in_time else "a constant", f"{name} = 0 at {at}")
        pins.append(Statement(field.probe, (patch,), f"level of {name}", uses[0][0].where, is_condition=True))
    return replace(system, statements=(*system.statements, *pins)), gauges
