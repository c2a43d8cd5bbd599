"""The differential operators in polar, cylindrical and spherical coordinates, on physical components.

A vector has a component for every direction of the system, also for one that the domain leaves out: the hoop terms of
an axisymmetric problem live there.
"""

from __future__ import annotations

from itertools import permutations

import numpy as np
import sympy
from sympy import Expr, Symbol

from pinncli.errors import Misuse
from pinncli.geometry.domain import Domain
from pinncli.geometry.systems import DIRECTIONS, direction_axes
from pinncli.problem.model import normal_symbols
from pinncli.problem.nodes import derivative, stated_derivative, symbol
from pinncli.problem.vectors import Frame, Value, describe, each, scale_factors, stack


def frame_of(domain: Domain) -> Frame:
    axes = [symbol(domain.names[axis]) for axis in domain.space]
    return CurvedFrame(domain) if domain.system in DIRECTIONS else Frame(axes, domain.system)


def physical_normal(domain: Domain) -> Value:
    axes = direction_axes(str(domain.system), domain.names)
    return stack([sympy.S.Zero if axis is None else normal_symbols(domain)[axis] for axis in axes])


class CurvedFrame(Frame):
    def __init__(self, domain: Domain) -> None:
        system = str(domain.system)
        self.scales, found = scale_factors(domain), direction_axes(system, domain.names)
        # No field depends on the stand-in for an omitted direction, whose name no user can declare.
        names = [
            f".{known[0]}" if axis is None else domain.names[axis] for axis, known in zip(found, DIRECTIONS[system])
        ]
        super().__init__([symbol(name) for name in names], system)
        # turning[k] is how the unit vectors change along direction k, for each unit of length.
        self.turning = np.full([len(names)] * 3, sympy.S.Zero)
        for k, j in permutations(range(len(names)), 2):
            rate = derivative(self.scales[k], self.axes[j]) / (self.scales[j] * self.scales[k])
            self.turning[k, k, j], self.turning[k, j, k] = rate, -rate

    def scale(self, axis: Symbol) -> Expr:
        return self.scales[self.axes.index(axis)]

    def _check_components(self, operator: str, value: Value) -> None:
        if any(size != len(self.axes) for size in np.shape(value)):
            order = ", ".join(axis.name.lstrip(".") for axis in self.axes)
            remedy = f"Give it a component for each of {order}, in that order, with 0 for one that is absent."
            raise Misuse(f"{operator} of {describe(value)} in {self.system} coordinates", remedy)

    def _slope(self, value: Value, direction: int) -> Value:
        """The rate of change of a tensor of any rank, for each unit of length in a direction."""
        slope = each(lambda entry: stated_derivative(entry, self.axes[direction]) / self.scales[direction], value)
        for index in range(np.ndim(value)):
            slope = slope + np.moveaxis(np.tensordot(self.turning[direction], value, (1, index)), 0, index)
        return slope

    def _gradient(self, value: Value) -> Value:
        return np.moveaxis(np.array([self._slope(value, k) for k in range(len(self.axes))], dtype=object), 0, -1)

    def grad(self, value: Value) -> Value:
        if np.ndim(value) > 1:
            raise Misuse("grad of a matrix", "Give it a scalar or a vector.")
        self._check_components("grad", value)
        return self._gradient(value)

    def div(self, value: Value) -> Value:
        if not np.ndim(value):
            raise Misuse("div of a scalar", f"Give it a vector of {len(self.axes)}, or a matrix.")
        self._check_components("div", value)
        return np.trace(self._gradient(value), axis1=-2, axis2=-1)

    def lap(self, value: Value) -> Value:
        self._check_components("lap", value)
        return self.div(self._gradient(value))

    def curl(self, value: Value) -> Value:
        self._check_components("curl", value)
        return super().curl(value)
