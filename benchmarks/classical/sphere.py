"""Transient conduction in a sphere, by separation of variables."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from classical.solution import Solution


@dataclass(frozen=True)
class QuenchedSphere:
    """A sphere at a uniform temperature, cooled by convection from t = 0."""

    radius: float
    diffusivity: float
    biot: float
    initial: float
    bath: float
    duration: float
    terms: int
    target: float

    def solve(self, refinement: int) -> Solution:
        def mismatch(z: float) -> float:
            return np.cos(z) + (self.biot - 1) * np.sinc(z / np.pi)

        roots = np.array([brentq(mismatch, n * np.pi, (n + 1) * np.pi) for n in range(self.terms * refinement)])
        weights = 4 * (np.sin(roots) - roots * np.cos(roots)) / (2 * roots - np.sin(2 * roots))
        r, t = np.linspace(0, self.radius, 51), np.linspace(0, self.duration, 121)
        modes = np.sinc(np.outer(r / self.radius, roots) / np.pi)
        excess = (weights * modes) @ np.exp(-np.outer(roots**2, self.diffusivity * t / self.radius**2))
        # The series converges slowly at t = 0, where its sum is known.
        excess[:, 0] = 1
        return Solution({"r": r, "t": t}, {"T": self.bath + (self.initial - self.bath) * excess})
