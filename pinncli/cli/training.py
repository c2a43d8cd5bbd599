"""One run from start to end: resume, train, save at intervals and on a signal, and write what it found."""

from __future__ import annotations

import json
import math
import shlex
import signal
import time
from dataclasses import asdict
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from pinncli import __version__
from pinncli.cli.devices import choose_device
from pinncli.cli.display import print_errors, progress, say
from pinncli.cli.folders import CONFIG, HISTORY, METRICS, PICTURE, check_folder
from pinncli.cli.request import Request
from pinncli.cli.resolved import resolved_config
from pinncli.cli.resuming import resumed_state
from pinncli.cli.signals import caught_signals
from pinncli.report.saved_run import run_tree, solution_of
from pinncli.report.scoring import differences, load_reference, score
from pinncli.solver.estimate import Judged
from pinncli.solver.loop import Run
from pinncli.solver.plan import Plan
from pinncli.solver.state import HISTORY_COLUMNS, State
from pinncli.solver.verdict import verdict
from pinncli.storage.atomic import write_atomically
from pinncli.storage.checkpoint import FILE_NAME, write_checkpoint
from pinncli.storage.csv_output import write_csv

UNRELIABLE = 3
FLOPS = 2e11  # a quick CPU's, to tell whether a large finish would run far past the time limit


class Training:
    def __init__(self, request: Request) -> None:
        self.request, self.problem = request, request.problem
        self.title = self.problem.title or request.name
        # Read now so that a fault in it shows before the work. The solver is never handed it.
        self.reference = load_reference(self.problem)
        self.files = request.files.contents()
        self.plan = Plan.of(self.problem, request.settings, choose_device(request.settings.device))
        self.statements = self.plan.compiled.names
        self.columns = [*HISTORY_COLUMNS, *self.statements]
        self.metrics: dict[str, Any] = {}

    def run(self, folder: Path) -> int:
        check_folder(folder)
        checkpoint = folder / FILE_NAME
        is_resumed = checkpoint.exists()
        state = (
            resumed_state(checkpoint, self.problem, self.files, self.plan) if is_resumed else State.initial(self.plan)
        )
        with caught_signals() as caught:
            write_atomically(folder / CONFIG, resolved_config(self.request).encode())
            say(f"{self.title}: tolerance {self.plan.settings.train.tolerance:g}, on {self.plan.device}")
            if is_resumed:
                say(f"{'already finished' if state.reason else 'resuming'} at step {state.steps}")
            for note in (*self.problem.notes, *self.plan.compiled.notes):
                say(note)
            run = Run(self.plan, state, say)
            reason = self._train(run, checkpoint, caught)
            answer = run.answer(can_wait=not caught)
            write_checkpoint(checkpoint, run_tree(self.problem, self.files, self.plan, state, answer))
            self._report(folder, state, answer, reason, is_quick=bool(caught))
        return 128 + caught[0] if caught else UNRELIABLE if self.metrics["verdict"] == "unreliable" else 0

    def _train(self, run: Run, checkpoint: Path, caught: list[int]) -> str:
        state, limit = run.state, self.plan.max_seconds
        began, saved = state.seconds, time.monotonic()
        # A sweep's jobs are resumed through the folder that holds them.
        output = checkpoint.parents[1] if self.request.is_in_sweep else checkpoint.parent
        resume = f"the same command with output={shlex.quote(str(output))} resumes"
        with progress() as show:
            for _ in run.turns():
                if state.history:
                    show(run.activity, dict(zip(self.columns, state.history[-1])), self.statements)
                if state.reason is not None:
                    break
                if caught:
                    return f"stopped by {signal.Signals(caught[0]).name}; {resume}"
                if state.seconds - began + min(run.next_flops / FLOPS, limit / 2) >= limit:
                    return f"the limit of {limit:.4g} s, `train.max_seconds`, was reached; {resume}"
                if time.monotonic() - saved >= self.plan.settings.train.checkpoint_seconds:
                    write_checkpoint(checkpoint, run_tree(self.problem, self.files, self.plan, state, state.best))
                    saved = time.monotonic()
        assert state.reason is not None
        return state.reason

    def _report(self, folder: Path, state: State, answer: Judged | None, reason: str, is_quick: bool) -> None:
        compiled, settings = self.plan.compiled, self.plan.settings
        solution = solution_of(self.plan, state, answer)
        gaps = differences(solution, self.reference) if self.reference else {}
        estimates = dict(zip(compiled.outputs.names, answer.estimate.relative if answer else repeat(math.nan)))
        unknowns = {
            name: {"value": value, "std": abs(value) * estimates[name]} for name, value in solution.unknowns.items()
        }
        metrics = self.metrics = {
            "verdict": verdict(answer.estimate, settings.train.tolerance) if answer else "unreliable",
            "reason": reason + self._blame(answer),
            "steps": state.steps,
            "seconds": round(state.seconds, 3),
            "error_estimate": estimates,
            "error": score(self.reference, gaps) if self.reference else {},
            "unknowns": unknowns,
            "normalised": {name: asdict(gauge) for name, gauge in compiled.gauges.items()},
            "tolerance": settings.train.tolerance,
            "model": str(solution.weights.model),
            "seed": settings.seed,
            "device": str(self.plan.device),
            "version": __version__,
        }
        strict = json.loads(json.dumps(metrics), parse_constant=lambda _: None)  # JSON has no NaN
        write_atomically(folder / METRICS, (json.dumps(strict, indent=2) + "\n").encode())
        history = dict(zip(self.columns, np.reshape(state.history, (-1, len(self.columns))).T))
        write_csv(folder / HISTORY, history)
        self._summarise(metrics)
        if is_quick:
            (folder / PICTURE).unlink(missing_ok=True)  # it would show an earlier state
        else:
            from pinncli.report.picture import draw_run

            title = f"{self.title}: {metrics['verdict']}"
            write_atomically(
                folder / PICTURE, draw_run(solution, self.reference, gaps, history, self.statements, title)
            )
        say(f"saved in {folder}")

    def _blame(self, answer: Judged | None) -> str:
        """For an unreliable run, the statement that is furthest from holding."""
        if answer is None or verdict(answer.estimate, 1) != "unreliable" or answer.estimate.residual < 1e-6:
            return ""
        parts = np.array(answer.estimate.parts)
        worst = int(np.argmax(parts))  # a NaN comes first
        return f"; `{self.statements[worst]}` is " + (
            "furthest from holding" if np.isfinite(parts[worst]) else "NaN or infinite"
        )

    def _summarise(self, metrics: dict[str, Any]) -> None:
        say(f"\n{metrics['verdict']}: {metrics['reason']}")
        say(f"{metrics['steps']} steps in {metrics['seconds']:.1f} s, {metrics['model']}")
        print_errors(metrics["error_estimate"], metrics["error"])
        for name, gauge in self.plan.compiled.gauges.items():
            say(gauge.describe(name))
        for name, unknown in metrics["unknowns"].items():
            say(f"{name} = {unknown['value']:.10g}, to about {unknown['std']:.1e}")
        for note in self.reference.notes if self.reference else ():
            say(f"reference {note}")
