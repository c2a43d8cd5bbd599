"""The doors that tests go in by: YAML text, a solve in this process, and the command line."""

from __future__ import annotations

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest
import torch

from pinncli.cli.main import main
from pinncli.compiler.compile import compile_problem
from pinncli.errors import InputError
from pinncli.problem.clashes import check_clashes
from pinncli.problem.completeness import check_completeness
from pinncli.problem.document import Node, parse_document
from pinncli.problem.load import load_problem
from pinncli.problem.model import Problem
from pinncli.report.saved_run import solution_of
from pinncli.report.scoring import differences, load_reference, score
from pinncli.report.solution import Solution
from pinncli.settings import SETTING_KEYS, read_settings
from pinncli.solver.estimate import Estimate
from pinncli.solver.loop import Run
from pinncli.solver.plan import Plan
from pinncli.solver.state import State
from pinncli.solver.verdict import verdict
from pinncli.storage.attachments import Attachments

SOURCE = "problem.yaml"

# Solved in a fraction of a second.
DECAY = """\
title: Decay
domain:
  t: [0, 1]
fields: [y]
constants:
  k: 2
equations:
  - y' = -k*y
conditions:
  t = 0: y = 1
reference:
  y: exp(-k*t)
"""


def _sections(text: str, settings: bool) -> Node:
    document = parse_document(dedent(text), SOURCE)
    kept = {key: node for key, node in document.entries("").items() if (key in SETTING_KEYS) == settings}
    return Node(kept, document.where)


def problem_of(text: str, checked: bool = True) -> Problem:
    """`checked=False` lets it lack conditions. Files that it names are in the working folder."""
    problem = load_problem(_sections(text, settings=False), Attachments(Path.cwd()))
    if checked:
        check_clashes(problem)
        check_completeness(problem)
    return problem


def refusal(text: str) -> InputError:
    with pytest.raises(InputError) as caught:
        compile_problem(problem_of(text))
    return caught.value


def plan_of(text: str, device: str = "cpu", checked: bool = True) -> Plan:
    settings = read_settings(_sections(text, settings=True))
    return Plan.of(problem_of(text, checked), settings, torch.device(device))


@dataclass(frozen=True)
class Solved:
    solution: Solution
    estimate: Estimate
    verdict: str
    state: State

    def at(self, name: str, **coordinates) -> np.ndarray:
        columns = np.broadcast_arrays(*(np.atleast_1d(value).astype(float) for value in coordinates.values()))
        points = self.solution.problem.domain.points(dict(zip(coordinates, columns)))
        return self.solution.values([name], points)[name]

    @property
    def errors(self) -> dict[str, float]:
        """Relative L2 errors against the problem's reference."""
        reference = load_reference(self.solution.problem)
        return {name: each["rel_l2"] for name, each in score(reference, differences(self.solution, reference)).items()}

    @property
    def estimates(self) -> dict[str, float]:
        return dict(zip([*self.solution.problem.values, *self.solution.problem.unknowns], self.estimate.relative))


def solve(text: str, device: str = "cpu", max_turns: int = 2000) -> Solved:
    """The text may hold solver keys. A run is bounded by turns and not by seconds, so that it repeats."""
    plan = plan_of(text, device)
    run = Run(plan, State.initial(plan), lambda _: None)
    for _ in zip(range(max_turns), run.turns()):
        pass
    answer = run.answer(can_wait=True)
    solution = solution_of(plan, run.state, answer)
    return Solved(solution, answer.estimate, verdict(answer.estimate, plan.settings.train.tolerance), run.state)


def write(name: str | Path, text: str) -> Path:
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text), encoding="utf-8")
    return path


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str


def pinn(*arguments: object, status: int | None = 0) -> Outcome:
    """Run the command in this process, and check its exit status unless `status` is None."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        outcome = Outcome(main([str(each) for each in arguments]), out.getvalue(), err.getvalue())
    assert status in (None, outcome.status), outcome.out + outcome.err
    return outcome


def start_pinn(*arguments: object, **environment: str) -> subprocess.Popen[str]:
    """Start the command as a process of its own, with its output piped."""
    command = [sys.executable, "-m", "pinncli", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=os.environ | environment, encoding="utf-8", **pipes)


def metrics(folder: str | Path) -> dict:
    return json.loads(Path(folder, "metrics.json").read_text())
