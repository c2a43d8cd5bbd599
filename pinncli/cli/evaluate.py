"""`pinn evaluate`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from pinncli.cli.display import print_errors, say
from pinncli.cli.hydra_app import required, run_jobs
from pinncli.cli.overrides import check_keys, read_overrides
from pinncli.errors import COMMAND_LINE, InputError
from pinncli.problem.document import Node
from pinncli.settings import read_device


def command(arguments: Sequence[str]) -> int:
    overrides, is_sweep = read_overrides(arguments)
    check_keys(overrides, ["run", "reference", "columns", "device"])
    return run_jobs("evaluate", overrides, is_sweep, _evaluate)


def column_names(node: Node) -> dict[str, str]:
    return {name: column.text() for name, column in node.entries("columns.u=speed").items()}


def _evaluate(config: Node) -> int:
    entries = config.entries("")
    folder = Path(required(config, "run", "outputs/burgers/<time>")).expanduser()

    from pinncli.cli.devices import choose_device
    from pinncli.problem.model import DataFile
    from pinncli.report.saved_run import SavedRun
    from pinncli.report.scoring import differences, load_reference, score

    run = SavedRun(folder, choose_device(read_device("device", entries["device"])))
    problem, columns = run.solution.problem, column_names(entries["columns"])
    source = DataFile(Path(entries["reference"].text()).expanduser(), columns) if entries["reference"].text() else None
    if source is None and isinstance(problem.reference, DataFile):
        source = DataFile(problem.reference.path, problem.reference.columns | columns)
    reference = load_reference(problem, source)
    if reference is None:
        raise InputError("the problem has no reference", "Give one with `reference=FILE`.", COMMAND_LINE)
    say(f"{problem.title or folder}: {run.verdict}, scored at {reference.points.shape[1]} points")
    for note in reference.notes:
        say(f"reference {note}")
    print_errors(run.error_estimate, score(reference, differences(run.solution, reference)))
    return 0
