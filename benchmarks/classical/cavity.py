"""The lid-driven cavity, by a Legendre–Galerkin method for the stream function."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Legendre, Polynomial, legendre

from classical.solution import Solution

UNIT = (0, 1)
MOST_NEWTON_STEPS = 12
# The stream function LID(x) RISE(y) moves with the lid and rests on the other walls.
LID, RISE = Polynomial([0, 0, 16, -32, 16]), Polynomial([0, 0, -1, 1])

Orders = tuple[int, int]


def clamped_basis(count: int) -> list[Legendre]:
    """Polynomials that vanish with their slope at both ends, and whose second derivatives are orthogonal."""
    return [Legendre.basis(degree, UNIT).integ(2, lbnd=0) for degree in range(2, count + 2)]


def tabulate(basis: list[Legendre], points: np.ndarray) -> list[np.ndarray]:
    """For each derivative up to the third, a matrix of points by polynomials."""
    return [np.column_stack([member.deriv(order)(points) for member in basis]) for order in range(4)]


class Quadrature:
    """Gauss points on the square, and integrals of a tensor-product basis over them."""

    def __init__(self, basis: list[Legendre], count: int) -> None:
        nodes, weights = legendre.leggauss(count)
        self.nodes, self.weights = (nodes + 1) / 2, np.outer(weights, weights) / 4
        self.tables = tabulate(basis, self.nodes)

    def vector(self, test: Orders, factor: np.ndarray) -> np.ndarray:
        return (self.tables[test[0]].T @ (self.weights * factor) @ self.tables[test[1]]).ravel()

    def matrix(self, test: Orders, trial: Orders, factor: np.ndarray | float = 1.0) -> np.ndarray:
        along_x, along_y = (np.einsum("pi,pk->pik", self.tables[a], self.tables[b]) for a, b in zip(test, trial))
        entries = np.einsum("pik,pq,qjl->ijkl", along_x, self.weights * factor, along_y, optimize=True)
        return entries.reshape(len(entries) ** 2, -1)


def stream_derivatives(amplitudes: np.ndarray, x: np.ndarray, y: np.ndarray) -> dict[Orders, np.ndarray]:
    along_x, along_y = (tabulate(clamped_basis(len(amplitudes)), points) for points in (x, y))
    return {
        (a, b): along_x[a] @ amplitudes @ along_y[b].T + np.outer(LID.deriv(a)(x), RISE.deriv(b)(y))
        for a in range(4)
        for b in range(4 - a)
    }


@dataclass(frozen=True)
class Cavity:
    """Steady flow in the unit square under a lid with speed 16 x² (1 - x)². The pressure has mean zero."""

    reynolds: float
    modes: int
    target: float

    def solve(self, refinement: int) -> Solution:
        amplitudes = self._stream_function(self.modes * refinement)
        # Cell centres, so that the points weigh the square evenly.
        x, y = ((np.arange(count) + 0.5) / count for count in (80, 64))
        psi = stream_derivatives(amplitudes, x, y)
        return Solution({"x": x, "y": y}, {"u": psi[0, 1], "v": -psi[1, 0], "p": self._pressure(amplitudes, x, y)})

    def _stream_function(self, modes: int) -> np.ndarray:
        """Newton's method on the vorticity equation, with both terms integrated by parts."""
        rule = Quadrature(clamped_basis(modes), 3 * modes // 2 + 6)
        laplacian = ((2, 0), (0, 2))
        viscous = sum(rule.matrix(test, trial) for test in laplacian for trial in laplacian) / self.reynolds
        amplitudes = np.zeros((modes, modes))
        for _ in range(MOST_NEWTON_STEPS):
            psi = stream_derivatives(amplitudes, rule.nodes, rule.nodes)
            u, v, spin = psi[0, 1], -psi[1, 0], psi[2, 0] + psi[0, 2]
            residual = sum(rule.vector(test, spin) for test in laplacian) / self.reynolds
            residual += rule.vector((1, 0), u * spin) + rule.vector((0, 1), v * spin)
            jacobian = viscous + rule.matrix((1, 0), (0, 1), spin) - rule.matrix((0, 1), (1, 0), spin)
            for trial in laplacian:
                jacobian += rule.matrix((1, 0), trial, u) + rule.matrix((0, 1), trial, v)
            step = np.linalg.solve(jacobian, residual).reshape(modes, modes)
            amplitudes -= step
            if np.linalg.norm(step) < 1e-8 * np.linalg.norm(amplitudes):
                return amplitudes
        raise RuntimeError("Newton's method did not converge")

    def _pressure(self, amplitudes: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The polynomial whose gradient best balances the momentum equations."""
        basis = [Legendre.basis(degree, UNIT) for degree in range(len(amplitudes))]
        rule = Quadrature(basis, 3 * len(basis) // 2 + 6)
        psi = stream_derivatives(amplitudes, rule.nodes, rule.nodes)
        u, v = psi[0, 1], -psi[1, 0]
        p_x = (psi[2, 1] + psi[0, 3]) / self.reynolds - u * psi[1, 1] - v * psi[0, 2]
        p_y = -(psi[3, 0] + psi[1, 2]) / self.reynolds + u * psi[2, 0] + v * psi[1, 1]
        stiffness = rule.matrix((1, 0), (1, 0)) + rule.matrix((0, 1), (0, 1))
        load = rule.vector((1, 0), p_x) + rule.vector((0, 1), p_y)
        weights = np.append(0, np.linalg.solve(stiffness[1:, 1:], load[1:])).reshape(amplitudes.shape)
        return tabulate(basis, x)[0] @ weights @ tabulate(basis, y)[0].T
