"""Values that depend on a test: `where`, and a constant with a value for each region."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np
from sympy import Expr

from pinncli.errors import Misuse
from pinncli.problem import vectors
from pinncli.problem.document import Node
from pinncli.problem.limits import bounded
from pinncli.problem.nodes import Where
from pinncli.problem.syntax import Tree, parse
from pinncli.problem.vectors import Value


class Chooser:
    def __init__(self, regions: Mapping[str, Node], real: Callable[[Tree, Mapping[str, Value]], Expr]) -> None:
        self.regions, self.real = regions, real

    def __call__(self, test: Tree, passed: Value, failed: Value, local: Mapping[str, Value]) -> Value:
        """`passed` where the test holds, and `failed` elsewhere."""
        if np.ndim(passed) or np.ndim(failed):
            vectors.add([passed, failed])  # refuses two shapes
            return np.frompyfunc(lambda a, b: self(test, a, b, local), 2, 1)(passed, failed)
        if test.kind == "name" and test.text in self.regions:
            region = self.regions[test.text]
            return self(parse(region.text(), region.where), passed, failed, {})
        if test.kind in ("and", "or"):
            result = passed if test.kind == "and" else failed
            for part in reversed(test.parts):
                sides = (result, failed) if test.kind == "and" else (passed, result)
                result = self(part, *sides, local)
            return result
        if test.kind != "compare":
            raise Misuse("a test is needed here", "For example x < 1, or 0 < x < 1 and t > 2.")
        values = [self.real(part, local) for part in test.parts]
        for sign, left, right in reversed(list(zip(test.signs, values, values[1:]))):
            level = right - left if "<" in sign else left - right
            if sign == "=":
                passed = Where(level, failed, Where(-level, failed, passed))
            else:
                passed = Where(-level, failed, passed) if "=" in sign else Where(level, passed, failed)
        return bounded(passed)
