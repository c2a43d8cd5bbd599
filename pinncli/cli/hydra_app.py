"""Runs a command's job under Hydra: once, or for each point of a sweep."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any
from unittest.mock import patch

import hydra
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from pinncli.cli.main import refuse
from pinncli.cli.overrides import Override, unescaped
from pinncli.errors import COMMAND_LINE, InputError, suggest
from pinncli.problem.document import Node, parse_document

CONFIGS = Path(str(files("pinncli.configs")))
GROUPS = ("model", "schedule", "sampling", "loss")


def options(group: str) -> list[str]:
    return sorted(path.stem for path in (CONFIGS / group).glob("*.yaml"))


def is_group_choice(override: Override) -> bool:
    return override.key in GROUPS and not override.values[0].startswith(("[", "{"))


def as_node(plain: Any) -> Node:
    """Hydra's config as a tree of text. A value in brackets is read as the same text in a file would be."""
    if isinstance(plain, dict):
        return Node({key: as_node(value) for key, value in plain.items()}, COMMAND_LINE)
    if isinstance(plain, str) and plain.startswith(("[", "{")):
        try:
            plain = parse_document(f"value: {plain}", COMMAND_LINE.source).plain()["value"]
        except InputError as error:
            raise InputError(error.message, error.remedy, COMMAND_LINE) from None
    return Node.of(plain, COMMAND_LINE)


def run_jobs(
    primary: str, overrides: Sequence[Override], is_sweep: bool, job: Callable[[Node], int], extra: Sequence[str] = ()
) -> int:
    """The worst exit status of the jobs. One that fails does not stop the others, unless a signal stopped it."""
    for override in filter(is_group_choice, overrides):
        for value in override.values:
            if value not in options(override.key) and not value.startswith("glob("):
                message = f"there is no {override.key} `{value}`"
                raise InputError(message, suggest(value, options(override.key)), COMMAND_LINE)
    statuses = [0]

    @hydra.main(config_path=str(CONFIGS), config_name=primary, version_base="1.3")
    def application(config: DictConfig) -> None:
        try:
            if max(statuses) < 128:
                statuses.append(job(as_node(unescaped(OmegaConf.to_container(config)))))
        except InputError as error:
            statuses.append(refuse(error))

    words = [*extra, *(each.for_hydra(is_group_choice(each) or each.key == "problem") for each in overrides)]
    try:
        with (
            patch.object(sys, "argv", ["pinn", *["-m"] * is_sweep, *words]),
            patch.dict(os.environ, HYDRA_FULL_ERROR="1"),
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
