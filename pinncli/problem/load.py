"""A document as a Problem."""

from __future__ import annotations

import numpy as np
from sympy import Expr

from pinncli.errors import InputError, Location, suggest
from pinncli.geometry.domain import Domain
from pinncli.problem.document import Node
from pinncli.problem.domains import read_domain
from pinncli.problem.keys import PROBLEM_KEYS
from pinncli.problem.model import DataFile, Field, Problem, normal_symbols
from pinncli.problem.nodes import Probe
from pinncli.problem.places import PlaceReader
from pinncli.problem.scope import Declared, Scope, signature
from pinncli.problem.statements import StatementReader
from pinncli.storage.attachments import Attachments

EXAMPLES = {"domain": "domain: {x: [0, 1]}", "fields": "fields: [u]", "equations": "equations: u_xx = 1"}


def load_problem(document: Node, files: Attachments) -> Problem:
    sections = document.entries("fields: [u]", PROBLEM_KEYS)
    for key, example in EXAMPLES.items():
        if key not in sections or not sections[key].value:
            where = sections[key].where if key in sections else Location(document.where.source, 1)
            raise InputError(f"`{key}` is missing or empty", f"Add it, as in `{example}`.", where)

    def section(key: str) -> Node:
        return sections.get(key, Node("", document.where))

    scope = Scope()
    for key, kind in (("constants", "constant"), ("definitions", "definition")):
        for text, node in section(key).entries("nu: 0.01").items():
            name, arguments = signature(text, node)
            scope.declare(name, Declared(kind, node, arguments=arguments))
    domain = read_domain(section, scope, files)
    fields = _fields(section("fields"), domain, scope)
    constants, definitions = _scalars(scope, "constant", domain), _scalars(scope, "definition", domain)
    statements, free = StatementReader(scope, PlaceReader(scope, domain), fields).read(sections)
    reference = _reference(section("reference"), scope, [*fields, *definitions], files)
    title = section("title").text()
    return Problem(title, domain, fields, constants, definitions, tuple(statements), free, reference, document)


def _fields(node: Node, domain: Domain, scope: Scope) -> dict[str, Field]:
    declared: list[tuple[str, str, Node]] = []
    for item in node.items():
        if isinstance(item.value, dict):
            declared += [(text, kind.text() or "real", kind) for text, kind in item.value.items()]
        else:
            declared.append((item.text(), "real", item))
    fields = {}
    for text, kind, item in declared:
        name, arguments = signature(text, item)
        if kind != "real":
            raise item.error(f"unknown kind of field `{kind}`", suggest(kind, ["real"]))
        for argument in arguments or ():
            if argument not in domain.names or (arguments or ()).count(argument) > 1:
                raise item.error(f"`{argument}` is not a coordinate, or is repeated", suggest(argument, domain.names))
        fields[name] = Field(name, arguments or domain.names)
        scope.declare(name, Declared("field", item, fields[name].probe, fields[name].arguments))
    return fields


def _scalars(scope: Scope, kind: str, domain: Domain) -> dict[str, Expr]:
    """Read every name of a kind, so that a fault in an unused one shows too."""
    values = {
        name: scope.lookup(name)
        for name, entry in scope.names.items()
        if entry.kind == kind and all(argument in scope.names for argument in entry.arguments or ())
    }
    return {
        name: value for name, value in values.items() if not np.ndim(value) and not value.has(*normal_symbols(domain))
    }


def _reference(node: Node, scope: Scope, outputs: list[str], files: Attachments) -> dict[str, Expr] | DataFile | None:
    if isinstance(node.value, str):
        if "=" in node.value:
            raise node.error("a reference formula is a `name: formula` entry", "For example `reference: {u: sin(x)}`.")
        return DataFile(files.find(node.value, node.where)) if node.value else None
    entries = node.entries("u: sin(x)")
    if "file" in entries and "file" not in outputs:
        node.entries("file: a.csv", ["file", "columns"])
        columns = entries["columns"].entries("u: speed") if "columns" in entries else {}
        path = files.find(entries["file"].text(), entries["file"].where)
        return DataFile(path, {name: column.text() for name, column in columns.items()})
    formulas = {}
    for name, entry in node.entries("u: sin(x)", outputs).items():
        formulas[name] = scope.read(entry)
        if np.ndim(formulas[name]) or formulas[name].has(Probe, *scope.normal.values()):
            raise entry.error(f"the reference for `{name}` is not a formula", "Use only coordinates and constants.")
    return formulas
