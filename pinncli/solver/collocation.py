"""The least-squares problem on one draw of points: its residual vector and its Jacobian."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from pinncli.compiler.compile import Constraint
from pinncli.compiler.jacobians import Linearised
from pinncli.compiler.terms import Batch, Term
from pinncli.models.model import Weights
from pinncli.solver.cells import Draw


class Collocation:
    def __init__(
        self, constraints: Sequence[Constraint], draws: Sequence[Draw], emphasis: Sequence[np.ndarray], like: Weights
    ) -> None:
        """`emphasis` holds a weight for each statement of each constraint."""
        self.batches: list[Batch] = []
        self.factors: list[Tensor] = []
        for constraint, draw, weights in zip(constraints, draws, emphasis):
            batches = list(constraint.term.batches(draw.points, like))
            self.batches += batches
            factors = like.theta.new_tensor(weights[:, None] * np.sqrt(draw.shares))
            self.factors += factors.split([batch.count for batch in batches], 1)
        self.rows = sum(factor.numel() for factor in self.factors)
        self.largest_batch = max(batch.count for batch in self.batches)

    def joined(self, values: Iterable[Tensor]) -> Tensor:
        return torch.cat([(value * factor).to(factor.dtype).flatten() for value, factor in zip(values, self.factors)])

    def split(self, vector: Tensor) -> list[Tensor]:
        parts = vector.split([factor.numel() for factor in self.factors])
        return [part.view_as(factor) for part, factor in zip(parts, self.factors)]

    def residual(self, weights: Weights) -> Tensor:
        return self.joined(batch.values(weights) for batch in self.batches)

    def linearised(self, weights: Weights, about: Weights | None = None) -> Iterator[Linearised]:
        return (Linearised(batch, weights, about) for batch in self.batches)

    def residual_and_gradient(self, weights: Weights) -> tuple[Tensor, Tensor]:
        """The gradient is that of half the squared residual."""
        gradient, values = torch.zeros_like(weights.theta), []
        for part, factor in zip(self.linearised(weights), self.factors):
            part.add_gradient(part.values * factor.square(), gradient)
            values.append(part.values)
        return self.joined(values), gradient

    def transposed_times(self, parts: Sequence[Linearised], vector: Tensor) -> Tensor:
        product = torch.zeros_like(parts[0].weights.theta)
        for part, factor, share in zip(parts, self.factors, self.split(vector)):
            part.add_gradient(share * factor, product)
        return product

    def blocks(self, parts: Iterable[Linearised], buffer: Tensor) -> Iterator[Tensor]:
        """Fill the columns of `buffer` with rows of the Jacobian, yielding their residuals whenever it is full."""
        residuals: list[Tensor] = []
        filled = 0
        for part, factors in zip(parts, self.factors):
            for row, factor in enumerate(factors):
                if filled + len(factor) > buffer.shape[1]:
                    yield torch.cat(residuals)
                    residuals, filled = [], 0
                part.write_rows(row, factor, buffer[:, filled : filled + len(factor)])
                residuals.append(part.values[row] * factor)
                filled += len(factor)
        yield torch.cat(residuals)

    def by_statement(self, residual: Tensor) -> list[float]:
        """Each statement's part of the residual's norm."""
        squares: dict[Term, Tensor] = {}
        for batch, part in zip(self.batches, self.split(residual)):
            squares[batch.term] = part.square().sum(1) + squares.get(batch.term, 0)
        return torch.cat(list(squares.values())).sqrt().tolist()
