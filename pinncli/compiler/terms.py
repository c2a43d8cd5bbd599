"""Expressions of the networks' outputs, evaluated in torch with their Jacobians. Everything trained on is a Term."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch
from sympy import Expr
from torch import Tensor

from pinncli.compiler.ansatz import Wiring
from pinncli.compiler.sites import find_sites
from pinncli.geometry.domain import Domain
from pinncli.models.jets import Sweep
from pinncli.models.model import Weights
from pinncli.problem.model import point_symbols
from pinncli.problem.nodes import derivative
from pinncli.problem.program import Array, Program

JET_ENTRIES = 300_000  # in a layer's jet for one block of points, so that it stays in a CPU's cache
MAX_BLOCK = 8192
GPU_FACTOR = 32


class Term:
    def __init__(self, expressions: Sequence[Expr], wirings: Sequence[Wiring], domain: Domain) -> None:
        self.expressions, self.sites, self.reads = find_sites(expressions, wirings)
        self.fixed, self.varying = point_symbols(domain), [read.name for read in self.reads]
        self.values = Program(self.expressions, self.fixed, self.varying, torch)
        self.places = [Program(site.point, self.fixed, arrays=torch) for site in self.sites]

    def __len__(self) -> int:
        return len(self.expressions)

    @cached_property
    def slopes(self) -> Program:
        """The derivative of each expression with respect to each read."""
        slopes = [derivative(expression, name) for expression in self.expressions for name in self.varying]
        return Program(slopes, self.fixed, self.varying, torch)

    def batches(self, points: np.ndarray, like: Weights) -> Iterator[Batch]:
        """The term on these points, in blocks that suit the width, the device and the precision of `like`."""
        entries = sum(like.model.networks[site.network].width * len(site.channels) for site in self.sites)
        block = min(max(JET_ENTRIES // max(entries, 1), 64), MAX_BLOCK) * (1 if like.theta.is_cpu else GPU_FACTOR)
        for part in np.array_split(points, -(-points.shape[1] // block), 1) if points.size else ():
            yield Batch(self, part, like.theta)

    def evaluate(self, weights: Weights, points: np.ndarray) -> np.ndarray:
        """A row of values for each expression."""
        blocks = (batch.values(weights).cpu().numpy() for batch in self.batches(points, weights))
        return np.concatenate([np.zeros((len(self), 0)), *blocks], 1)


class Batch:
    """A term on fixed points, with all that does not depend on the weights worked out."""

    def __init__(self, term: Term, points: np.ndarray, like: Tensor) -> None:
        self.term, self.count = term, points.shape[1]
        # Coordinates stay in float64 until they are scaled, as years near 1900 would lose their digits.
        self.columns = list(torch.tensor(points, dtype=torch.float64, device=like.device))
        places = (place(self.columns) for place in term.places)
        self.inputs = [site.inputs(at, self.columns[0]).to(like.dtype) for site, at in zip(term.sites, places)]
        self.for_values = term.values.prepare(self.columns)

    @cached_property
    def for_slopes(self) -> list[Array]:
        return self.term.slopes.prepare(self.columns)

    def read(self, weights: Weights, record: bool) -> tuple[list[Tensor], list[Sweep]]:
        runs = [
            weights.run(site.network, site.channels, jet, record) for site, jet in zip(self.term.sites, self.inputs)
        ]
        return [runs[read.site][0][read.output, read.channel] for read in self.term.reads], [run[1] for run in runs]

    def combine(self, reads: Sequence[Tensor]) -> Tensor:
        values = self.columns[0].new_empty(len(self.term), self.count)
        for row, value in zip(values, self.term.values.run(self.for_values, reads)):
            row[...] = value
        return values

    def values(self, weights: Weights) -> Tensor:
        return self.combine(self.read(weights, record=False)[0])


@dataclass(eq=False)
class Linearised:
    """A batch at given weights: its values, and their Jacobian by rows or as a product with a vector.

    With `about`, a better solution from any model, the expressions are replaced by their tangents at that solution.
    """

    batch: Batch
    weights: Weights
    about: Weights | None = None

    def __post_init__(self) -> None:
        reads, self.sweeps = self.batch.read(self.weights, record=True)
        self.reads = reads if self.about is None else self.batch.read(self.about, record=False)[0]
        self.values = self.batch.combine(self.reads)
        if self.about is not None:
            changes = [own - other for own, other in zip(reads, self.reads)]
            for row, values in enumerate(self.values):
                for change, slope in zip(changes, self.slopes[row * len(reads) :]):
                    values += slope * change

    @cached_property
    def slopes(self) -> list[Array]:
        return self.batch.term.slopes.run(self.batch.for_slopes, self.reads)

    def _pull(self, factors: dict[int, Array], sink: Callable[[int, str, Tensor, Tensor], None]) -> None:
        """Send a weighted sum of the expressions back through each site."""
        term, cotangents = self.batch.term, dict[int, Tensor]()
        for row, factor in factors.items():
            for read, slope in zip(term.reads, self.slopes[row * len(term.reads) :]):
                if isinstance(slope, float) and slope == 0:
                    continue
                if read.site not in cotangents:
                    inputs = self.batch.inputs[read.site]
                    cotangents[read.site] = inputs.new_zeros(term.sites[read.site].outputs, *inputs.shape[1:])
                cotangents[read.site][read.output, read.channel].add_(slope * factor)
        for site, cotangent in cotangents.items():
            self.sweeps[site].pull(cotangent, partial(sink, term.sites[site].network))

    def add_gradient(self, cotangent: Tensor, gradient: Tensor) -> None:
        """Add J.T @ cotangent, where the cotangent has the shape of the values."""

        def sink(network: int, name: str, outgoing: Tensor, incoming: Tensor) -> None:
            matrix, bias = self.weights.model.layer(gradient, network, name)
            matrix.addmm_(outgoing.flatten(1), incoming.flatten(1).T)
            bias.add_(outgoing[:, 0].sum(1))

        self._pull(dict(enumerate(cotangent)), sink)

    def write_rows(self, row: int, factor: Array, out: Tensor) -> None:
        """Write `factor` times one expression's Jacobian into `out`, as (weights, points).

        A point's value depends only on that point's activations, so one backward pass gives every point's gradient.
        """
        model, written = self.weights.model, set()

        def sink(network: int, name: str, outgoing: Tensor, incoming: Tensor) -> None:
            matrix, bias = model.layer(out, network, name)
            pairs = list(zip(outgoing.unsqueeze(1).unbind(2), incoming.unbind(1)))
            if (network, name) in written:
                bias.add_(outgoing[:, 0])
            else:
                written.add((network, name))
                bias.copy_(outgoing[:, 0])
                torch.mul(*pairs.pop(), out=matrix)
            for left, right in pairs:
                matrix.addcmul_(left, right)

        self._pull({row: factor}, sink)
        for network, slots in enumerate(model.slots):
            for name in slots:
                if (network, name) not in written:
                    for part in model.layer(out, network, name):
                        part.zero_()
