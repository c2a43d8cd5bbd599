"""Runs a command's job under Hydra: once, or for each point of a sweep."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from pinncli.cli.display import say
from pinncli.cli.main import refuse
from pinncli.cli.overrides import GROUPS, Override, quoted, read_value, unescaped, unquoted
from pinncli.errors import COMMAND_LINE, InputError, suggest
from pinncli.problem.document import Node

CONFIGS = Path(str(files("pinncli.configs")))
FILE_OPTION = "file"  # with an index, the option of the group `problem` that stands for one value of `config=`


def options(group: str) -> list[str]:
    return sorted(path.stem for path in (CONFIGS / group).glob("*.yaml"))


def is_group_choice(override: Override) -> bool:
    return override.key in GROUPS and not override.values[0].startswith(("[", "{"))


def as_node(plain: Any) -> Node:
    """Hydra's config as a tree of text."""
    if isinstance(plain, dict):
        return Node({key: as_node(value) for key, value in plain.items()}, COMMAND_LINE)
    if isinstance(plain, str) and plain.startswith(("[", "{")):
        plain = read_value(plain)
    return Node.of(plain, COMMAND_LINE)


def job_label(overrides: Sequence[Override]) -> str:
    """The current job's values of the keys that vary, so that it keeps its label when the sweep gains other values."""
    words = (word.lstrip("+").partition("=") for word in HydraConfig.get().overrides.task)
    given = unescaped({key: unquoted(value) for key, _, value in words})
    varied = {each.key: each.values for each in overrides if each.is_sweep and each.key != "problem"}
    parts = [f"{key}={given[key]}" for key in sorted(varied) if key in given]
    if names := varied.get("config"):
        stems, index = [Path(name).stem for name in names], int(given["problem"].removeprefix(FILE_OPTION))
        parts.insert(0, stems[index] if stems.count(stems[index]) == 1 else names[index])
    return ",".join(parts)


@contextmanager
def _command_line(words: Sequence[str]) -> Iterator[None]:
    """Hydra reads `sys.argv`, and unless told otherwise it prints an error and exits where it should raise."""
    before, sys.argv = sys.argv, ["pinn", *words]
    os.environ["HYDRA_FULL_ERROR"] = "1"
    try:
        yield
    finally:
        sys.argv = before


def run_jobs(primary: str, overrides: Sequence[Override], is_sweep: bool, job: Callable[[Node], int]) -> int:
    """The worst exit status of the jobs. One that fails does not stop the others, unless a signal stopped it."""
    for override in filter(is_group_choice, overrides):
        for value in override.values:
            if value not in options(override.key) and not value.startswith("glob("):
                message = f"there is no {override.key} `{value}`"
                raise InputError(message, suggest(value, options(override.key)), COMMAND_LINE)
    statuses = [0]

    @hydra.main(config_path=str(CONFIGS), config_name=primary, version_base="1.3")
    def application(config: DictConfig) -> None:
        if max(statuses) >= 128:
            return
        if label := job_label(overrides):
            say("\n" * (len(statuses) > 1) + f"[{label}]")
        try:
            statuses.append(job(as_node(unescaped(OmegaConf.to_container(config)))))
        except InputError as error:
            statuses.append(refuse(error))

    given = [each for each in overrides if each.key != "config" or primary != "train"]
    words = [each.for_hydra(is_group_choice(each) or each.key == "problem") for each in given]
    try:
        # A sweep always leaves files in Hydra's folder, which say nothing that the runs' own do not.
        with (
            TemporaryDirectory(prefix="pinn-") as scratch,
            _command_line([*["-m"] * is_sweep, f"hydra.sweep.dir={quoted(scratch)}", *words]),
        ):
            application()
    except (HydraException, OmegaConfBaseException) as error:
        first_line = re.split(r"\n|\. ", str(error))[0]
        raise InputError(first_line, "`pinn --help` shows the forms that work.", COMMAND_LINE) from None
    return max(statuses)


def required(config: Node, key: str, example: str) -> str:
    entries = config.entries("")
    if key not in entries or not entries[key].text():
        raise InputError(f"`{key}=` is missing", f"For example `{key}={example}`.", COMMAND_LINE)
    return entries[key].text()
