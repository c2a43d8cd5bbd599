"""Polar, cylindrical and spherical coordinates: which name plays which part, and where they are singular."""

from __future__ import annotations

import math
from collections.abc import Sequence

RADIUS = ("r", "rho", "ρ", "R")
THETA = ("theta", "θ", "ϑ")
PHI = ("phi", "φ", "ϕ")

# The names that each direction may have, in the right-handed order of a vector's components.
DIRECTIONS: dict[str, tuple[tuple[str, ...], ...]] = {
    "polar": (RADIUS, THETA + PHI),
    "cylindrical": (RADIUS, THETA + PHI, ("z",)),
    "spherical": (RADIUS, THETA, PHI),
}
AZIMUTH = {"polar": 1, "cylindrical": 1, "spherical": 2}
ANGLE_SLACK = 1e-5  # so that 6.28318 is a full turn


def direction_axes(system: str, names: Sequence[str]) -> list[int | None]:
    """The axis of each direction, or None where the problem does not vary along it."""
    return [next((axis for axis, name in enumerate(names) if name in known), None) for known in DIRECTIONS[system]]


def singular_values(system: str | None, names: Sequence[str]) -> list[tuple[int, float]]:
    """The axis r = 0 and the poles."""
    if system not in DIRECTIONS:
        return []
    radius, polar_angle = direction_axes(system, names)[:2]
    found = [(radius, 0.0), *([(polar_angle, 0.0), (polar_angle, math.pi)] if system == "spherical" else [])]
    return [(axis, value) for axis, value in found if axis is not None]
