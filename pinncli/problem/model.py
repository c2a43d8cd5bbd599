"""A problem as it was understood: what the file says, with no solver in it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from sympy import Expr, Symbol

from pinncli.errors import InputError, Location
from pinncli.geometry.domain import Domain, Place
from pinncli.problem.document import Node
from pinncli.problem.nodes import Probe, symbol
from pinncli.problem.program import evaluate


def coordinate_symbols(domain: Domain) -> list[Symbol]:
    return [symbol(name) for name in domain.names]


def normal_symbols(domain: Domain) -> list[Symbol]:
    return [symbol(f"normal.{name}") for name in domain.names]


def point_symbols(domain: Domain) -> list[Symbol]:
    """A symbol for each row of a set of points."""
    return coordinate_symbols(domain) + normal_symbols(domain)


def values_at(
    expressions: Sequence[Expr], domain: Domain, points: np.ndarray, given: Mapping[Expr, np.ndarray] | None = None
) -> np.ndarray:
    return evaluate(expressions, {**dict(zip(point_symbols(domain), points)), **(given or {})})


@dataclass(frozen=True)
class Field:
    name: str
    arguments: tuple[str, ...]

    @property
    def symbols(self) -> list[Symbol]:
        return [symbol(name) for name in self.arguments]

    @property
    def probe(self) -> Probe:
        return Probe.of(self.name, self.symbols)


@dataclass(frozen=True)
class Statement:
    """One scalar equation or condition: `residual` is zero throughout `place`."""

    residual: Expr
    place: Place
    name: str
    where: Location
    is_condition: bool

    def error(self, message: str, remedy: str) -> InputError:
        return InputError(message, remedy, self.where)


@dataclass(frozen=True)
class DataFile:
    path: Path
    columns: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Problem:
    title: str
    domain: Domain
    fields: dict[str, Field]
    constants: dict[str, Expr]
    definitions: dict[str, Expr]  # the scalar ones, which are outputs too
    statements: tuple[Statement, ...]
    free: Place  # edges that need no condition
    reference: dict[str, Expr] | DataFile | None
    document: Node

    @property
    def equations(self) -> list[Statement]:
        return [statement for statement in self.statements if not statement.is_condition]

    @property
    def conditions(self) -> list[Statement]:
        return [statement for statement in self.statements if statement.is_condition]
