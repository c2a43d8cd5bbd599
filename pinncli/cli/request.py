"""A problem file and the command line, joined into a problem and its settings. Defaults < file < command line."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hydra.core.config_store import ConfigStore

from pinncli.cli.catalogue import locate
from pinncli.cli.hydra_app import FILE_OPTION, is_group_choice, options, run_jobs
from pinncli.cli.overrides import GROUPS, Override, check_keys
from pinncli.errors import COMMAND_LINE, InputError, suggest
from pinncli.problem.clashes import check_clashes
from pinncli.problem.completeness import check_completeness
from pinncli.problem.document import Node, read_document
from pinncli.problem.keys import NAMED_SECTIONS, PROBLEM_KEYS
from pinncli.problem.load import load_problem
from pinncli.problem.model import Problem
from pinncli.settings import SECTION_KEYS, SETTING_KEYS, Settings, read_settings
from pinncli.storage.attachments import Attachments


@dataclass(frozen=True)
class Request:
    name: str
    problem: Problem
    files: Attachments
    settings: Settings
    output: str
    is_in_sweep: bool


def _part(node: Node, keys: Sequence[str]) -> Node:
    return Node({key: value for key, value in node.entries("").items() if key in keys}, node.where)


def _file_settings(document: Node) -> Node:
    """The file's solver keys, checked here, where their lines are known."""
    settings = _part(document, SETTING_KEYS)
    read_settings(
        Node(
            {key: value for key, value in settings.entries("").items() if not _names_option(key, value)}, settings.where
        )
    )
    return settings


def _refuse_interpolations(node: Node) -> None:
    """Hydra would fill these in from the environment, which a file from someone else must not read."""
    if not isinstance(node.value, str):
        for child in node.value.values() if isinstance(node.value, dict) else node.value:
            _refuse_interpolations(child)
    elif "${" in node.value:
        raise node.error("`${...}` is an interpolation, which is not read", "Write the value, or name a constant.")


def _names_option(key: str, node: Node) -> bool:
    return key in GROUPS and isinstance(node.value, str)


def _register(path: Path, option: str, overrides: Sequence[Override]) -> None:
    """Offer a file's settings to Hydra as an option of the group `problem`. Its expressions are not passed."""
    document = read_document(path)
    document.entries("", [*PROBLEM_KEYS, *SETTING_KEYS])
    _refuse_interpolations(document)
    replaced = {override.key for override in overrides if is_group_choice(override)}
    body, defaults = {}, []
    for key, node in _file_settings(document).entries("").items():
        if key in replaced or not node.value:
            continue
        named = node if _names_option(key, node) else node.value.get("name") if isinstance(node.value, dict) else None
        if key in GROUPS and named is not None:
            if named.text().lower() not in options(key):
                raise named.error(f"there is no {key} `{named.text()}`", suggest(named.text(), options(key)))
            defaults.append({f"override /{key}": named.text().lower()})
        if named is not node:
            body[key] = [stage.plain() for stage in node.items()] if key == "schedule" else node.plain()
    ConfigStore.instance().store(
        option, {"defaults": [*defaults, "_self_"], "config": str(path), **body}, "problem", "_global_"
    )


def _edited_schedule(entries: Mapping[str, Node]) -> Node:
    """The schedule, with changes such as `schedule.0.steps=100` made to its stages."""
    stages = list(entries["schedule"].items())
    for key, node in entries.items():
        if key.startswith("schedule."):
            index, _, name = key.removeprefix("schedule.").partition(".")
            if not (index.isdecimal() and int(index) < len(stages) and name):
                remedy = f"Write `schedule.N.steps=100`, where N counts the {len(stages)} stages from 0."
                raise node.error(f"`{key}` names no setting of a stage", remedy)
            stages[int(index)] = stages[int(index)].merged(Node({name: node}, COMMAND_LINE))
    return Node({"schedule": Node(stages, COMMAND_LINE)}, COMMAND_LINE)


def _request(config: Node, is_in_sweep: bool) -> Request:
    entries = config.entries("")
    settings = read_settings(_part(config, SETTING_KEYS).merged(_edited_schedule(entries)))
    path = Path(entries["config"].text())
    stated, changes = _part(read_document(path), PROBLEM_KEYS), _part(config, PROBLEM_KEYS)
    for key, section in _part(changes, NAMED_SECTIONS).entries("").items():
        known = stated.entries("")[key].entries("") if key in stated.entries("") else {}
        for name in section.entries(f"{key}.NAME=VALUE").keys() - known.keys():
            remedy = suggest(name, known) if known else "Declare it in the file first."
            raise InputError(f"{path.name} has no `{key}.{name}`", remedy, COMMAND_LINE)
    files = Attachments(path.parent)
    problem = load_problem(stated.merged(changes), files)
    check_clashes(problem)
    check_completeness(problem)
    return Request(path.stem, problem, files, settings, entries["output"].text(), is_in_sweep)


def problem_paths(overrides: Sequence[Override]) -> list[Path]:
    names = next((override.values for override in overrides if override.key == "config"), None)
    if not names or not all(names):
        raise InputError(
            "`config=` is missing", "For example `config=burgers.yaml`; `pinn list` shows more.", COMMAND_LINE
        )
    return [locate(name) for name in names]


def run_requests(overrides: Sequence[Override], is_sweep: bool, job: Callable[[Request], int]) -> int:
    nested = [f"{section}.{key}" for section, keys in SECTION_KEYS.items() for key in keys]
    check_keys(overrides, ["config", "output", *PROBLEM_KEYS, *SETTING_KEYS], nested)
    paths = problem_paths(overrides)
    choices = tuple(f"{FILE_OPTION}{index}" for index in range(len(paths)))
    for path, option in zip(paths, choices):
        _register(path, option, overrides)
    ConfigStore.instance().store("none", {}, "problem")
    return run_jobs(
        "train",
        [Override("problem", choices), *overrides],
        is_sweep,
        lambda config: job(_request(config, is_sweep)),
    )
