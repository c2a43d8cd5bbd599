"""Expressions as text, in the language of the problem file."""

from __future__ import annotations

from collections.abc import Mapping

from sympy import Expr
from sympy.printing.str import StrPrinter

from pinncli.problem.model import Field
from pinncli.problem.nodes import Probe


class _Printer(StrPrinter):
    def __init__(self, fields: Mapping[str, Field]) -> None:
        super().__init__({"order": "none"})
        self.fields = fields

    def _print_Float(self, number: Expr) -> str:
        return f"{float(number):.6g}"

    def _print_Probe(self, probe: Probe) -> str:
        field = self.fields[probe.field]
        subscript = "".join(name * order for name, order in zip(field.arguments, probe.orders))
        moved = [f"{name}={self._print(at)}" for name, at in zip(field.symbols, probe.point) if at != name]
        return probe.field + f"_{subscript}" * bool(subscript) + f"({', '.join(moved)})" * bool(moved)

    def _print_Exp(self, call: Expr) -> str:
        return f"exp({self._print(call.args[0])})"

    def _print_Where(self, call: Expr) -> str:
        return "where({} > 0, {}, {})".format(*map(self._print, call.args))

    _print_Kink = _print_Where


def show(expression: Expr, fields: Mapping[str, Field]) -> str:
    return _Printer(fields).doprint(expression).replace("**", "^")
