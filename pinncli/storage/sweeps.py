"""Stacks a table that has a column for each time or parameter value, as COMSOL's `u (m/s) @ t=0.1`, into rows."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from pinncli.errors import InputError
from pinncli.storage.contents import Columns, check_size
from pinncli.storage.matching import Request, stem

_SETTING = re.compile(r"(?P<name>[^\s,;:=@]+)\s*=\s*(?P<value>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[^,;]*")
_SOLUTION_NUMBER = re.compile(r"^\s*\d+:")

Step = tuple[tuple[str, float], ...]


class _Swept(NamedTuple):
    """A label split into what is measured, and the coordinates at which it is."""

    quantity: str
    step: Step


def unfold_sweep(table: Columns, request: Request) -> Columns:
    """The table with a column for each coordinate that only its labels hold, and its rows repeated for each step."""
    own_columns = {stem(label) for label in table.labels if "@" not in label}
    axes = {request.columns.get(name, name) for name in request.coordinates} - own_columns
    swept = {place: parts for place, label in enumerate(table.labels) if (parts := _split(label, axes)).step}
    if not swept:
        return table
    plain = [place for place in range(len(table.labels)) if place not in swept]
    # A whole label in `columns` picks its step alone.
    if picked := {parts.step for place, parts in swept.items() if table.labels[place] in request.columns.values()}:
        swept = {place: _Swept(table.labels[place], step) for place, (_, step) in swept.items() if step in picked}
    steps = list(dict.fromkeys(parts.step for parts in swept.values()))
    series: dict[str, dict[Step, int]] = {}
    for place, (quantity, step) in swept.items():
        if series.setdefault(quantity, {}).setdefault(step, place) != place:
            raise InputError(f"two columns are headed `{table.labels[place]}`", "Export each step once.")
    names = list(dict.fromkeys(name for step in steps for name, _ in step))
    # For each new column but the swept coordinates, the old column that it copies at each step.
    sources = [*(dict.fromkeys(steps, place) for place in plain), *series.values()]

    def load(needed: Collection[int], spare: Collection[int]) -> dict[int, np.ndarray]:
        def old_places(places: Collection[int]) -> set[int]:
            return {old for place in places if place < len(sources) for old in sources[place].values()}

        loaded = table.load(old_places(needed) or old_places([0]), old_places(spare))
        rows = len(next(iter(loaded.values())))
        check_size(rows * len(steps), len(needed) + len(spare))
        gap, columns = np.full(rows, np.nan), {}
        for place in (*needed, *spare):
            if place >= len(sources):
                columns[place] = np.repeat(
                    [dict(step).get(names[place - len(sources)], np.nan) for step in steps], rows
                )
            elif old_places([place]) <= loaded.keys():
                source = sources[place]
                columns[place] = np.concatenate([loaded[source[step]] if step in source else gap for step in steps])
        return columns

    return Columns([*(table.labels[place] for place in plain), *series, *names], load)


def _split(label: str, axes: Collection[str]) -> _Swept:
    quantity, _, suffix = label.partition("@")
    step, others = [], []
    for setting in re.split(r"[,;]", _SOLUTION_NUMBER.sub("", suffix)):
        if (parts := _SETTING.fullmatch(setting.strip())) and parts["name"] in axes:
            step.append((parts["name"], float(parts["value"])))
        else:
            others.append(setting.strip())
    return _Swept(quantity.strip() + (f" @ {', '.join(others)}" if others else ""), tuple(step))
