"""The smooth pieces that bound the basic shapes. Points are arrays with a row for each of the shape's axes."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod

import numpy as np

ROUNDING = 1e-6  # of a shape's size: what single precision, or a number typed from a drawing, may be off by
ARC_TABLE = 4096


class Surface(ABC):
    area: float
    lower: np.ndarray
    upper: np.ndarray

    @abstractmethod
    def mapped(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points of uniform density for those of the unit cube, and the outward unit normals there."""

    @abstractmethod
    def holds(self, at: np.ndarray, slack: float) -> np.ndarray:
        """Which points lie on it."""

    def flat_part(self, axis: int, value: float, slack: float) -> Surface | None:
        """What of it lies in a plane across an axis."""
        return self if value - slack <= self.lower[axis] and self.upper[axis] <= value + slack else None

    def trimmed(self, lower: np.ndarray, upper: np.ndarray) -> Surface:
        """A surface, no larger than this one, that holds all that it has in a box."""
        return self


def in_box(at: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    return np.logical_and.reduce((at >= lower[:, None]) & (at <= upper[:, None]))


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt((vectors * vectors).sum(0))


class Face(Surface):
    """One side of a rectangle or a box."""

    def __init__(self, lower: np.ndarray, upper: np.ndarray, axis: int, is_upper: bool) -> None:
        self.lower, self.upper, self.axis, self.is_upper = lower.copy(), upper.copy(), axis, is_upper
        self.lower[axis] = self.upper[axis] = upper[axis] if is_upper else lower[axis]
        self.along = np.delete(np.diag(upper - lower), axis, 1)
        self.normal = np.where(np.arange(len(lower)) == axis, 1.0 if is_upper else -1.0, 0.0)
        self.area = float(self.along.sum(0).prod())

    def mapped(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.lower[:, None] + self.along @ unit, np.repeat(self.normal[:, None], unit.shape[1], 1)

    def holds(self, at: np.ndarray, slack: float) -> np.ndarray:
        return in_box(at, self.lower - slack, self.upper + slack)

    def trimmed(self, lower: np.ndarray, upper: np.ndarray) -> Surface:
        box = np.array([self.lower, self.upper])
        box = np.where(self.normal == 0, np.clip(box, lower, upper), box)
        return Face(box[0], box[1], self.axis, self.is_upper)


class Oval(Surface):
    """A circle, an ellipse or a sphere: the unit sphere, stretched by `radii` and turned by `turn`."""

    def __init__(self, centre: np.ndarray, radii: np.ndarray, turn: np.ndarray) -> None:
        self.centre, self.radii = centre, radii
        self.stretch, self.shrink = turn * radii, (turn / radii).T
        reach = lengths(self.stretch.T)
        self.lower, self.upper = centre - reach, centre + reach
        self.angles = np.linspace(0, 2 * math.pi, ARC_TABLE + 1)
        speed = np.hypot(radii[0] * np.sin(self.angles), radii[1] * np.cos(self.angles))
        self.arc = np.concatenate([[0], np.cumsum(speed[1:] + speed[:-1])]) * math.pi / ARC_TABLE
        self.area = float(self.arc[-1] if len(centre) == 2 else 4 * math.pi * radii[0] ** 2)

    def mapped(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        angle = np.interp(unit[0] * self.arc[-1], self.arc, self.angles)
        direction = np.array([np.cos(angle), np.sin(angle)])
        if len(self.centre) == 3:  # Archimedes: equal heights hold equal areas
            height = 2 * unit[1] - 1
            direction = np.vstack([direction * np.sqrt(1 - height**2), height])
        normals = self.shrink.T @ direction
        return self.centre[:, None] + self.stretch @ direction, normals / lengths(normals)

    def shrunk(self, at: np.ndarray) -> np.ndarray:
        return self.shrink @ (at - self.centre[:, None])

    def holds(self, at: np.ndarray, slack: float) -> np.ndarray:
        shrunk = self.shrunk(at)
        return np.abs(lengths(shrunk) - 1) <= slack * lengths(self.shrink.T @ shrunk)


class Axle:
    """Cylindrical coordinates about the line from `start` to `end`."""

    def __init__(self, start: np.ndarray, end: np.ndarray, radius: float) -> None:
        self.start, self.radius, self.length = start, radius, float(np.linalg.norm(end - start))
        self.direction = (end - start) / self.length
        first = np.cross(self.direction, np.eye(3)[np.abs(self.direction).argmin()])
        self.across = np.array([first, np.cross(self.direction, first)]).T / np.linalg.norm(first)

    def outward(self, turns: np.ndarray) -> np.ndarray:
        return self.across @ np.array([np.cos(2 * math.pi * turns), np.sin(2 * math.pi * turns)])

    def point(self, height: np.ndarray | float) -> np.ndarray:
        return self.start[:, None] + self.direction[:, None] * height

    def coordinates(self, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        offset = at - self.start[:, None]
        return self.direction @ offset, lengths(self.across.T @ offset)

    def bounds(self, *heights: float) -> tuple[np.ndarray, np.ndarray]:
        ends, reach = self.point(np.array(heights)), self.radius * lengths(self.across.T)
        return ends.min(1) - reach, ends.max(1) + reach


class Tube(Surface):
    def __init__(self, axle: Axle) -> None:
        self.axle, self.area = axle, 2 * math.pi * axle.radius * axle.length
        self.lower, self.upper = axle.bounds(0, axle.length)

    def mapped(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        normals = self.axle.outward(unit[0])
        return self.axle.point(unit[1] * self.axle.length) + self.axle.radius * normals, normals

    def holds(self, at: np.ndarray, slack: float) -> np.ndarray:
        height, radius = self.axle.coordinates(at)
        return (np.abs(radius - self.axle.radius) <= slack) & (height >= -slack) & (height <= self.axle.length + slack)


class Cap(Surface):
    def __init__(self, axle: Axle, is_end: bool) -> None:
        self.axle, self.area, self.height = axle, math.pi * axle.radius**2, axle.length * is_end
        self.normal = axle.direction if is_end else -axle.direction
        self.lower, self.upper = axle.bounds(self.height)

    def mapped(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        at = self.axle.point(self.height) + self.axle.radius * np.sqrt(unit[1]) * self.axle.outward(unit[0])
        return at, np.repeat(self.normal[:, None], unit.shape[1], 1)

    def holds(self, at: np.ndarray, slack: float) -> np.ndarray:
        height, radius = self.axle.coordinates(at)
        return (np.abs(height - self.height) <= slack) & (radius <= self.axle.radius + slack)
