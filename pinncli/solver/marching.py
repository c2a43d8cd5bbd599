"""Solves an initial-value problem in one coordinate window by window, where one network for all of it does not do.

A second, independent solution marches beside the first. Their gap is the estimate, so it carries the growth of
each window's error through all the later ones.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import torch

from pinncli.compiler.ansatz import Ansatz
from pinncli.compiler.system import substitute
from pinncli.compiler.terms import Term
from pinncli.compiler.windows import Chain, joined_ansatz
from pinncli.models.model import Model, Weights
from pinncli.models.saved import decode_weights, encode_weights
from pinncli.solver.estimate import NO_SPREAD, ROUNDING, SAFETY, Estimate, Judged
from pinncli.solver.measuring import Measurer
from pinncli.solver.plan import Plan
from pinncli.solver.state import March, State

FIRST_SHARE = 0.2931  # of the range; not a round number, so that no window ends on a point source
# Weights for each field, and whether to take one more Newton step. With equal efforts the two would err alike.
EFFORTS = ((160, True), (130, False))
NEWTON_STEPS = 8
LOCAL_SHARE = 1e-4  # of the tolerance, for one window
SLACK_AT_ROUNDING = 300
NEGLIGIBLE = 1e-6  # of a field's range so far
MAX_WINDOWS = 400
MAX_FAILURES = 24  # in a row


class Marcher:
    def __init__(self, plan: Plan, state: State, chain: Chain) -> None:
        self.plan, self.state, self.chain = plan, state, chain
        domain = chain.problem.domain
        self.ends = [end for end in (domain.upper[0], domain.lower[0]) if end != chain.origin]
        if state.march is None:
            state.march = March(chain.origin, FIRST_SHARE * float(domain.size[0]))
        self.march = state.march

    @property
    def is_done(self) -> bool:
        return self.march.leg == len(self.ends)

    @property
    def is_stuck(self) -> bool:
        march = self.march
        is_vanishing = march.length < 1e-6 * abs(march.at - self.chain.origin)
        return is_vanishing or march.failures > MAX_FAILURES or len(march.windows) >= MAX_WINDOWS

    def advance(self) -> tuple[Plan, Judged] | None:
        """Try one window, and keep it if both solutions meet their tolerance in it."""
        march, last = self.march, self.ends[self.march.leg]
        stops = [knot for knot in self.chain.knots if min(march.at, last) < knot < max(march.at, last)]
        stop = min([*stops, last], key=lambda at: abs(at - march.at))
        end = (
            stop
            if abs(stop - march.at) < 1.2 * march.length
            else march.at + math.copysign(march.length, last - march.at)
        )
        solved = []
        for effort, values in zip(EFFORTS, march.starts):
            if (found := self._solve(end, values, *effort)) is None:
                march.length, march.failures = abs(end - march.at) / (2.5 if march.windows else 6), march.failures + 1
                return None
            solved.append(found)
        self._keep(solved, end)
        march.length *= 1 if march.failures else 2
        march.at, march.failures = end, 0
        if end == last:
            march.leg, march.at, march.starts = march.leg + 1, self.chain.origin, [None, None]
        return solved[0]

    def _solve(self, end: float, values: list[float] | None, size: int, polishes: bool) -> tuple[Plan, Judged] | None:
        plan = Plan.of(self.chain.window(self.march.at, end, values), self.plan.settings, self.plan.device)
        aside = replace(self.state, pace=replace(self.state.pace), latest=None, yardstick=None, best=None)
        aside.pace.size = size * sum(wiring.majors for wiring in plan.compiled.ansatz.wirings)
        measurer, before = Measurer(plan, aside), math.inf
        tolerance = max(LOCAL_SHARE * self.plan.settings.train.tolerance, 1e-12)
        reached = np.array(self.march.spreads or 0)
        for step in range(NEWTON_STEPS):
            judged = measurer.try_waves()
            estimate = judged.estimate
            # At rounding, a shorter window would do no better.
            allowed = tolerance * (SLACK_AT_ROUNDING if estimate.residual < 1e3 * ROUNDING else 1)
            # A small value must be right in itself, as it may grow again, unless it is negligible.
            sizes = np.maximum(np.minimum(estimate.norms, np.maximum(estimate.spreads, reached)), NEGLIGIBLE * reached)
            if (
                step
                and (estimate.errors <= np.maximum(allowed * sizes, 10 * ROUNDING * np.array(estimate.norms))).all()
            ):
                return plan, measurer.try_waves() if polishes else judged
            if not estimate.residual < min(2, before / 2):
                break
            before = estimate.residual
        return None

    def _keep(self, solved: list[tuple[Plan, Judged]], end: float) -> None:
        march, (plan, judged), fields = self.march, solved[0], self.chain.problem.fields
        domain = plan.compiled.domain
        points, last = domain.draw(domain.whole, 300, self.state.random), domain.points({domain.names[0]: end})
        own, other = (each.compiled.outputs(found.weights, points) for each, found in solved)
        squares = np.mean(np.abs(own - other) ** 2, 1) * SAFETY**2 + np.square(judged.estimate.errors)
        mean = own.mean(1)
        march.spreads = np.maximum(march.spreads or 0, judged.estimate.spreads).tolist()
        march.windows.append(
            {
                "range": [domain.lower[0], domain.upper[0]],
                "ansatz": plan.compiled.ansatz.encoded(),
                "weights": encode_weights(judged.weights),
                "moments": np.array([squares, mean.real, mean.imag, own.var(1)]),
            }
        )
        march.starts = []
        for each, found in solved:
            carried = [substitute(probe, each.compiled.ansatz.forms, fields) for probe in self.chain.carried]
            march.starts.append(
                Term(carried, each.compiled.ansatz.wirings, domain).evaluate(found.weights, last)[:, 0].tolist()
            )

    def joined(self) -> Judged:
        windows, compiled = sorted(self.march.windows, key=lambda window: window["range"]), self.plan.compiled
        ansatz = joined_ansatz(
            compiled.domain, [(each["range"][0], Ansatz.decoded(each["ansatz"])) for each in windows]
        )
        parts = [decode_weights(each["weights"], self.plan.device) for each in windows]
        model = Model([network for part in parts for network in part.model.networks])
        shifts = [part.shift for part in parts if part.shift is not None]
        weights = Weights(model, torch.cat([part.theta for part in parts]), torch.cat(shifts))
        shares = np.array([each["range"][1] - each["range"][0] for each in windows]) / compiled.domain.size[0]
        squares, real, imaginary, variances = np.array([each["moments"] for each in windows]).transpose(1, 0, 2)
        means = real + 1j * imaginary
        norms, spreads = (np.sqrt(shares @ (variances + np.abs(means - about) ** 2)) for about in (0, shares @ means))
        # The scales of the whole problem are guesses that the march has outdone, so only a zero falls back on them.
        norms = np.where(norms > 0, norms, compiled.sizes)
        spreads = np.where(spreads > NO_SPREAD * norms, spreads, norms)
        parts_met = [0.0] * sum(len(constraint.statements) for constraint in compiled.constraints)
        return Judged(
            weights,
            Estimate(np.sqrt(shares @ squares).tolist(), norms.tolist(), spreads.tolist(), parts_met, 1),
            ansatz,
        )
