"""What all figures share, and the learning curves, which any task has."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from pyulerl.base.errors import InputError
from pyulerl.base.settings import leaves, values_of
from pyulerl.runs.finding import load_all
from pyulerl.runs.run import Run
from pyulerl.runs.tasks import RunType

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
        by_settings.setdefault(msgspec.json.encode(values_of(run.config, parts=False) | {"seed": 0}), []).append(run)
    groups: dict[str, list[Any]] = {}
    for members in by_settings.values():
        config = members[0].config
        namesakes = [each[0].config for each in by_settings.values() if each[0].config.label == config.label]
        name = f"{config.label}, {_differences(config, namesakes)}" if len(namesakes) > 1 else config.label
        groups[name if name not in groups else f"{name} ({len(groups) + 1})"] = members
    return groups


def _differences(config: Any, others: Sequence[Any]) -> str:
    own, *tables = (dict(leaves(values_of(each, parts=False) | {"seed": 0})) for each in (config, *others))
    keys = [key for key in own if any(table.get(key) != own[key] for table in tables)]
    shown = [f"{key}={own[key]}" if len(str(own[key])) < 30 else f"{key}=…" for key in keys[:2]]
    return ", ".join([*shown, "…"] if keys[2:] else shown)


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
        label=f"{plain(name)}, {len(curves)} {'runs' if len(curves) > 1 else 'run'}",
        marker="o" if len(grid) == 1 else "",
        **style,
    )


def _changes(x: NDArray[Any], y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    keep = np.append(True, np.diff(y) != 0)
    keep[-1] = True
    return x[keep], y[keep]


def _comparable_rows(run: Run[Any]) -> dict[str, NDArray[Any]]:
    """Stages that refine what the last stage found have a fitness on another scale, so the curve ends before them."""
    log = run.log
    last = np.flatnonzero(log["stage"] == (run.task.main_stage or ""))
    return {name: column[: last[-1] + 1] for name, column in log.items()} if len(last) else log


def learning_curves(runs: Any) -> Figure:
    """The champion's fitness in training: the median of each group of runs, and the band of their middle half."""
    panels: dict[bool, dict[str, list[tuple[NDArray[Any], NDArray[Any]]]]] = {False: {}, True: {}}
    groups, first_stages = grouped(load_all(runs)), set()
    for name, members in groups.items():
        for run in members:
            log = _comparable_rows(run)
            for acting, x in (False, "generation"), (True, "evaluations"):
                rows = ((log["evaluations"] > 0) == acting) & np.isfinite(log["champion"])
                first_stages |= set() if acting else set(log["stage"][rows])
                if rows.any():
                    panels[acting].setdefault(name, []).append(_changes(log[x][rows], log["champion"][rows]))
    shown = [acting for acting in panels if panels[acting]] or [True]
    figure = new_figure(11, 4.2)
    for acting, axes in zip(shown, figure.subplots(1, len(shown), squeeze=False)[0], strict=True):
        for name, curves in panels[acting].items():
            _draw_spread(axes, curves, name, list(groups).index(name))
        label_axes(
            axes,
            *(
                ("evaluations", "champion's fitness")
                if acting
                else ("generation", f"{' or '.join(sorted(first_stages))}'s fitness")
            ),
        )
        if acting and panels[acting]:
            axes.set_xscale("log")
            figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return figure


def runs_in(subjects: Any, task: str) -> list[Any]:
    """Whatever a figure is given, as its finished runs."""
    runs = [run for run in load_all(subjects, task=task) if run.finished]
    if not runs:
        raise InputError("none of these runs has finished; resume them first")
    return runs
