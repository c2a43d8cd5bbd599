"""Decides whether a folder's checkpoint is this run's, to be resumed."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pinncli.errors import InputError, Location
from pinncli.problem.model import DataFile, Problem
from pinncli.report.saved_run import stored_files
from pinncli.solver.plan import Plan
from pinncli.solver.state import State
from pinncli.solver.verdict import meets
from pinncli.storage.checkpoint import read_checkpoint

UNTRAINED_KEYS = ("title", "reference")
CHANGEABLE_SETTINGS = ("train", "device")
_REMEDY = "Nothing was changed. Choose another `output=`, or remove that folder."


def _differing(ours: dict[str, Any], theirs: dict[str, Any], ignored: tuple[str, ...]) -> list[str]:
    """Order counts, as it sets the order of the coordinates and of the statements."""
    keys = (key for key in {**theirs, **ours} if key not in ignored)
    return [key for key in keys if json.dumps(ours.get(key)) != json.dumps(theirs.get(key))]


def resumed_state(path: Path, problem: Problem, files: dict[str, bytes], plan: Plan) -> State:
    tree, where = read_checkpoint(path), Location(str(path.parent))
    changed = _differing(problem.document.plain(), tree["problem"], UNTRAINED_KEYS)
    scored = problem.reference.path.name if isinstance(problem.reference, DataFile) else None
    stored = stored_files(tree)
    changed += [name for name in files if Path(name).name != scored and stored.get(name, files[name]) != files[name]]
    if changed:
        raise InputError(f"the folder holds a run of a different problem: `{changed[0]}` differs", _REMEDY, where)
    if changed := _differing(asdict(plan.settings), tree["settings"], CHANGEABLE_SETTINGS):
        raise InputError(f"the folder holds a run with a different `{changed[0]}`", _REMEDY, where)
    if json.dumps(plan.compiled.ansatz.encoded()) != json.dumps(tree["state"]["ansatz"]):
        raise InputError(f"the run was begun by pinn {tree['version']}, which scaled it differently", _REMEDY, where)
    return _following_tolerance(State.decoded(tree["state"], plan), plan, tree["settings"]["train"]["tolerance"])


def _following_tolerance(state: State, plan: Plan, earlier: float) -> State:
    """A new tolerance that is already met ends the run at once, and a tighter one reopens a finished run."""
    tolerance, is_open_ended = plan.settings.train.tolerance, plan.settings.schedule[state.stage].steps is None
    if tolerance == earlier or not is_open_ended:
        return state
    if state.best is not None and meets(state.best.estimate, tolerance / 2):
        state.reason, state.pace.action = None, "review"
    elif tolerance < earlier and state.reason is not None:
        if not state.steps:  # it ended on sines, and more of them are a better start than training
            return State.initial(plan)
        state.reason = None
    return state
