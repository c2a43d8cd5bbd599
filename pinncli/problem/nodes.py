"""The sympy nodes that problems need and sympy lacks, or has with the wrong behaviour."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache

import sympy
from sympy import Expr, Function, Symbol
from sympy.core.symbol import Str


@cache
def symbol(name: str) -> Symbol:
    return Symbol(name, real=True)


def ordered(expressions: Iterable[Expr]) -> list[Expr]:
    """A set's members in an order that does not depend on the process's hash seed."""
    return sorted(expressions, key=sympy.default_sort_key)


class Probe(Expr):
    """One derivative of one real field at one point, whose coordinates are expressions."""

    is_commutative = is_real = True
    is_number = False

    @classmethod
    def of(cls, field: str, point: Sequence[Expr], orders: Sequence[int] | None = None) -> Probe:
        return cls(Str(field), sympy.Tuple(*(orders or [0] * len(point))), sympy.Tuple(*point))

    @property
    def field(self) -> str:
        return self.args[0].name

    @property
    def orders(self) -> tuple[int, ...]:
        return tuple(int(order) for order in self.args[1])

    @property
    def point(self) -> tuple[Expr, ...]:
        return tuple(self.args[2])

    def raised(self, axis: int) -> Probe:
        """The derivative along one of the field's own arguments."""
        return self.of(self.field, self.point, [order + (index == axis) for index, order in enumerate(self.orders)])

    def _eval_derivative(self, variable: Symbol) -> Expr:
        return sympy.Add(*(self.raised(axis) * derivative(at, variable) for axis, at in enumerate(self.point)))

    def as_real_imag(self, deep: bool = True, **hints: object) -> tuple[Expr, Expr]:
        return self, sympy.S.Zero


class RealFunction(Function):
    is_real = True

    def as_real_imag(self, deep: bool = True, **hints: object) -> tuple[Expr, Expr]:
        return self, sympy.S.Zero


class Exp(RealFunction):
    """sympy's own `exp` turns exp(1900.0 - t) into exp(1900.0)*exp(-t), which overflows."""

    @classmethod
    def eval(cls, argument: Expr) -> Expr | None:
        return sympy.exp(argument).evalf(17) if argument.is_number else None

    def fdiff(self, argindex: int = 1) -> Expr:
        return self


class Where(RealFunction):
    """`Where(level, a, b)` is a where level > 0, and b elsewhere. Its derivative is taken on each side."""

    @classmethod
    def eval(cls, level: Expr, above: Expr, below: Expr) -> Expr | None:
        if level.is_number:
            return above if level > 0 else below
        return above if above == below else None

    def _eval_derivative(self, variable: Symbol) -> Expr:
        level, above, below = self.args
        return Where(level, derivative(above, variable), derivative(below, variable))


class Kink(Where):
    """A `Where` whose two sides are known to meet, as in abs, min and max."""


def derivative(expression: Expr, variable: Symbol) -> Expr:
    """As `sympy.diff`, without its simplification and its assumption queries, which take most of its time."""
    if not expression.has(variable):
        return sympy.S.Zero
    if expression.is_Add:
        return sympy.Add(*(derivative(term, variable) for term in expression.args))
    if expression.is_Mul:
        factors = expression.args
        terms = ([*factors[:at], derivative(factor, variable), *factors[at + 1 :]] for at, factor in enumerate(factors))
        return sympy.Add(*(sympy.Mul(*term) for term in terms if not any(part is sympy.S.Zero for part in term)))
    if expression.is_Pow and not expression.exp.has(variable):
        base, power = expression.args
        return power * base ** (power - 1) * derivative(base, variable)
    if isinstance(expression, Function) and len(expression.args) == 1:
        return expression.fdiff() * derivative(expression.args[0], variable)
    return expression._eval_derivative(variable)


def differentiated(expression: Expr, variables: Sequence[Symbol], orders: Sequence[int]) -> Expr:
    for variable, order in zip(variables, orders):
        for _ in range(order):
            expression = derivative(expression, variable)
    return expression


def probes(*expressions: Expr) -> list[Probe]:
    return ordered({probe for expression in expressions for probe in expression.atoms(Probe)})


def sensitivity(expression: Expr, probe: Probe) -> Expr:
    """The partial derivative with respect to one probe, with the others held."""
    stand_ins = {other: symbol(f"@{index}") for index, other in enumerate(probes(expression))}
    if probe not in stand_ins:
        return sympy.S.Zero
    slope = derivative(expression.xreplace(stand_ins), stand_ins[probe])
    return slope.xreplace({stand_in: other for other, stand_in in stand_ins.items()})


def is_linear(expression: Expr) -> bool:
    switches = (switch.args[0] for switch in expression.atoms(Where))
    slopes = (sensitivity(expression, probe) for probe in probes(expression))
    points = (at for probe in probes(expression) for at in probe.point)
    return not any(part.has(Probe) for group in (switches, slopes, points) for part in group)
