"""Viscous Burgers, by quadrature of the Cole–Hopf integral."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from classical.solution import SAVED_POINTS, SAVED_TIMES, Solution


@dataclass(frozen=True)
class ColeHopfBurgers:
    """u_t + u u_x = viscosity u_xx on [-1, 1] × [0, 1], from u = -sin(πx).

    The Cole–Hopf transform gives u(x, t) as a weighted mean of the initial value over the whole
    line. That value is odd about both ends, so u stays zero there.
    """

    viscosity: float
    nodes: int
    target: float

    def solve(self, refinement: int) -> Solution:
        x = np.linspace(-1, 1, SAVED_POINTS)
        t = np.linspace(0, 1, SAVED_TIMES)
        # The potential spans exp(1/(π viscosity)), so the heat kernel must fall by that much
        # before the further exp(-40) that puts the tails below rounding.
        reach = math.sqrt(1 / (math.pi * self.viscosity) + 40)
        # Equal spacing converges geometrically on a smooth integrand that vanishes at both ends.
        offsets = np.linspace(-reach, reach, self.nodes * refinement)
        columns = []
        for instant in t:
            sources = x[:, None] - math.sqrt(4 * self.viscosity * instant) * offsets
            log_weights = -(offsets**2) - np.cos(np.pi * sources) / (2 * np.pi * self.viscosity)
            columns.append(np.sum(-np.sin(np.pi * sources) * special.softmax(log_weights, axis=1), axis=1))
        return Solution({"x": x, "t": t}, {"u": np.stack(columns, axis=1)})
