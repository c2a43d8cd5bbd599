"""The places in a problem file, such as `y = 0 and x < 0.5`, as patches of the domain."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import sympy
from sympy import Expr

from pinncli.errors import suggest
from pinncli.geometry.domain import Domain, Patch, Place
from pinncli.problem.document import Node
from pinncli.problem.functions import Misuse
from pinncli.problem.model import coordinate_symbols, normal_symbols, values_at
from pinncli.problem.nodes import Probe, derivative
from pinncli.problem.scope import Scope, located
from pinncli.problem.syntax import Tree, parse

MAX_PATCHES = 1_000


@dataclass(frozen=True)
class Positive:
    domain: Domain
    level: Expr

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return values_at([self.level], self.domain, points)[0] >= 0


@dataclass(frozen=True)
class Outside:
    domain: Domain
    place: Place

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return ~self.domain.covers(self.place, points)


def holds_points(domain: Domain, patch: Patch) -> bool:
    return domain.draw(patch, 1, np.random.default_rng(0)).size > 0


def uncovered(domain: Domain, covered: Place) -> Place:
    """The spatial boundary that no patch covers. An instant, or a corner, covers none of it."""
    faces = []
    for face in domain.boundary():
        on_it = [patch for patch in covered if domain.dimension(patch) == domain.dimension(face)]
        if face not in on_it:
            faces.append(face.tested(Outside(domain, tuple(on_it))))
    return tuple(face for face in faces if holds_points(domain, face))


def describe_patch(domain: Domain, patch: Patch) -> str:
    return " and ".join(f"{domain.names[axis]} = {patch.lower[axis]:g}" for axis in patch.pinned) or "the domain"


class PlaceReader:
    def __init__(self, scope: Scope, domain: Domain) -> None:
        self.scope, self.domain = scope, domain
        self.named: dict[str, Place] = {"boundary": domain.boundary(), "rest": domain.boundary()}

    def read(self, node: Node) -> Place:
        with located(node):
            tree = parse(node.text(), node.where)
            place: list[Patch] = []
            for part in tree.parts if tree.kind == "or" else [tree]:
                found = [patch for patch in self._within(part, self.domain.whole) if holds_points(self.domain, patch)]
                if not found:
                    raise Misuse(f"the place `{node.text()}` holds no point", self._why_empty(part))
                place += found
            return tuple(dict.fromkeys(place))

    def _why_empty(self, tree: Tree) -> str:
        if "rest" in tree.names():
            return "The other entries cover the whole boundary: remove this one."
        if "boundary" in tree.names() and not self.domain.boundary():
            return "Time and periodic coordinates have no boundary: name a value, as in `t = 0`."
        ranges = zip(self.domain.names, self.domain.lower, self.domain.upper)
        return "The domain is " + ", ".join(f"{low:.12g} <= {name} <= {high:.12g}" for name, low, high in ranges) + "."

    def _within(self, tree: Tree, patch: Patch) -> list[Patch]:
        if tree.kind == "or":
            return [found for part in tree.parts for found in self._within(part, patch)]
        if tree.kind == "and":
            patches = [patch]
            for part in tree.parts:
                patches = [found for each in patches for found in self._within(part, each)]
                if len(patches) > MAX_PATCHES:
                    raise Misuse(f"a place has more than {MAX_PATCHES} parts", "Split it over several entries.")
            return patches
        if tree.kind == "name":
            if tree.text not in self.named:
                remedy = suggest(tree.text, self.named, "Write a place such as `t = 0`, `x < 1`, `boundary` or `rest`.")
                raise Misuse(f"`{tree.text}` is not a place", remedy)
            return [self._common(patch, other) for other in self.named[tree.text]]
        if tree.kind != "compare":
            raise Misuse("this is not a place", "Write a place such as `t = 0`, `x = 0 or x = 1` or `boundary`.")
        values = [self.scope.scalar(part, {}) for part in tree.parts]
        for sign, left, right in zip(tree.signs, values, values[1:]):
            patch = self._compared(patch, right - left if "<" in sign else left - right, sign == "=")
        return [patch]

    @staticmethod
    def _common(patch: Patch, other: Patch) -> Patch:
        for axis, (low, high) in enumerate(zip(other.lower, other.upper)):
            patch = patch.narrowed(axis, low, high)
        for test in other.tests:
            patch = patch.tested(test)
        return patch

    def _compared(self, patch: Patch, level: Expr, is_equality: bool) -> Patch:
        """The part of the patch where `level` is zero, or positive."""
        if level.has(Probe, *normal_symbols(self.domain)):
            raise Misuse("a place depends on a field", "Use only coordinates and constants in it.")
        used = [(axis, name) for axis, name in enumerate(coordinate_symbols(self.domain)) if level.has(name)]
        if len(used) == 1 and (slope := derivative(level, used[0][1])).is_number and slope != 0:
            axis, name = used[0]
            value = self.domain.snapped(axis, float(-level.xreplace({name: sympy.S.Zero}) / slope))
            if is_equality:
                return patch.narrowed(axis, value, value)
            narrowed = patch.narrowed(axis, *((value, math.inf) if slope > 0 else (-math.inf, value)))
            # `x < 0` on [0, 1] is empty, and not the face x = 0.
            return narrowed if narrowed.pinned == patch.pinned else patch.narrowed(axis, math.inf, -math.inf)
        if is_equality:
            raise Misuse("this place does not set one coordinate to a number", "Write it as `x = 1`.")
        return patch.tested(Positive(self.domain, level))
