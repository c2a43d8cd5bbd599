"""Compute the reference solutions of the bundled problems that have no closed form.

    python benchmarks/references.py [name ...]

Each is solved twice, the second time with every resolution doubled. The finer solution goes to
problems/data/<name>.npz as the arrays x, t and u[x, t]. The gap between the two is printed: it is
the error of the coarser one, and so a cautious figure for the one that is saved.
"""

import argparse
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from scipy import fft, special

DATA = Path(__file__).resolve().parent.parent / "problems" / "data"

# Unequal counts, so that the axes of u can be told apart by their lengths.
SAVED_POINTS = 256
SAVED_TIMES = 101

ArrayFunction = Callable[[np.ndarray], np.ndarray]


class Solution(NamedTuple):
    x: np.ndarray
    t: np.ndarray
    u: np.ndarray


class Problem(Protocol):
    @property
    def target(self) -> float:
        """The relative L2 gap under refinement above which the solution is not saved."""

    def solve(self, refinement: int) -> Solution:
        """The solution on the saved grid, with every resolution multiplied by `refinement`."""


@dataclass(frozen=True)
class ColeHopfBurgers:
    """u_t + u u_x = viscosity u_xx on [-1, 1] × [0, 1], from u = -sin(πx).

    The Cole–Hopf transform gives u(x, t) as a weighted mean of the initial value over the whole
    line. That value is odd about both ends, so u stays zero there.
    """

    viscosity: float
    nodes: int
    target: float

    def solve(self, refinement: int) -> Solution:
        x = np.linspace(-1, 1, SAVED_POINTS)
        t = np.linspace(0, 1, SAVED_TIMES)
        # The potential spans exp(1/(π viscosity)), so the heat kernel must fall by that much
        # before the further exp(-40) that puts the tails below rounding.
        reach = math.sqrt(1 / (math.pi * self.viscosity) + 40)
        # Equal spacing converges geometrically on a smooth integrand that vanishes at both ends.
        offsets = np.linspace(-reach, reach, self.nodes * refinement)
        columns = []
        for instant in t:
            sources = x[:, None] - math.sqrt(4 * self.viscosity * instant) * offsets
            log_weights = -(offsets**2) - np.cos(np.pi * sources) / (2 * np.pi * self.viscosity)
            columns.append(np.sum(-np.sin(np.pi * sources) * special.softmax(log_weights, axis=1), axis=1))
        return Solution(x, t, np.stack(columns, axis=1))


def phi(order: int, z: np.ndarray) -> np.ndarray:
    """The sum over n ≥ 0 of z^n / (n + order)!, from which exponential integrators take their weights."""
    # The closed form cancels near zero, where the series is quick.
    near_zero = np.abs(z) < 1
    small, large = np.where(near_zero, z, 0), np.where(near_zero, 1, z)
    series = sum(small**n / math.factorial(n + order) for n in range(20))
    closed_form = (np.exp(large) - sum(large**n / math.factorial(n) for n in range(order))) / large**order
    return np.where(near_zero, series, closed_form)


def exponential_stepper(rates: np.ndarray, forcing: ArrayFunction, step: float) -> ArrayFunction:
    """One step of v' = rates v + forcing(v), by Cox and Matthews's fourth-order scheme, ETDRK4."""
    z = rates * step
    growth, half_growth = np.exp(z), np.exp(z / 2)
    half_weight = step / 2 * phi(1, z / 2)
    start_weight = step * (phi(1, z) - 3 * phi(2, z) + 4 * phi(3, z))
    middle_weight = step * (2 * phi(2, z) - 4 * phi(3, z))
    end_weight = step * (4 * phi(3, z) - phi(2, z))

    def advance(state: np.ndarray) -> np.ndarray:
        at_start = forcing(state)
        midpoint = half_growth * state + half_weight * at_start
        at_middle = forcing(midpoint)
        at_middle_again = forcing(half_growth * state + half_weight * at_middle)
        at_end = forcing(half_growth * midpoint + half_weight * (2 * at_middle_again - at_start))
        return (
            growth * state
            + start_weight * at_start
            + middle_weight * (at_middle + at_middle_again)
            + end_weight * at_end
        )

    return advance


@dataclass(frozen=True)
class Periodic:
    """u_t = linear(∂x) u + ∂x^nonlinear_order nonlinear(u), by Fourier collocation and ETDRK4.

    The field is complex if `initial` returns complex values. `modes` is a multiple of
    SAVED_POINTS, and `steps_per_save` counts the steps from one saved time to the next.
    """

    initial: ArrayFunction
    linear: ArrayFunction
    nonlinear: ArrayFunction
    modes: int
    steps_per_save: int
    target: float
    nonlinear_order: int = 0
    x_range: tuple[float, float] = (-1.0, 1.0)
    duration: float = 1.0

    def solve(self, refinement: int) -> Solution:
        modes, steps_per_save = self.modes * refinement, self.steps_per_save * refinement
        if modes % SAVED_POINTS:
            raise ValueError(f"modes must be a multiple of {SAVED_POINTS}, and is {self.modes}")
        x = np.linspace(*self.x_range, SAVED_POINTS, endpoint=False)
        t = np.linspace(0, self.duration, SAVED_TIMES)
        columns = [self.initial(x)]

        if np.iscomplexobj(columns[0]):
            transform, invert, frequencies = fft.fft, fft.ifft, fft.fftfreq
        else:
            transform, invert, frequencies = fft.rfft, fft.irfft, fft.rfftfreq
        harmonics = np.rint(frequencies(modes) * modes).astype(int)
        d_dx = 2j * np.pi * harmonics / (self.x_range[1] - self.x_range[0])
        outer_derivative = d_dx**self.nonlinear_order

        def forcing(spectrum: np.ndarray) -> np.ndarray:
            return outer_derivative * transform(self.nonlinear(invert(spectrum, norm="forward")), norm="forward")

        # A kink's slowly decaying tail would alias into the low harmonics and hold the whole
        # method to second order, so the initial spectrum is cut from a far finer one.
        dense_x = np.linspace(*self.x_range, 256 * modes, endpoint=False)
        spectrum = transform(self.initial(dense_x), norm="forward")[harmonics]

        advance = exponential_stepper(self.linear(d_dx), forcing, t[1] / steps_per_save)
        for _ in t[1:]:
            for _ in range(steps_per_save):
                spectrum = advance(spectrum)
            columns.append(invert(spectrum, norm="forward")[:: modes // SAVED_POINTS])
        return Solution(x, t, np.stack(columns, axis=1))


PROBLEMS: dict[str, Problem] = {
    "burgers": ColeHopfBurgers(viscosity=0.01 / math.pi, nodes=400, target=1e-11),
    "allen_cahn": Periodic(
        initial=lambda x: x**2 * np.cos(np.pi * x),
        linear=lambda d_dx: 1e-4 * d_dx**2 + 5,
        nonlinear=lambda u: -5 * u * u * u,
        modes=8192,
        steps_per_save=20,
        target=1e-8,
    ),
    "kdv": Periodic(
        initial=lambda x: np.cos(np.pi * x),
        linear=lambda d_dx: -0.0025 * d_dx**3,
        nonlinear=lambda u: -u * u / 2,
        nonlinear_order=1,
        modes=512,
        steps_per_save=200,
        target=1e-10,
    ),
}


def write_reference(name: str, problem: Problem) -> bool:
    """Solve, print the accuracy, and save the solution if it meets the problem's target."""
    started = time.perf_counter()
    coarse, fine = problem.solve(refinement=1), problem.solve(refinement=2)
    gap = coarse.u - fine.u
    relative_gap = float(np.linalg.norm(gap) / np.linalg.norm(fine.u))
    accurate = relative_gap <= problem.target
    if accurate:
        DATA.mkdir(exist_ok=True)
        np.savez(DATA / f"{name}.npz", **fine._asdict())
    outcome = "saved" if accurate else f"not saved, as the target is {problem.target:.0e}"
    print(
        f"{name}: refinement changes it by {relative_gap:.1e} (relative L2), {np.abs(gap).max():.1e} (max); "
        f"{time.perf_counter() - started:.1f} s; {outcome}"
    )
    return accurate


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="name", help=f"{', '.join(PROBLEMS)} (default: all)")
    names = parser.parse_args().names or list(PROBLEMS)
    if unknown := [name for name in names if name not in PROBLEMS]:
        parser.error(f"no reference named {', '.join(unknown)}; choose from {', '.join(PROBLEMS)}")
    saved = [write_reference(name, PROBLEMS[name]) for name in names]
    return 0 if all(saved) else 1


if __name__ == "__main__":
    raise SystemExit(main())
