"""Expressions as JSON, for checkpoints. Reading builds only the nodes that are listed here."""

from __future__ import annotations

from typing import Any

import sympy
from sympy import Expr

from pinncli.problem.nodes import Column, Exp, Kink, Probe, Total, Where, symbol
from pinncli.problem.program import ELEMENTARY
from pinncli.problem.rules import Listed

_SYMPY_NODES = (
    *ELEMENTARY,
    "Add",
    "Mul",
    "Pow",
    "Abs",
    "sign",
    "cot",
    "coth",
    "exp",
    "erf",
    "erfc",
    "gamma",
    "polygamma",
)
_NODES = {name: getattr(sympy, name) for name in _SYMPY_NODES} | {
    "Exp": Exp,
    "Where": Where,
    "Kink": Kink,
    "Total": Total,
}


def encode(expression: Expr) -> Any:
    """A number, a symbol's name, or a list of a node's name and its arguments."""
    if expression.is_number:
        return int(expression) if expression.is_Integer else float(expression)
    if isinstance(expression, Column):
        rule, index, height = expression.value
        return ["Column", height, rule.values[index].tolist()]
    if expression.is_Symbol:
        return expression.name
    if isinstance(expression, Probe):
        return ["Probe", expression.field, list(expression.orders), *map(encode, expression.point)]
    return [type(expression).__name__, *map(encode, expression.args)]


def decode(plain: Any) -> Expr:
    if isinstance(plain, str):
        return symbol(plain)
    if not isinstance(plain, list):
        return sympy.Integer(plain) if isinstance(plain, int) and abs(plain) < 2**20 else sympy.Float(float(plain))
    name, *arguments = plain
    if name == "Column":
        return Column(Listed.of([arguments[1]]), 0, int(arguments[0]))
    if name == "Probe":
        return Probe.of(str(arguments[0]), [decode(at) for at in arguments[2:]], [int(n) for n in arguments[1]])
    return _NODES[name](*map(decode, arguments))
