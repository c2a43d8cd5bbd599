"""The keys `fields` and `unknowns`. An unknown is a field with no arguments."""

from __future__ import annotations

import math

from sympy import Expr

from pinncli.errors import suggest
from pinncli.geometry.domain import Domain
from pinncli.problem.complexes import joined
from pinncli.problem.document import Node
from pinncli.problem.model import Field
from pinncli.problem.names import Declared, signature
from pinncli.problem.scope import Scope

KINDS = ("real", "complex", "positive")


def _declarations(node: Node, default: str) -> list[tuple[str, Node]]:
    """Names with what is said of each, from a list, a mapping, or a list with mappings in it."""
    found: list[tuple[str, Node]] = []
    for item in node.items():
        found += item.value.items() if isinstance(item.value, dict) else [(item.text(), Node(default, item.where))]
    return found


def read_fields(node: Node, domain: Domain, scope: Scope) -> tuple[dict[str, Field], dict[str, Expr]]:
    """The real fields that are sought, and each of the user's fields in terms of them."""
    fields: dict[str, Field] = {}
    values: dict[str, Expr] = {}
    for text, item in _declarations(node, "real"):
        (name, stated), kind = signature(text, item), item.text().lower() or "real"
        if kind not in KINDS:
            raise item.error(f"unknown kind of field `{kind}`", suggest(kind, KINDS))
        arguments = stated or domain.names
        for argument in arguments:
            if argument not in domain.names:
                raise item.error(f"`{argument}` is not a coordinate", suggest(argument, domain.names))
        names = [f"{name}.re", f"{name}.im"] if kind == "complex" else [name]
        parts = [Field(part, arguments, limits=(0 if kind == "positive" else -math.inf, math.inf)) for part in names]
        values[name] = joined(parts[0].probe, parts[1].probe) if kind == "complex" else parts[0].probe
        scope.declare(name, Declared("field", item, values[name], arguments))
        scope.is_complex |= kind == "complex"
        fields |= {part.name: part for part in parts}
    return fields, values


def read_unknowns(node: Node, scope: Scope) -> dict[str, Field]:
    unknowns = {}
    for text, item in _declarations(node, ""):
        name, arguments = signature(text, item)
        if arguments:
            raise item.error(f"the unknown `{name}` has arguments", "An unknown is a number: move it to `fields`.")
        is_bare = isinstance(item.value, str)
        entries = {"guess": item} if is_bare else item.entries("guess: 1", ["guess", "min", "max"])
        numbers = {key: scope.read_number(entry) for key, entry in entries.items() if entry.value}
        low, high = numbers.get("min", -math.inf), numbers.get("max", math.inf)
        if not low <= numbers.get("guess", low) <= high or low == high:
            raise item.error(f"the limits of `{name}` exclude its guess, or each other", "Keep min < guess < max.")
        unknowns[name] = Field(name, (), limits=(low, high), guess=numbers.get("guess"))
        scope.declare(name, Declared("unknown", item, unknowns[name].probe))
    return unknowns
