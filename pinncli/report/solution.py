"""A trained solution as a function of points: the user's fields and scalar definitions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from pinncli.compiler.ansatz import Ansatz
from pinncli.compiler.gauge import Gauge
from pinncli.compiler.system import substitute
from pinncli.compiler.terms import Term
from pinncli.models.model import Weights
from pinncli.problem.model import Problem


@dataclass(frozen=True)
class Solution:
    problem: Problem
    ansatz: Ansatz
    gauges: dict[str, Gauge]
    weights: Weights

    @property
    def outputs(self) -> list[str]:
        return [*self.problem.fields, *self.problem.definitions]

    def values(self, names: Sequence[str], points: np.ndarray) -> dict[str, np.ndarray]:
        problem = self.problem
        known = {name: field.probe for name, field in problem.fields.items()} | problem.definitions
        expressions = [substitute(known[name], self.ansatz.forms, problem.fields) for name in names]
        with torch.inference_mode():
            rows = Term(expressions, self.ansatz.wirings, problem.domain).evaluate(self.weights, points)
        return dict(zip(names, rows))
