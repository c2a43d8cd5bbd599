"""`pinn check`."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pinncli.cli.display import print_table, say
from pinncli.cli.overrides import read_overrides
from pinncli.cli.request import Request, run_requests
from pinncli.problem.model import Problem
from pinncli.problem.printing import show


def command(arguments: Sequence[str]) -> int:
    return run_requests(*read_overrides(arguments), _check, ["hydra.sweep.dir=outputs/check"])


def _check(request: Request) -> int:
    _print_problem(request.problem, request.name)
    _print_choices(request)
    say("\nNo fault found.")
    return 0


def _print_problem(problem: Problem, name: str) -> None:
    domain = problem.domain
    say(problem.title or name)
    say("\nDomain")
    for axis, coordinate in enumerate(domain.names):
        say(
            f"  {domain.lower[axis]:.10g} <= {coordinate} <= {domain.upper[axis]:.10g}"
            + ", periodic" * (axis in domain.periodic)
        )
    if problem.constants:
        say("\nConstants")
        for constant, value in problem.constants.items():
            say(f"  {constant} = {show(value, {})}")
    for heading, statements in (("Equations", problem.equations), ("Conditions", problem.conditions)):
        if statements:
            say(f"\n{heading}")
        for statement in statements:
            say(f"  {statement.name}: {show(statement.residual, problem.fields)} = 0")


def _print_choices(request: Request) -> None:
    from pinncli.cli.devices import choose_device
    from pinncli.compiler.compile import compile_problem
    from pinncli.report.scoring import load_reference
    from pinncli.solver.plan import Plan

    problem, settings = request.problem, request.settings
    reference = load_reference(problem)
    plan = Plan(compile_problem(problem), settings, choose_device(settings.device))
    scales = plan.compiled.scales
    say("\nScales")
    print_table(
        ["field", "level", "size"],
        [[name, f"{scales.levels[name]:.6g}", f"{size:.3g}"] for name, size in scales.sizes.items()],
    )
    lengths = (f"{name}: {2 * math.pi / wave:.3g}" for name, wave in zip(problem.domain.names, scales.wavenumbers))
    say(f"  shortest known wavelength along {', '.join(lengths)}")
    for name, gauge in plan.compiled.gauges.items():
        say(f"  {name} is fixed only up to {gauge.freedom}, and is normalised by {gauge.normalisation}")
    say("\nSolver")
    if plan.tries_waves:
        say(f"  first: one layer of sines, with about {plan.first_waves_size} weights, finished with no training")
    say(f"  model: {plan.first_model()}" + ", grown as needed" * plan.grows)
    for stage in settings.schedule:
        length = "to the tolerance" if stage.steps is None else f"for {stage.steps} steps"
        say(f"  stage: {stage.optimizer} {length}" + ", with the tangent-space finish" * stage.finish)
    say(f"  points: {settings.sampling.name}, {settings.sampling.interior or 'in proportion to the weights'}")
    limit = f"at most {plan.max_seconds:.4g} s" if plan.max_seconds < math.inf else "no time limit"
    say(f"  tolerance {settings.train.tolerance:g}, {limit}, {settings.precision} on {plan.device}")
    if reference is not None:
        say(f"\nReference\n  {', '.join(reference.values)} at {reference.points.shape[1]} points")
        for note in reference.notes:
            say(f"  {note}")
