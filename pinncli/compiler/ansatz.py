"""How the user's fields are made of networks: what each network is fed, and what is done with its outputs."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Expr

from pinncli.compiler.system import System
from pinncli.problem import serial
from pinncli.problem.nodes import symbol


@dataclass(frozen=True)
class Feature:
    """An input of a network, as a function of its arguments."""

    expression: Expr
    argument: str | None  # the coordinate that it stands for, if it stands for one
    reach: float = 1  # how far it moves, at its steepest, over half of that coordinate's range


@dataclass(frozen=True)
class Wiring:
    """One network's inputs and outputs."""

    outputs: tuple[str, ...]
    arguments: tuple[str, ...]
    features: tuple[Feature, ...]


@dataclass(frozen=True)
class Ansatz:
    wirings: tuple[Wiring, ...]
    forms: dict[str, Expr]  # each of the user's fields, in terms of the networks' outputs

    def encoded(self) -> dict[str, Any]:
        wirings = [
            {
                "outputs": wiring.outputs,
                "arguments": wiring.arguments,
                "features": [serial.encode(feature.expression) for feature in wiring.features],
            }
            for wiring in self.wirings
        ]
        return {"wirings": wirings, "forms": {name: serial.encode(form) for name, form in self.forms.items()}}

    @classmethod
    def decoded(cls, plain: dict[str, Any]) -> Ansatz:
        wirings = []
        for each in plain["wirings"]:
            features = tuple(Feature(serial.decode(feature), None) for feature in each["features"])
            wirings.append(Wiring(tuple(each["outputs"]), tuple(each["arguments"]), features))
        return cls(tuple(wirings), {name: serial.decode(form) for name, form in plain["forms"].items()})


def wire(system: System) -> tuple[Wiring, ...]:
    """One network for the fields of each set of arguments."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for name, field in system.fields.items():
        groups.setdefault(field.arguments, []).append(name)
    return tuple(
        Wiring(tuple(outputs), arguments, tuple(each for name in arguments for each in _features(system, name)))
        for arguments, outputs in groups.items()
    )


def _features(system: System, name: str) -> list[Feature]:
    """A coordinate scaled to [-1, 1], or put on a circle so that every derivative is periodic."""
    domain = system.domain
    axis = domain.names.index(name)
    unit = (symbol(name) - float(domain.centre[axis])) / float(domain.size[axis] / 2)
    if axis not in domain.periodic:
        return [Feature(unit, name)]
    return [Feature(function(sympy.pi * unit), name, math.pi) for function in (sympy.cos, sympy.sin)]
