"""The keys that describe the domain."""

from __future__ import annotations

from collections.abc import Callable

from pinncli.errors import suggest
from pinncli.geometry.domain import Domain
from pinncli.problem.document import Node
from pinncli.problem.nodes import symbol
from pinncli.problem.scope import Declared, Scope, signature
from pinncli.storage.attachments import Attachments

MAX_COORDINATES = 100


def read_domain(section: Callable[[str], Node], scope: Scope, files: Attachments) -> Domain:
    domain = _domain(section("domain"), section("periodic"), scope)
    scope.enter(domain, _coordinate_system(section("coordinates")))
    return domain


def _domain(node: Node, periodic: Node, scope: Scope) -> Domain:
    ranges: dict[str, Node] = {}
    for key, entry in node.entries("x: [0, 1]").items():
        for text in key.split(","):
            name = signature(text.strip(), entry)[0]
            scope.declare(name, Declared("coordinate", entry, symbol(name)))
            ranges[name] = entry
    if len(ranges) > MAX_COORDINATES:
        raise node.error(f"the domain has more than {MAX_COORDINATES} coordinates", "Use fewer.")
    lower, upper = zip(*(_range(name, entry, scope) for name, entry in ranges.items()))
    names = tuple(ranges)
    wrapping = set()
    for item in periodic.items():
        name = signature(item.text(), item)[0]
        if name not in names:
            raise item.error(f"`{name}` is not a coordinate", suggest(name, names))
        wrapping.add(names.index(name))
    return Domain(names, lower, upper, frozenset(wrapping))


def _range(name: str, node: Node, scope: Scope) -> tuple[float, float]:
    if not isinstance(node.value, list) or len(node.value) != 2:
        raise node.error(f"`{name}` needs a range of two numbers", f"Write `{name}: [0, 1.5]`, with a decimal point.")
    low, high = map(scope.read_number, node.value)
    if not low < high:
        remedy = f"Put the lower end first: [{high:g}, {low:g}]." if high < low else "Give it two different ends."
        raise node.error(f"the range of `{name}` is empty", remedy)
    return low, high


def _coordinate_system(node: Node) -> str | None:
    if node.text() not in ("", "cartesian"):
        raise node.error(f"unknown coordinates `{node.text()}`", suggest(node.text(), ["cartesian"]))
    return node.text() or None
