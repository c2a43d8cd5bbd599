"""Complex expressions as pairs of real ones. Everything but `I` is real, so the split is by structure alone."""

from __future__ import annotations

import sympy
from sympy import Expr, I

from pinncli.problem.nodes import Exp, Flux, Where

Pair = tuple[Expr, Expr]
ZERO, ONE = sympy.S.Zero, sympy.S.One


class NotAnalytic(Exception):
    """Names a function that is not available for a complex argument."""


def joined(real: Expr, imaginary: Expr) -> Expr:
    return real + I * imaginary


def _times(a: Pair, b: Pair) -> Pair:
    return a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]


def split(expression: Expr) -> Pair:
    if not expression.has(I):
        return expression, ZERO
    if expression == I:
        return ZERO, ONE
    parts = [split(argument) for argument in expression.args]
    if expression.is_Add:
        return sympy.Add(*(part[0] for part in parts)), sympy.Add(*(part[1] for part in parts))
    if isinstance(expression, Where) and parts[0][1] == 0:
        real, imaginary = (expression.func(parts[0][0], parts[1][side], parts[2][side]) for side in (0, 1))
        return real, imaginary
    if isinstance(expression, Flux):
        return Flux(parts[0][0], expression.args[1]), Flux(parts[0][1], expression.args[1])
    if expression.is_Pow and expression.exp.is_Integer and abs(expression.exp) <= 8:
        real, imaginary = parts[0]
        if expression.exp < 0:
            real, imaginary = real / (real**2 + imaginary**2), -imaginary / (real**2 + imaginary**2)
        parts = [(real, imaginary)] * abs(int(expression.exp))
    elif expression.is_Pow:
        return split(analytic("exp", expression.exp * analytic("log", expression.base)))
    elif not expression.is_Mul:
        raise NotAnalytic(type(expression).__name__.lower())
    product = parts[0]
    for part in parts[1:]:
        product = _times(product, part)
    return product


def analytic(name: str, argument: Expr) -> Expr:
    """A function of a complex argument, in terms of real functions."""
    a, b = split(argument)
    match name:
        case "exp":
            return joined(Exp(a) * sympy.cos(b), Exp(a) * sympy.sin(b))
        case "log" | "ln":
            return joined(sympy.log(a**2 + b**2) / 2, sympy.atan2(b, a))
        case "abs":
            return sympy.Pow(a**2 + b**2, sympy.S.Half)
        case "sqrt":
            return analytic("exp", analytic("log", argument) / 2)
        case "sinh":
            return joined(sympy.sinh(a) * sympy.cos(b), sympy.cosh(a) * sympy.sin(b))
        case "cosh":
            return joined(sympy.cosh(a) * sympy.cos(b), sympy.sinh(a) * sympy.sin(b))
        case "sin":
            return -I * analytic("sinh", I * argument)
        case "cos":
            return analytic("cosh", I * argument)
        case "sech":
            return 1 / analytic("cosh", argument)
        case "tan" | "tanh":
            return analytic(f"sin{name[3:]}", argument) / analytic(f"cos{name[3:]}", argument)
    raise NotAnalytic(name)
