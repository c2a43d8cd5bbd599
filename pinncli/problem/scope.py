"""What the names in an expression mean, and its value as sympy."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import sympy
from sympy import Expr, Symbol

from pinncli.errors import Misuse, suggest
from pinncli.geometry.domain import Domain
from pinncli.problem import vectors
from pinncli.problem.complexes import NotAnalytic, split
from pinncli.problem.curved import frame_of
from pinncli.problem.document import Node
from pinncli.problem.functions import SCALAR_FUNCTIONS, number, power
from pinncli.problem.model import normal_symbols
from pinncli.problem.nodes import Probe, Where, stated_derivative, symbol
from pinncli.problem.syntax import NAME, Tree, normalise, parse
from pinncli.problem.vectors import Value, components, describe, each

MAX_ORDER = 12
MAX_NODES = 50_000
BUILT_IN = {"pi": sympy.pi, "π": sympy.pi}

Locals = Mapping[str, Value]


@dataclass
class Declared:
    kind: str  # constant, coordinate, field, unknown, definition or table
    node: Node
    value: Value | None = None  # a constant or a definition is read when it is first used
    arguments: tuple[str, ...] | None = None
    function: Callable[..., Expr] | None = None  # of a table


@contextmanager
def located(node: Node) -> Iterator[None]:
    try:
        yield
    except Misuse as fault:
        raise node.error(*fault.args) from None
    except NotAnalytic as fault:
        raise node.error(f"{fault} is given a complex value", "Give it re(...), im(...) or abs(...).") from None
    except RecursionError:
        raise node.error("definitions nest too deeply here", "Use fewer that depend on each other.") from None


def signature(text: str, node: Node) -> tuple[str, tuple[str, ...] | None]:
    """The name and the arguments of `k(x, y)`, or of a bare `k`."""
    found = re.fullmatch(rf"({NAME})\s*(?:\(\s*({NAME}(?:\s*,\s*{NAME})*)\s*\))?", normalise(text))
    if not found or found[1] in ("and", "or"):
        raise node.error(f"`{text}` is not a name", "A name is letters, digits and `_`, and starts with a letter.")
    return found[1], tuple(re.findall(NAME, found[2])) if found[2] else None


@lru_cache(maxsize=100_000)
def _size(expression: Expr) -> int:
    return 1 if isinstance(expression, Probe) else 1 + sum(map(_size, expression.args))


def _is_piecewise_constant(value: Expr) -> bool:
    """Numbers, unknowns, and choices between them."""
    if isinstance(value, Probe) or value.is_Symbol:
        return isinstance(value, Probe) and not value.point
    return all(map(_is_piecewise_constant, value.args[isinstance(value, Where) :]))


def _bounded(value: Value) -> Value:
    if sum(map(_size, components(value))) > MAX_NODES:
        raise Misuse(f"this expands to more than {MAX_NODES} terms", "Make an inner expression a field of its own.")
    return value


class Scope:
    def __init__(self) -> None:
        self.names: dict[str, Declared] = {}
        self.coordinates: tuple[str, ...] = ()
        self.normal: dict[Symbol, Symbol] = {}
        self.functions: dict[str, tuple[Callable[..., Value], int | None]] = {**SCALAR_FUNCTIONS, **vectors.ALGEBRA}
        self.forms: dict[str, Callable[[Sequence[Tree], Locals], Value]] = {"where": self._where, "diff": self._diff}
        self.regions: dict[str, Node] = {}
        self.is_complex = False
        self._reading: list[str] = []

    def declare(self, name: str, entry: Declared) -> None:
        if earlier := self.names.get(name):
            remedy = f"Rename it here or at {earlier.node.where}."
            raise entry.node.error(f"`{name}` is already a {earlier.kind}", remedy)
        self.names[name] = entry

    def enter(self, domain: Domain) -> None:
        """Give the operators their coordinates."""
        self.coordinates = domain.names
        frame = frame_of(domain)
        # `u_n` sums these times the derivatives along the coordinates, of which an angle is not a length.
        self.normal = {
            symbol(domain.names[axis]): normal_symbols(domain)[axis] / frame.scale(symbol(domain.names[axis]))
            for axis in domain.space
        }
        self.functions |= frame.operators()

    def read(self, node: Node, local: Locals | None = None) -> Value:
        with located(node):
            return self.value(parse(node.text(), node.where), local or {})

    def read_number(self, node: Node) -> float:
        with located(node):
            return self.real_number(self.read(node))

    def residual(self, node: Node, local: Locals | None = None) -> Value:
        """`left - right` of an equation."""
        tree = parse(node.text(), node.where)
        with located(node):
            if tree.kind in ("and", "or") or (tree.kind == "compare" and tree.signs != ("=",)):
                raise Misuse("an equation has one `=`, and no `<` or `>`", "List several equations as [a = b, c = d].")
            if tree.kind == "compare":
                tree = Tree("sum", parts=tree.parts, signs=("+", "-"))
            return self.value(tree, local or {})

    @staticmethod
    def real_number(value: Value) -> float:
        if np.ndim(value) or not value.is_number or value.has(sympy.I):
            raise Misuse("a real number is needed here", "Use only numbers and constants.")
        return float(number(value))

    def scalar(self, tree: Tree, local: Locals) -> Expr:
        value = self.value(tree, local)
        if np.ndim(value):
            raise Misuse(f"a scalar is needed, and this is {describe(value)}", "Pick a component, as in U[0].")
        return value

    def value(self, tree: Tree, local: Locals) -> Value:
        match tree.kind:
            case "number":
                return number(float(tree.text))
            case "name":
                return self._named(tree.text, local)[0]
            case "call":
                return _bounded(self._call(tree, local))
            case "list":
                return vectors.stack([self.value(part, local) for part in tree.parts])
            case "index":
                return self._index(self.value(tree.parts[0], local), [self.value(at, local) for at in tree.parts[1:]])
            case "power":
                return power(*(self.scalar(part, local) for part in tree.parts))
            case "sum":
                terms = [self.value(part, local) for part in tree.parts]
                return _bounded(vectors.add([-term if sign == "-" else term for sign, term in zip(tree.signs, terms)]))
            case "product" if "&" not in tree.signs:
                factors = [
                    power(self.scalar(part, local), -sympy.S.One) if sign == "/" else self.value(part, local)
                    for sign, part in zip(tree.signs, tree.parts)
                ]
                return _bounded(vectors.multiply(factors))
        raise Misuse("a test or a quoted text stands where a value is needed", "A test goes in where(test, a, b).")

    def lookup(self, name: str) -> Value:
        entry = self.names[name]
        if entry.value is None:
            entry.value = self._expand(name, {})
        return entry.value

    def _expand(self, name: str, local: Locals) -> Value:
        entry = self.names[name]
        if entry.function is not None:
            return entry.function(*(self._named(argument, local)[0] for argument in entry.arguments or ()))
        if name in self._reading:
            circle = " -> ".join([*self._reading[self._reading.index(name) :], name])
            raise entry.node.error(f"`{name}` depends on itself: {circle}", "Give one of them a value of its own.")
        self._reading.append(name)
        value = (
            self._by_region(entry.node, local) if isinstance(entry.node.value, dict) else self.read(entry.node, local)
        )
        self._reading.pop()
        if entry.kind != "constant":
            return value
        if not all(_is_piecewise_constant(part) for part in components(value)):
            raise entry.node.error(f"the constant `{name}` varies", "Move it to `definitions`.")
        with located(entry.node):
            return each(lambda part: number(part) if part.is_number else part, value)

    def _by_region(self, node: Node, local: Locals) -> Value:
        if not self.regions:
            raise node.error("a value for each region needs `regions`", "Add it, as in `regions: {glass: y < 0.5}`.")
        (_, last), *others = reversed(node.entries("", list(self.regions)).items())
        value = self.read(last, local)
        for region, entry in others:
            with located(entry):
                value = self.choose(Tree("name", region), self.read(entry, local), value, local)
        return value

    def _named(self, text: str, local: Locals) -> tuple[Value, tuple[str, ...] | None]:
        """The value of a name with its subscript and primes, and its arguments if it is a function."""
        name = text.rstrip("'")
        arguments = None
        if name in local:
            value = local[name]
        elif name in self.names:
            value, arguments = self.lookup(name), self._arguments(name)
        elif name in BUILT_IN:
            value = BUILT_IN[name]
        elif name == "i" and self.is_complex:
            value = sympy.I
        elif name == "normal" and self.normal:
            value = vectors.stack(list(self.normal.values()))
        else:
            value, arguments = self._subscripted(name)
        if name == text:
            return value, arguments
        varying = [each for each in arguments or () if any(part.has(symbol(each)) for part in components(value))]
        if len(varying) != 1:
            raise Misuse(f"`{text}` needs a function of one variable", f"Name the coordinate, as in {name}_x.")
        return self.differentiate(value, [symbol(varying[0])] * (len(text) - len(name))), arguments

    def _arguments(self, name: str) -> tuple[str, ...] | None:
        entry = self.names[name]
        return None if entry.kind in ("constant", "coordinate", "unknown") else entry.arguments or self.coordinates

    def _subscripted(self, name: str) -> tuple[Value, tuple[str, ...] | None]:
        splits = [(name[:at], name[at + 1 :]) for at, letter in enumerate(name) if letter == "_"]
        splits = [(base, suffix) for base, suffix in splits if base in self.names and self._arguments(base)]
        if not splits:
            if name in self.functions or name in self.forms:
                raise Misuse(
                    f"`{name}` is a function, and is not declared as a name", f"Write {name}(...), or declare it."
                )
            remedy = (
                "Write exp(1), or declare it."
                if name == "e"
                else "Declare it in `constants`, `definitions` or `fields`."
            )
            raise Misuse(f"`{name}` is not declared", suggest(name, [*self.names, "pi"], remedy))
        readings = [(base, spelt) for base, suffix in splits for spelt in self._spellings(suffix[: 40 * MAX_ORDER])]
        base = readings[0][0] if readings else splits[-1][0]
        value, arguments = self.lookup(base), self._arguments(base) or ()
        if np.ndim(value):
            raise Misuse(f"`{name}` is a subscript on {describe(value)}", f"Write {base}[0], or diff({base}, x).")
        if len(readings) > 1:
            raise Misuse(f"`{name}` has two readings", f"Write it with diff({base}, ...), or rename a coordinate.")
        known = self.coordinates if self.names[base].kind == "definition" else arguments
        if not readings or any(each not in known for each in readings[0][1] if each in self.coordinates):
            raise Misuse(f"`{name}` is not a derivative of `{base}`", f"`{base}` depends on {', '.join(known)}.")
        for each_name in readings[0][1]:
            if each_name in self.coordinates:
                value = self.differentiate(value, [symbol(each_name)])
            else:
                value = sympy.Add(*(part * self.differentiate(value, [axis]) for axis, part in self.normal.items()))
        return value, arguments

    def _spellings(self, suffix: str) -> list[tuple[str, ...]]:
        """Up to two ways to read a subscript as coordinates and `n`."""
        letters = dict.fromkeys([*self.coordinates, *(["n"] if self.normal else [])])
        found: dict[int, list[tuple[str, ...]]] = {len(suffix): [()]}
        for at in reversed(range(len(suffix))):
            ways = [(each, *rest) for each in letters if suffix.startswith(each, at) for rest in found[at + len(each)]]
            found[at] = found[at + 1] if suffix[at] == "_" else ways[:2]
        return [spelt for spelt in found[0] if spelt]

    def differentiate(self, value: Value, variables: Sequence[Symbol]) -> Value:
        for variable in variables:
            value = _bounded(each(lambda entry, variable=variable: stated_derivative(entry, variable), value))  # type: ignore[misc]
            if any(sum(probe.orders) > MAX_ORDER for part in components(value) for probe in part.atoms(Probe)):
                raise Misuse(f"a derivative is above order {MAX_ORDER}", "Make a lower derivative a field of its own.")
        return value

    def _index(self, value: Value, indices: Sequence[Value]) -> Value:
        shape = np.shape(value)
        fits = (isinstance(at, sympy.Integer) and 0 <= at < size for at, size in zip(indices, shape))
        if not 0 < len(indices) <= len(shape) or not all(fits):
            raise Misuse(f"{describe(value)} has no component {list(indices)}", "Components count from 0.")
        return value[tuple(map(int, indices))]

    def _call(self, tree: Tree, local: Locals) -> Value:
        name = tree.text.rstrip("'")
        is_ours = name in self.names or name in local or name in BUILT_IN
        if not is_ours and tree.text in self.forms:
            return self.forms[name](tree.parts, local)
        if not is_ours and tree.text in self.functions:
            function, count = self.functions[name]
            if len(tree.parts) != count and (count is not None or len(tree.parts) < 2):
                raise Misuse(f"{name} is given {len(tree.parts)} arguments", f"It takes {count or '2 or more'}.")
            read = self.scalar if name in SCALAR_FUNCTIONS else self.value
            return function(*(read(part, local) for part in tree.parts))
        if not is_ours and not any(name.startswith(f"{base}_") for base in self.names):
            remedy = suggest(
                name, [*self.functions, *self.forms, *self.names], "Declare it, or see the list of functions."
            )
            raise Misuse(f"`{name}` is not a function", remedy)
        stated = (self.names[tree.text].arguments or ()) if tree.text in self.names else ()
        if not set(stated) <= set(self.coordinates) and len(tree.parts) == len(stated):  # a law, such as D(u)
            return self._expand(name, {each: self.value(at, local) for each, at in zip(stated, tree.parts)})
        value, arguments = self._named(tree.text, local)
        if arguments is None:
            raise Misuse(f"`{name}` is not a function", f"A product needs its `*`: write {name}*(...).")
        moved = self._point(tree, arguments, local)
        return each(lambda part: part.xreplace(moved), value)

    def _point(self, call: Tree, arguments: tuple[str, ...], local: Locals) -> dict[Symbol, Expr]:
        """The coordinates in `u(0, t)` or `u(x=0)`."""
        point = {}
        for part in call.parts:
            if part.kind == "compare" and part.signs == ("=",) and part.parts[0].text in arguments:
                point[symbol(part.parts[0].text)] = self.scalar(part.parts[1], local)
        if not point and len(call.parts) == len(arguments):
            point = {symbol(name): self.scalar(part, local) for name, part in zip(arguments, call.parts)}
        if not point or len(point) != len(call.parts):
            forms = f"{call.text}({', '.join(arguments)}) or {call.text}({arguments[0]}=0)"
            raise Misuse(
                f"`{call.text}` is given the wrong arguments", f"Write {forms}, or {call.text}*(...) for a product."
            )
        return point

    def _diff(self, parts: Sequence[Tree], local: Locals) -> Value:
        variables: list[Symbol] = []
        for part in parts[1:]:
            given = self.scalar(part, local)
            if isinstance(given, Symbol):
                variables.append(given)
            elif variables and isinstance(given, sympy.Integer) and 1 <= given <= MAX_ORDER:
                variables += variables[-1:] * (int(given) - 1)
            else:
                variables = []
                break
        if not variables:
            remedy = "Write diff(expr, x) or diff(expr, x, 2)."
            raise Misuse(f"diff takes a coordinate, and an order from 1 to {MAX_ORDER}", remedy)
        return self.differentiate(self.value(parts[0], local), variables)

    def _where(self, parts: Sequence[Tree], local: Locals) -> Value:
        if len(parts) != 3:
            raise Misuse(f"where is given {len(parts)} arguments", "Write where(test, a, b).")
        return self.choose(parts[0], self.value(parts[1], local), self.value(parts[2], local), local)

    def choose(self, test: Tree, passed: Value, failed: Value, local: Locals) -> Value:
        """`passed` where the test holds, and `failed` elsewhere."""
        if np.ndim(passed) or np.ndim(failed):
            vectors.add([passed, failed])  # refuses two shapes
            return np.frompyfunc(lambda a, b: self.choose(test, a, b, local), 2, 1)(passed, failed)
        if test.kind == "name" and test.text in self.regions:
            region = self.regions[test.text]
            return self.choose(parse(region.text(), region.where), passed, failed, {})
        if test.kind in ("and", "or"):
            result = passed if test.kind == "and" else failed
            for part in reversed(test.parts):
                sides = (result, failed) if test.kind == "and" else (passed, result)
                result = self.choose(part, *sides, local)
            return result
        if test.kind != "compare":
            raise Misuse("a test is needed here", "For example x < 1, or 0 < x < 1 and t > 2.")
        values = [self.scalar(part, local) for part in test.parts]
        for sign, left, right in reversed(list(zip(test.signs, values, values[1:]))):
            if split(left - right)[1] != 0:
                raise NotAnalytic("a comparison")
            level = right - left if "<" in sign else left - right
            if sign == "=":
                passed = Where(level, failed, Where(-level, failed, passed))
            else:
                passed = Where(-level, failed, passed) if "=" in sign else Where(level, passed, failed)
        return passed
