"""The text of an expression as a tree. No name has a meaning yet, and nothing is run."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from pinncli.errors import InputError, Location

MAX_LENGTH = 20_000
MAX_NESTING = 60
NAME = r"[^\W\d]\w*"
COMPARISONS = ("=", "<", ">", "<=", ">=")

_LOOKALIKES = str.maketrans(
    dict.fromkeys("−–‐‑", "-")
    | dict.fromkeys("×·⋅∗", "*")
    | dict.fromkeys("′’", "'")
    | {"″": "''", "≤": "<=", "≥": ">=", "÷": "/", "\N{MICRO SIGN}": "\N{GREEK SMALL LETTER MU}"}
)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_NOTATION = {
    "|": "Write abs(x) for an absolute value.",
    ",": "Join places by `or` or `and`, as in `x = 0 or x = 1`, and list several entries in [ ].",
    "!": "Write gamma(n + 1) for a factorial. A test is one of =, <, >, <= and >=.",
    "in": "Write a range as 0 < x < 1.",
    "if": "Write where(test, a, b).",
    "√": "Write sqrt(x).",
    "∇": "Write grad(u), div(U), curl(U) or lap(u).",
    "∂": "Write u_x or diff(u, x).",
    "∫": "Write integral(expr, x) or integral(expr, (s, 0, t)).",
    "{": "Write a subscript without braces, as in u_xx, and group with round brackets.",
}
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>{NAME})(?P<primes>'*)
    |(?P<string>"[^"]*"|'[^']*')|(?P<sign>\*\*|[<>=]=|\S))""",
    re.VERBOSE,
)

Kind = Literal[
    "number", "string", "name", "call", "index", "list", "sum", "product", "power", "compare", "and", "or"
]  # fmt: skip


@dataclass(frozen=True)
class Tree:
    kind: Kind
    text: str = ""  # of a number, a string or a name, with its primes
    parts: tuple[Tree, ...] = ()
    signs: tuple[str, ...] = ()  # before each part of a sum or a product, or between those of a comparison

    def names(self) -> set[str]:
        own = {self.text.rstrip("'")} if self.kind in ("name", "call") else set()
        return own.union(*(part.names() for part in self.parts))


def normalise(text: str) -> str:
    """Typographic signs as the ASCII that they look like."""
    powers = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda found: f"^({found[0].translate(_SUPERSCRIPTS)})", text)
    return powers.translate(_LOOKALIKES)


def parse(text: str, where: Location) -> Tree:
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression is longer than {MAX_LENGTH} characters", "Split it into definitions.", where)
    parser = _Parser(normalise(text), where)
    tree = parser.expression()
    parser.expect("")
    return tree


class _Parser:
    """Recursive descent, with one method for each level of precedence."""

    def __init__(self, text: str, where: Location) -> None:
        self.text, self.where = text, where
        self.tokens = list(_TOKEN.finditer(text))
        self.position = self.depth = 0

    def peek(self) -> str:
        token = self.tokens[self.position][0].strip() if self.position < len(self.tokens) else ""
        return {"**": "^", "==": "="}.get(token, token)

    def take(self) -> str:
        token = self.peek()
        self.position += 1
        return token

    def expect(self, token: str) -> None:
        if self.peek() != token:
            raise self.unexpected(token)
        self.position += 1

    def unexpected(self, wanted: str = "") -> InputError:
        found = self.peek()
        before = self.tokens[self.position - 1][0].strip() if self.position else ""
        shown = self.text if len(self.text) < 80 else self.text[:77] + "..."
        if not self.text.strip():
            return InputError("a value is missing", "Write an expression here.", self.where)
        if not found:
            remedy = f"Add the missing `{wanted}`." if wanted else f"Add what follows `{before}`."
            return InputError(f"`{shown}` ends too early", remedy, self.where)
        if found == "," and (decimal := re.search(r"(\d+),(\d+)", self.text)):
            remedy = f"Write {decimal[1]}.{decimal[2]} for a decimal, and no separator for thousands."
        elif found in _NOTATION:
            remedy = _NOTATION[found]
        elif re.match(r"[\w(]", found) and re.search(r"[\w)\]'.]$", before):
            remedy = f"A product needs its `*`: write `{before}*{found}`."
        elif found.startswith("'"):
            remedy = "A prime follows the name of a function, as in y'. Otherwise write diff(expr, x)."
        else:
            remedy = "An expression is made of numbers, declared names, functions, brackets and + - * / ^."
        return InputError(f"cannot read `{found}` in `{shown}`", remedy, self.where)

    def expression(self, word: Literal["and", "or"] = "or") -> Tree:
        parts = []
        while True:
            parts.append(self.expression("and") if word == "or" else self.comparison())
            if self.peek() != word:
                return parts[0] if len(parts) == 1 else Tree(word, parts=tuple(parts))
            self.take()

    def comparison(self) -> Tree:
        parts, signs = [self.sum()], []
        while self.peek() in COMPARISONS:
            signs.append(self.take())
            parts.append(self.sum())
        return Tree("compare", parts=tuple(parts), signs=tuple(signs)) if signs else parts[0]

    def sum(self) -> Tree:
        parts, signs = [self.product()], ["+"]
        while self.peek() in ("+", "-"):
            signs.append(self.take())
            parts.append(self.product())
        return Tree("sum", parts=tuple(parts), signs=tuple(signs)) if parts[1:] else parts[0]

    def product(self) -> Tree:
        parts, signs = [self.signed()], ["*"]
        while self.peek() in ("*", "/", "&"):
            signs.append(self.take())
            parts.append(self.signed())
        return Tree("product", parts=tuple(parts), signs=tuple(signs)) if parts[1:] else parts[0]

    def signed(self) -> Tree:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise InputError(f"an expression nests over {MAX_NESTING} deep", "Split it into definitions.", self.where)
        if self.peek() in ("+", "-"):
            sign = self.take()
            tree = Tree("sum", parts=(self.signed(),), signs=(sign,))
        else:
            tree = self.atom()
            while self.peek() == "[":
                self.take()
                tree = Tree("index", parts=(tree, *self.until("]")))
            if self.peek() == "^":
                self.take()
                tree = Tree("power", parts=(tree, self.signed()))
        self.depth -= 1
        return tree

    def until(self, closing: str) -> tuple[Tree, ...]:
        parts = [] if self.peek() == closing else [self.expression()]
        while self.peek() == ",":
            self.take()
            parts.append(self.expression())
        self.expect(closing)
        return tuple(parts)

    def atom(self) -> Tree:
        if self.peek() in ("(", "["):
            bracket = self.take()
            parts = self.until(")" if bracket == "(" else "]")
            return parts[0] if bracket == "(" and len(parts) == 1 else Tree("list", bracket, parts)
        if not self.peek() or self.tokens[self.position]["sign"]:
            raise self.unexpected()
        token, text = self.tokens[self.position], self.take()
        if token["number"]:
            return Tree("number", text)
        if token["string"]:
            return Tree("string", text[1:-1])
        if self.peek() != "(":
            return Tree("name", text)
        self.take()
        return Tree("call", text, self.until(")"))
