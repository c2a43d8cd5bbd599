"""The scalar functions and the arithmetic of the expression language."""

from __future__ import annotations

import cmath
from collections.abc import Callable, Mapping
from functools import reduce

import sympy
from sympy import Expr, Symbol

from pinncli.errors import Misuse
from pinncli.problem.complexes import NotAnalytic, analytic, joined, split
from pinncli.problem.nodes import Delta, Exp, Kink, Where
from pinncli.problem.program import ELEMENTARY

MAX_EXACT = 10_000  # larger whole numbers and fractions are floats, so that sympy never works on long integers
MAX_POWER = 1_000
UNDEFINED = ("a value here is infinite or undefined", "Look for a division by zero, or a number over 1e308.")


def number(value: Expr | complex) -> Expr:
    """A value with no symbol in it, as a small exact number or a finite float."""
    if isinstance(value, sympy.Rational) and max(abs(value.p), value.q) <= MAX_EXACT:
        return value
    try:
        plain = complex(value)
    except (TypeError, OverflowError):
        plain = cmath.nan
    if not cmath.isfinite(plain):
        raise Misuse(*UNDEFINED)
    if plain.imag:
        return number(plain.real) + sympy.I * number(plain.imag)
    if (4 * plain.real).is_integer() and abs(plain.real) <= MAX_EXACT:
        return sympy.Rational(plain.real)
    return sympy.Float(plain.real)


def power(base: Expr, exponent: Expr) -> Expr:
    if not exponent.is_number:
        if base.is_number and base.is_negative:
            raise Misuse("a negative number is raised to a power that varies", "Write cos(pi*x) for (-1)^x.")
        return exponential(exponent * sympy.log(base)) if base.is_number and base != 0 else base**exponent
    exponent = number(exponent)
    if abs(exponent) > MAX_POWER:
        if not base.is_number:
            raise Misuse(f"a power is above {MAX_POWER}", "Check the exponent.")
        return number(number(base).evalf() ** exponent.evalf())
    if base.is_number:
        return _real_if_given_real(
            base**exponent if exponent.is_Integer else base.evalf(17) ** exponent, base, exponent
        )
    # sympy's Abs, which it makes of the root of a square, would hide the kink.
    result = base**exponent
    return result.replace(sympy.Abs, absolute) if result.has(sympy.Abs) else result


def _real_if_given_real(value: Expr, *arguments: Expr) -> Expr:
    value = number(value)
    if value.has(sympy.I) and not any(argument.has(sympy.I) for argument in arguments):
        raise Misuse("a value here is not a real number", "Look for a root or a logarithm of a negative number.")
    return value


def moved_to(expression: Expr, point: Mapping[Symbol, Expr]) -> Expr:
    """The expression with some of its variables given, where it must have a value."""
    moved = expression.xreplace(point)
    if moved.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo) or (moved.has(sympy.I) and not expression.has(sympy.I)):
        raise Misuse(*UNDEFINED)
    return moved


def exponential(argument: Expr) -> Expr:
    return analytic("exp", argument) if argument.has(sympy.I) else Exp(argument)


def absolute(argument: Expr) -> Expr:
    return Kink(argument, argument, -argument)


def _numeric(name: str, function: Callable[..., Expr]) -> Callable[..., Expr]:
    """The function, also of a complex argument, and giving a checked number for numbers."""

    def applied(*arguments: Expr) -> Expr:
        if any(argument.has(sympy.I) for argument in arguments):
            return analytic(name, arguments[0])
        if not all(argument.is_number for argument in arguments):
            return function(*arguments)
        # sympy would compute gamma(9999) exactly, and it knows that sin(pi) is 0 only while pi is exact.
        loose = [argument.evalf(17) if argument.is_Rational else argument for argument in arguments]
        return _real_if_given_real(function(*loose), *arguments)

    return applied


def _of_reals(name: str, function: Callable[..., Expr]) -> Callable[..., Expr]:
    def applied(*arguments: Expr) -> Expr:
        if any(sympy.S(argument).has(sympy.I) for argument in arguments):
            raise NotAnalytic(name)
        return function(*arguments)

    return applied


_ONE_ARGUMENT: dict[str, Callable[..., Expr]] = {
    **{name: getattr(sympy, name) for name in (*ELEMENTARY, "erf", "erfc", "gamma") if name != "atan2"},
    **{"arc" + name[1:]: getattr(sympy, name) for name in ("asin", "acos", "atan", "asinh", "acosh", "atanh")},
    "exp": exponential,
    "ln": sympy.log,
    "log10": lambda x: sympy.log(x) / sympy.log(10),
    "log2": lambda x: sympy.log(x) / sympy.log(2),
    "sqrt": lambda x: power(x, sympy.S.Half),
    "sec": lambda x: 1 / sympy.cos(x),
    "csc": lambda x: 1 / sympy.sin(x),
    "cot": lambda x: sympy.cos(x) / sympy.sin(x),
    "sech": lambda x: 1 / sympy.cosh(x),
    "csch": lambda x: 1 / sympy.sinh(x),
    "coth": lambda x: 1 / sympy.tanh(x),
    "abs": absolute,
    "sign": lambda x: Where(x, sympy.S.One, Where(-x, -sympy.S.One, sympy.S.Zero)),
    "heaviside": lambda x: Where(-x, sympy.S.Zero, sympy.S.One),
}

# Each function, with its number of arguments; None is two or more.
SCALAR_FUNCTIONS: dict[str, tuple[Callable[..., Expr], int | None]] = {
    **{name: (_numeric(name, function), 1) for name, function in _ONE_ARGUMENT.items()},
    "atan2": (_numeric("atan2", sympy.atan2), 2),
    "delta": (_of_reals("delta", Delta), 1),
    "re": (lambda value: split(value)[0], 1),
    "im": (lambda value: split(value)[1], 1),
    "conj": (lambda value: joined(split(value)[0], -split(value)[1]), 1),
    "max": (_of_reals("max", lambda *values: reduce(lambda a, b: Kink(a - b, a, b), values)), None),
    "min": (_of_reals("min", lambda *values: reduce(lambda a, b: Kink(b - a, a, b), values)), None),
}
