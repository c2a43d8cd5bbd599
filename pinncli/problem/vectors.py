"""Vectors and matrices, which are NumPy arrays of sympy expressions, and the differential operators on them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy
from sympy import Expr, Symbol

from pinncli.errors import Misuse
from pinncli.geometry.domain import Domain
from pinncli.geometry.systems import DIRECTIONS, direction_axes
from pinncli.problem.nodes import stated_derivative, symbol

Value = Any  # an expression, or an array of them
CURVED_NAMES = ("r", "theta", "phi", "θ", "φ", "ϕ")


def describe(value: Value) -> str:
    shape = np.shape(value)
    return ("a scalar", f"a vector of {sum(shape)}", f"a {' by '.join(map(str, shape))} matrix")[min(len(shape), 2)]


def stack(parts: Sequence[Value]) -> Value:
    if not parts or len({np.shape(part) for part in parts}) > 1 or np.ndim(parts[0]) > 1:
        raise Misuse("this list is neither a vector nor a matrix", "Write [a, b], or rows of equal length.")
    return np.array(list(parts), dtype=object)


def each(function: Callable[[Expr], Expr], value: Value) -> Value:
    return np.frompyfunc(function, 1, 1)(value) if isinstance(value, np.ndarray) else function(value)


def components(value: Value) -> list[Expr]:
    return list(value.flat) if isinstance(value, np.ndarray) else [value]


def add(terms: Sequence[Value]) -> Value:
    terms = [term for term in terms if np.ndim(term) or term != 0] or [sympy.S.Zero]
    for term in terms:
        if np.shape(term) != np.shape(terms[0]):
            raise Misuse(f"{describe(terms[0])} meets {describe(term)}", "Give both sides and all terms one shape.")
    return sum(terms[1:], terms[0]) if np.ndim(terms[0]) else sympy.Add(*terms)


def multiply(factors: Sequence[Value]) -> Value:
    arrays = [factor for factor in factors if np.ndim(factor)]
    if len(arrays) > 1:
        raise Misuse(f"`*` between {describe(arrays[0])} and {describe(arrays[1])}", "Write dot(a, b).")
    scalar = sympy.Mul(*(factor for factor in factors if not np.ndim(factor)))
    return each(lambda entry: scalar * entry, arrays[0]) if arrays else scalar


def dot(first: Value, second: Value) -> Value:
    if not np.ndim(first) or not np.ndim(second) or first.shape[-1] != second.shape[0]:
        raise Misuse(f"dot of {describe(first)} and {describe(second)}", "Use `*` for a scalar, and equal lengths.")
    return np.dot(first, second)


def transpose(matrix: Value) -> Value:
    if np.ndim(matrix) != 2:
        raise Misuse(f"transpose of {describe(matrix)}", "Give it a matrix.")
    return matrix.T


def trace(matrix: Value) -> Expr:
    if np.ndim(matrix) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise Misuse(f"trace of {describe(matrix)}", "Give it a square matrix.")
    return sympy.Add(*matrix.diagonal())


def eye(size: Value) -> Value:
    if not isinstance(size, sympy.Integer) or not 1 <= size <= 100:
        raise Misuse("eye takes a whole number from 1 to 100", "For example eye(2).")
    return np.array(sympy.eye(size).tolist(), dtype=object)


ALGEBRA: dict[str, tuple[Callable[..., Value], int]] = {
    "dot": (dot, 2),
    "transpose": (transpose, 1),
    "trace": (trace, 1),
    "eye": (eye, 1),
}


def scale_factors(domain: Domain) -> list[Expr]:
    """The length of a unit step in each direction of a curved system. An omitted polar angle is at the equator."""
    assert domain.system is not None
    axes = direction_axes(domain.system, domain.names)[:2]
    radius, angle = (sympy.pi / 2 if axis is None else symbol(domain.names[axis]) for axis in axes)
    third = radius * sympy.sin(angle) if domain.system == "spherical" else sympy.S.One
    return [sympy.S.One, radius, third][: len(DIRECTIONS[domain.system])]


def volume_element(domain: Domain) -> Expr:
    """The volume of a unit step in every space coordinate. An omitted angle counts in full, and an omitted z as 1."""
    if domain.system not in DIRECTIONS:
        return sympy.S.One
    omitted = [axis is None for axis in direction_axes(domain.system, domain.names)]
    sweeps = [1, 2, 2 * sympy.pi] if domain.system == "spherical" else [1, 2 * sympy.pi, 1]
    return sympy.Mul(*scale_factors(domain), *(sweep for sweep, is_omitted in zip(sweeps, omitted) if is_omitted))


class Frame:
    """grad, div, curl and lap over Cartesian space coordinates."""

    def __init__(self, axes: Sequence[Symbol], system: str | None) -> None:
        self.axes, self.system = list(axes), system

    def operators(self) -> dict[str, tuple[Callable[..., Value], int]]:
        return {"grad": (self.grad, 1), "div": (self.div, 1), "curl": (self.curl, 1), "lap": (self.lap, 1)}

    def scale(self, axis: Symbol) -> Expr:
        """The length of a unit step in a coordinate."""
        return sympy.S.One

    def _check(self) -> None:
        if not self.axes:
            raise Misuse("there is no space coordinate for this operator to act over", "Write y' or diff(y, t).")
        if self.system is None and (curved := [axis.name for axis in self.axes if axis.name in CURVED_NAMES]):
            remedy = "Add `coordinates:` with polar, cylindrical, spherical or cartesian."
            raise Misuse(f"`{curved[0]}` may not be a Cartesian coordinate", remedy)

    def grad(self, value: Value) -> Value:
        self._check()
        if np.ndim(value) > 1:
            raise Misuse("grad of a matrix", "Give it a scalar or a vector.")
        return stack([each(lambda entry, axis=axis: stated_derivative(entry, axis), value) for axis in self.axes]).T  # type: ignore[misc]

    def div(self, value: Value) -> Value:
        self._check()
        if np.shape(value)[-1:] != (len(self.axes),):
            raise Misuse(f"div of {describe(value)}", f"Give it a vector of {len(self.axes)}, or rows of that length.")
        if np.ndim(value) == 2:
            return stack([self.div(row) for row in value])
        return sympy.Add(*map(stated_derivative, value, self.axes))

    def lap(self, value: Value) -> Value:
        return self.div(self.grad(value))

    def curl(self, value: Value) -> Value:
        slopes = self.grad(value)
        if slopes.shape == (2,):
            return stack([slopes[1], -slopes[0]])
        if slopes.shape == (2, 2):
            return slopes[1, 0] - slopes[0, 1]
        if slopes.shape == (3, 3):
            return stack([slopes[k, j] - slopes[j, k] for j, k in ((1, 2), (2, 0), (0, 1))])
        raise Misuse(f"curl of {describe(value)}", "Give it a component for each of two or three space coordinates.")
