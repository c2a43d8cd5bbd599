"""What a run's estimate says of its answer."""

from __future__ import annotations

from typing import Literal

from pinncli.solver.estimate import Estimate

Verdict = Literal["converged", "approximate", "unreliable"]

MAX_APPROXIMATE = 0.1
MAX_AMPLIFICATION = 1e7  # a well-posed problem's is near 1


def is_ambiguous(estimate: Estimate) -> bool:
    """Whether a large change of the fields leaves the equations and conditions as well met as before."""
    return estimate.amplification > MAX_AMPLIFICATION


def meets(estimate: Estimate, tolerance: float) -> bool:
    return estimate.worst < min(tolerance, MAX_APPROXIMATE) and not is_ambiguous(estimate)


def verdict(estimate: Estimate, tolerance: float) -> Verdict:
    if meets(estimate, tolerance):
        return "converged"
    return "approximate" if meets(estimate, MAX_APPROXIMATE) else "unreliable"
