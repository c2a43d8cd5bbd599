"""Optimizers. Each is a dataclass whose fields are all of its state, so that a checkpoint can hold it."""

from __future__ import annotations

from typing import ClassVar, Protocol

from torch import Tensor

from pinncli.models.model import Weights
from pinncli.settings import Stage
from pinncli.solver.collocation import Collocation
from pinncli.solver.optimizers.adam import Adam
from pinncli.solver.optimizers.lbfgs import Lbfgs
from pinncli.solver.optimizers.lm import LevenbergMarquardt


class Optimizer(Protocol):
    redraw_every: ClassVar[int]  # the default number of steps on one draw of points

    def rows(self, size: int) -> float:
        """How many residuals suit a model of `size` weights."""

    def flops(self, size: int, rows: int) -> float:
        """Roughly what a step costs, overheads included."""

    def step(self, collocation: Collocation, weights: Weights, stage: Stage, is_redrawn: bool) -> tuple[Tensor, Tensor]:
        """The new weights, and the residual of the old."""

    def resized(self) -> Optimizer:
        """The optimizer for a model that has grown."""


OPTIMIZERS: dict[str, type[Optimizer]] = {"lm": LevenbergMarquardt, "adam": Adam, "lbfgs": Lbfgs}
