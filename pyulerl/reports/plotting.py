"""What all figures share, and the learning curves, which any task has."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from pyulerl import tasks
from pyulerl.runs.run import Run
from pyulerl.runs.sets import RunType

# Okabe and Ito's palette, which can be told apart with any common colour blindness.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", "--", ":", "-.")


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def plain(text: str) -> str:
    """A user's text, safe from being read as mathematics or as a hidden label."""
    printable = "".join(character if character.isprintable() else "?" for character in text)
    return (
        (printable if len(printable) < 50 else "…" + printable[-48:])
        .replace("$", r"\$")
        .replace("_", " _", text.startswith("_"))
    )


def line_style(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "linestyle": _DASHES[index % len(_DASHES)]}


def label_axes(axes: Axes, x: str, y: str) -> None:
    axes.set(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def grouped(runs: Sequence[Run[Any]]) -> dict[str, list[Any]]:
    """Runs that differ only in their seed, under a name for their settings."""
    by_settings: dict[bytes, list[Any]] = {}
    for run in runs:
        by_settings.setdefault(msgspec.json.encode(msgspec.structs.replace(run.config, seed=0)), []).append(run)
    names = [members[0].config.label for members in by_settings.values()]
    return {
        name if names.count(name) == 1 else f"{name} ({members[0].path})": members
        for name, members in zip(names, by_settings.values(), strict=True)
    }


def best_of(runs: Sequence[RunType]) -> RunType:
    return max(runs, key=lambda run: run.summary["fitness"])


def _draw_spread(axes: Axes, curves: list[tuple[NDArray[Any], NDArray[Any]]], name: str, index: int) -> None:
    """Each run keeps its last value once it has ended."""
    first, last = max(x[0] for x, _ in curves), max(x[-1] for x, _ in curves)
    grid = np.unique(np.round(np.concatenate([np.geomspace(first, last, 200), np.linspace(first, last, 200)])))
    values = [y[np.searchsorted(x, grid, side="right") - 1] for x, y in curves]
    low, median, high = np.percentile(values, (25, 50, 75), axis=0)
    style = line_style(index)
    axes.fill_between(grid, low, high, color=style["color"], alpha=0.15, linewidth=0)
    axes.plot(
        grid,
        median,
        label=f"{plain(name)}, {len(curves)} run{'s' * (len(curves) > 1)}",
        marker="o" * (len(grid) == 1),
        **style,
    )


def _changes(x: NDArray[Any], y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    keep = np.append(True, np.diff(y) != 0)
    keep[-1] = True
    return x[keep], y[keep]


def _comparable_rows(run: Run[Any]) -> dict[str, NDArray[Any]]:
    """Stages that refine what the last stage found have a fitness on another scale, so the curve ends before them."""
    log = run.log
    last = np.flatnonzero(log["stage"] == tasks.named(run.config.task).last_stage(run.config))
    return {name: column[: last[-1] + 1] for name, column in log.items()} if len(last) else log


def learning_curves(runs: Sequence[Run[Any]]) -> Figure:
    """The champion's fitness in training: the median of each group of runs, and the band of their middle half."""
    panels: dict[bool, dict[str, list[tuple[NDArray[Any], NDArray[Any]]]]] = {False: {}, True: {}}
    groups = grouped(runs)
    for name, members in groups.items():
        for run in members:
            log = _comparable_rows(run)
            for acting, x in (False, "generation"), (True, "evaluations"):
                rows = (log["evaluations"] > 0) == acting
                if rows.any():
                    panels[acting].setdefault(name, []).append(_changes(log[x][rows], log["champion"][rows]))
    shown = [acting for acting in panels if panels[acting]] or [True]
    figure = new_figure(11, 4.2)
    for acting, axes in zip(shown, figure.subplots(1, len(shown), squeeze=False)[0], strict=True):
        for name, curves in panels[acting].items():
            _draw_spread(axes, curves, name, list(groups).index(name))
        label_axes(
            axes,
            *(("evaluations", "champion's fitness") if acting else ("generation", "compressor's min(D) + mean(D)")),
        )
        if acting and panels[acting]:
            axes.set_xscale("log")
            figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return figure
