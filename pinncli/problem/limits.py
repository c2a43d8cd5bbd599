"""Bounds on what an expression may grow to, so that a runaway one is refused before it takes long."""

from __future__ import annotations

from functools import lru_cache

from sympy import Expr

from pinncli.errors import Misuse
from pinncli.problem.nodes import Probe
from pinncli.problem.vectors import Value, components

MAX_ORDER = 12
MAX_NODES = 50_000
MAX_EXPANSIONS = 2_000
CANCELLATION = 8  # how far a derivative's size, as estimated, may exceed what is left once its terms are collected


@lru_cache(maxsize=100_000)
def _size(expression: Expr) -> int:
    parts = [at for at in expression.point if at.args] if isinstance(expression, Probe) else expression.args
    return 1 + sum(map(_size, parts))


@lru_cache(maxsize=100_000)
def _order(expression: Expr) -> int:
    return sum(expression.orders) if isinstance(expression, Probe) else max(map(_order, expression.args), default=0)


@lru_cache(maxsize=100_000)
def _size_of_slope(expression: Expr) -> int:
    """The product and chain rules copy an expression once for each part of it that varies."""
    if isinstance(expression, Probe):
        return _size(expression)
    varying = [part for part in expression.args if part.args]
    return sum(map(_size_of_slope, varying)) + (0 if expression.is_Add else len(varying) * _size(expression))


def _too_large() -> Misuse:
    return Misuse(f"this expands to more than {MAX_NODES} terms", "Make an inner expression a field of its own.")


def bounded(value: Value) -> Value:
    if sum(map(_size, components(value))) > MAX_NODES:
        raise _too_large()
    if max(map(_order, components(value))) > MAX_ORDER:
        raise Misuse(f"a derivative is above order {MAX_ORDER}", "Make a lower derivative a field of its own.")
    return value


def differentiable(value: Value) -> Value:
    """The value, unless its derivative is sure to be too large."""
    if sum(map(_size_of_slope, components(value))) > CANCELLATION * MAX_NODES:
        raise _too_large()
    return value
