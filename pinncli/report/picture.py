"""One PNG of a run: each field, its error, and the history."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pinncli.problem.model import DataFile
from pinncli.report.scoring import Reference, difference, formula_values
from pinncli.report.solution import Solution

MAX_FIELDS = 6
MAX_CURVES = 8
MAX_DOTS = 30_000
PANEL = (4.6, 3.3)  # inches


def draw_run(
    solution: Solution,
    reference: Reference | None,
    gaps: Mapping[str, np.ndarray],
    history: Mapping[str, np.ndarray],
    statements: Sequence[str],
    title: str,
) -> bytes:
    names = list(solution.problem.values)[:MAX_FIELDS]
    columns = 3 if gaps.keys() & names else 2
    figure = Figure((PANEL[0] * columns, PANEL[1] * len(names) + 0.5))
    height = figure.get_figheight()
    # Fixed margins, as a layout engine would take longer than many runs do.
    margins = {"left": 0.2 / columns, "right": 0.99, "bottom": 0.55 / height, "top": 1 - 0.75 / height}
    grid = figure.add_gridspec(len(names), columns, wspace=0.3, hspace=0.42, **margins)
    figure.suptitle(title, y=1 - 0.12 / height, parse_math=False)
    for row, name in enumerate(names):
        view = _View(solution, name)
        shown, label = (np.abs(view.values), f"|{name}|") if np.iscomplexobj(view.values) else (view.values, name)
        view.draw(figure.add_subplot(grid[row, 0]), shown, label + view.note, "viridis")
        if reference is not None and name in gaps:
            _draw_error(figure.add_subplot(grid[row, 1]), view, name, reference, gaps[name])
    _draw_history(figure.add_subplot(grid[0, -1]), history, statements)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100, pil_kwargs={"compress_level": 2})
    return image.getvalue()


class _View:
    """A field along its one argument, or over two of them, with time across and any others held at one value."""

    def __init__(self, solution: Solution, name: str) -> None:
        self.solution, domain = solution, solution.problem.domain
        own = [domain.names.index(argument) for argument in solution.problem.arguments(name)]
        space = [axis for axis in own if axis != domain.time]
        self.axes = space[:2] if len(space) > 1 else sorted(own, key=lambda axis: axis != domain.time)
        held = {
            domain.names[axis]: domain.upper[axis] if axis == domain.time else domain.centre[axis]
            for axis in own
            if axis not in self.axes
        }
        self.note = f" at {', '.join(f'{key} = {value:g}' for key, value in held.items())}" if held else ""
        self.labels = [domain.names[axis] for axis in self.axes]
        self.ticks = [
            np.linspace(domain.lower[axis], domain.upper[axis], 2000 if len(own) == 1 else 160) for axis in self.axes
        ]
        self.points = domain.points(dict(zip(self.labels, np.meshgrid(*self.ticks))) | held)
        inside = domain.contains(self.points) | (not set(domain.shape_axes) <= set(own))
        found = solution.values([name], self.points[:, inside])[name]
        self.values = np.full(len(inside), np.nan, found.dtype)
        self.values[inside] = found

    def draw(self, axes: Axes, values: np.ndarray, title: str, colours: str) -> None:
        if len(self.axes) == 1:
            axes.plot(self.ticks[0], values)
        else:
            extent = (self.ticks[0][0], self.ticks[0][-1], self.ticks[1][0], self.ticks[1][-1])
            image = values.reshape(len(self.ticks[1]), -1)
            axes.figure.colorbar(axes.imshow(image, colours, aspect="auto", origin="lower", extent=extent))
        self.label(axes, title)

    def label(self, axes: Axes, title: str) -> None:
        axes.set_title(title, fontsize=10, y=1.03)
        axes.set(xlabel=self.labels[0], ylabel="".join(self.labels[1:]))


def _draw_error(axes: Axes, view: _View, name: str, reference: Reference, gap: np.ndarray) -> None:
    problem, title = view.solution.problem, f"error of {name}"
    if problem.reference and not isinstance(problem.reference, DataFile):
        truth = formula_values(problem.reference[name], problem.domain, view.points)
        error = difference(view.solution, name, view.values, truth, view.points)
        view.draw(axes, np.abs(error), title + view.note, "magma")
        return
    shown = np.argsort(np.abs(gap))[: np.isfinite(gap).sum()][:: -(-len(gap) // MAX_DOTS)]  # the largest are drawn last
    at, size = reference.points[view.axes][:, shown], np.abs(gap[shown])
    if len(view.axes) == 1 or not len(size):
        axes.plot(at[0], size, ".", markersize=3)
    else:
        cells, *edges = np.histogram2d(at[0], at[1], bins=min(100, int(len(size) ** 0.5 / 1.5) + 1))
        worst = np.full(cells.shape, np.nan)
        worst[tuple(np.searchsorted(edge[1:-1], along, "right") for edge, along in zip(edges, at))] = size
        extent = (edges[0][0], edges[0][-1], edges[1][0], edges[1][-1])
        axes.figure.colorbar(axes.imshow(worst.T, "magma", aspect="auto", origin="lower", extent=extent))
    view.label(axes, title)


def _draw_history(axes: Axes, history: Mapping[str, np.ndarray], statements: Sequence[str]) -> None:
    def decades(values: np.ndarray) -> np.ndarray:
        return np.log10(np.where(values > 0, values, np.nan))

    seconds, is_finish = history["seconds"], history["finish"] > 0
    for name in statements if len(statements) <= MAX_CURVES else ["residual"]:
        (line,) = axes.plot(seconds[~is_finish], decades(history[name][~is_finish]), linewidth=1, label=name)
        axes.plot(seconds[is_finish], decades(history[name][is_finish]), ".", color=line.get_color())
    axes.plot(seconds, decades(history["estimate"]), "k", drawstyle="steps-post", label="estimated error")
    axes.set_title("history (dots are finishes)", fontsize=10, y=1.03)
    axes.set(xlabel="seconds", ylabel="log10 of scaled residual")
    axes.legend(fontsize=7, loc="lower left")
