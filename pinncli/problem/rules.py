"""Quadrature rules on unit ranges. Each gives rows of values for its nodes, of which the last are the weights.

`fineness` scales the number of nodes. It rises with the network's size, and again when a solution is judged, so that
a rule's error shows in the estimate.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol

import numpy as np

from pinncli.geometry.domain import Domain


class Rule(Protocol):
    def rows(self, count: int) -> np.ndarray: ...

    @property
    def count(self) -> int: ...


@lru_cache(maxsize=256)
def rule_rows(rule: Rule, fineness: float) -> np.ndarray:
    return rule.rows(round(rule.count * fineness))


def _gauss(count: int, power: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """Nodes on [0, 1], and weights that are exact for x^power times a polynomial."""
    if power:
        from scipy.special import roots_jacobi

        nodes, weights = roots_jacobi(count, 0, power)
    else:
        nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2 * (nodes + 1) ** -power


@dataclass(frozen=True)
class Gauss:
    """For an integrand that goes as x^power at 0, and that has a root-like end at 1 if it is `graded`."""

    count: int
    power: float = 0
    graded: bool = False

    def rows(self, count: int) -> np.ndarray:
        nodes, weights = _gauss(count, self.power)
        return np.array([1 - (1 - nodes) ** 3, 3 * (1 - nodes) ** 2 * weights] if self.graded else [nodes, weights])


@dataclass(frozen=True)
class TanhSinh:
    """For an integrand that may be infinite at either end. Nodes stop short of where they would round to an end."""

    count: int

    def rows(self, count: int) -> np.ndarray:
        steps, stride = np.linspace(-2.95, 2.95, count, retstep=True)
        inner = np.pi / 2 * np.sinh(steps)
        return np.array([(1 + np.tanh(inner)) / 2, stride * np.pi / 4 * np.cosh(steps) / np.cosh(inner) ** 2])


@dataclass(frozen=True)
class Directions:
    """Cosines and sines over half a turn."""

    count: int

    def rows(self, count: int) -> np.ndarray:
        angles = np.pi * (np.arange(count) + 0.5) / count
        return np.array([np.cos(angles), np.sin(angles), np.full(count, np.pi / count)])


@dataclass(frozen=True)
class Listed:
    """The terms of a series, whose rows are given."""

    fingerprint: str
    values: np.ndarray = field(repr=False, compare=False)
    count: int = 0

    @classmethod
    def of(cls, rows: Sequence[Sequence[float] | np.ndarray]) -> Listed:
        values = np.array(rows, float)
        return cls(hashlib.sha256(values.tobytes()).hexdigest()[:16], values)

    def rows(self, count: int) -> np.ndarray:
        return self.values


@dataclass(frozen=True)
class Space:
    """Over space: Gauss's rule for a box, and for a shape the centroids of a fine grid's cells."""

    count: int
    fingerprint: str
    domain: Domain = field(repr=False, compare=False)

    @classmethod
    def of(cls, domain: Domain) -> Space:
        points = domain.draw(domain.whole, 50, np.random.default_rng(0))
        digest = hashlib.sha256(points.tobytes() + repr(domain.names).encode()).hexdigest()[:16]
        return cls({1: 48, 2: 600}.get(len(domain.space), 3000), digest, domain)

    def rows(self, count: int) -> np.ndarray:
        space = self.domain.space
        nodes, weights = _gauss(max(2, round(count ** (1 / len(space)))))
        unit = np.array(np.meshgrid(*[nodes] * len(space))).reshape(len(space), -1)
        shares = np.prod(np.meshgrid(*[weights] * len(space)), 0).ravel()
        if not self._inside(np.random.default_rng(0).random((len(space), 20_000))).all():
            unit, shares = self._centroids(round((25 * count) ** (1 / len(space))))
        return np.vstack([self._scaled(unit), shares * self.domain.size[space].prod()])

    def _scaled(self, unit: np.ndarray) -> np.ndarray:
        space = self.domain.space
        return np.array(self.domain.lower)[space, None] + self.domain.size[space, None] * unit

    def _inside(self, unit: np.ndarray) -> np.ndarray:
        names = [self.domain.names[axis] for axis in self.domain.space]
        return self.domain.contains(self.domain.points(dict(zip(names, self._scaled(unit)))))

    def _centroids(self, side: int) -> tuple[np.ndarray, np.ndarray]:
        dimension = len(self.domain.space)
        parts = 8 if dimension == 2 else 3
        fine = np.indices([side * parts] * dimension).reshape(dimension, -1)
        # A jitter that sums to nothing over a cell, so that edges along the grid do not bias the area.
        unit = (fine + 0.5 + ((np.roll(fine, 1, 0) % parts + 0.5) / parts - 0.5)) / (side * parts)
        inside = self._inside(unit)
        cell = np.ravel_multi_index(tuple(fine[:, inside] // parts), [side] * dimension)
        counts = np.bincount(cell)
        sums = np.array([np.bincount(cell, along[inside]) for along in unit])
        return sums[:, counts > 0] / counts[counts > 0], counts[counts > 0] / fine.shape[1]
