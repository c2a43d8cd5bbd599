"""`pinn train`: finds each job's folder, and imports torch only once its problem has been read."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from hydra.core.hydra_config import HydraConfig

from pinncli.cli.display import say
from pinncli.cli.overrides import Override, read_overrides, unescaped
from pinncli.cli.request import Request, problem_paths, run_requests
from pinncli.errors import COMMAND_LINE, InputError, Location


def command(arguments: Sequence[str]) -> int:
    overrides, is_sweep = read_overrides(arguments)
    if not is_sweep:
        return run_requests(
            overrides,
            False,
            lambda request: _train(request, Path(request.output).expanduser() if request.output else None),
        )
    paths = problem_paths(overrides)
    named = next((override for override in overrides if override.key == "output"), None)
    if named is not None and named.is_sweep:
        raise InputError("a sweep has one `output=`", "Its jobs get folders inside that one.", COMMAND_LINE)
    sweep = Path(named.values[0]).expanduser() if named else new_folder(paths[0].stem if len(paths) == 1 else "sweep")
    varied = {override.key for override in overrides if override.is_sweep}

    def job(request: Request) -> int:
        folder = sweep / _job_name(request, varied)
        say(f"\n[{folder.name}]")
        return _train(request, folder)

    return run_requests(overrides, True, job, [Override("hydra.sweep.dir", (repr(str(sweep)),)).for_hydra(False)])


def _job_name(request: Request, varied: set[str]) -> str:
    """The values that vary, so that a job keeps its folder when the sweep gains others."""
    words = [word.lstrip("+").partition("=") for word in HydraConfig.get().overrides.task]
    given = unescaped({key: value.strip("'") for key, _, value in words})
    parts = [f"{key}={value}" for key, value in sorted(given.items()) if key in varied]
    name = ",".join([request.name] * ("config" in varied or not parts) + parts)
    return re.sub(r'[\\/:*?"<>|%]', lambda found: f"%{ord(found[0]):02X}", name)


def new_folder(name: str) -> Path:
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    for repeat in count(1):
        folder = Path("outputs", name, stamp if repeat == 1 else f"{stamp}_{repeat}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(
                f"cannot make the folder: {error.strerror}", "Choose one with `output=`.", Location(str(folder))
            ) from None
        break
    return folder


def _train(request: Request, folder: Path | None) -> int:
    from pinncli.cli.training import Training

    training = Training(request)
    return training.run(folder or new_folder(request.name))
