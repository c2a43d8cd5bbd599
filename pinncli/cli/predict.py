"""`pinn predict`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pinncli.cli.display import say
from pinncli.cli.evaluate import column_names
from pinncli.cli.hydra_app import required, run_jobs
from pinncli.cli.overrides import check_keys, read_overrides
from pinncli.errors import COMMAND_LINE, InputError
from pinncli.problem.document import Node
from pinncli.settings import read_device, read_flag
from pinncli.storage.csv_output import write_csv
from pinncli.storage.samples import read_samples


def command(arguments: Sequence[str]) -> int:
    overrides, is_sweep = read_overrides(arguments)
    check_keys(overrides, ["run", "points", "out", "columns", "extrapolate", "device"])
    if any(override.is_sweep for override in overrides):
        raise InputError(
            "the jobs of a sweep would overwrite each other's `out=`", "Predict once for each.", COMMAND_LINE
        )
    return run_jobs("predict", overrides, is_sweep, _predict)


def _warn(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)


def _predict(config: Node) -> int:
    entries = config.entries("")
    examples = {"run": "outputs/burgers/<time>", "points": "points.csv", "out": "values.csv"}
    folder, source, out = (Path(required(config, key, example)).expanduser() for key, example in examples.items())
    extrapolates = read_flag("extrapolate", entries["extrapolate"])
    if out.suffix.lower() != ".csv":
        raise InputError(f"`out={out}` is not a CSV file", "Give a name that ends in .csv.", COMMAND_LINE)
    if out.resolve() == source.resolve():
        raise InputError("`out=` would overwrite the points", "Give another name.", COMMAND_LINE)

    from pinncli.cli.devices import choose_device
    from pinncli.report.saved_run import SavedRun

    run = SavedRun(folder, choose_device(read_device("device", entries["device"])))
    solution, domain = run.solution, run.solution.problem.domain
    samples = read_samples(source, domain.names, columns=column_names(entries["columns"]), keep_gaps=True)
    say(f"{source.name}: " + ", ".join(f"{ours} = {theirs}" for ours, theirs in samples.match.items()))
    points = domain.points(samples.coordinates)
    whole, inside = np.isfinite(points).all(0), domain.contains(points)
    wanted = whole if extrapolates else inside
    columns = dict(samples.coordinates)
    for name, values in solution.values(solution.outputs, points[:, wanted]).items():
        columns[name] = np.full(len(wanted), np.nan, values.dtype)
        columns[name][wanted] = values
    write_csv(out, columns)
    if outside := np.count_nonzero(whole & ~inside):
        fate = "are extrapolated, with no estimate of their error" if extrapolates else "have empty cells"
        _warn(f"{outside} of {len(wanted)} points lie outside the domain, and {fate}")
    if not whole.all():
        _warn(f"{np.count_nonzero(~whole)} rows lack a coordinate, and have empty cells")
    if run.verdict == "unreliable":
        _warn("this run's verdict is unreliable")
    say(f"wrote {len(wanted)} rows to {out}")
    return 0
