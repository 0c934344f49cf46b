"""A grid of settings times seeds, ending in one table and one report."""

import hashlib
import itertools
import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pyulerl import checks, config, tasks
from pyulerl.config import Table
from pyulerl.errors import InputError
from pyulerl.hardware import Compute
from pyulerl.progress import progress_bars
from pyulerl.reports import page
from pyulerl.runs import sets
from pyulerl.runs.task import PathLike

MAX_CELLS = 500
_NOT_RESULTS = ("run", "seed", "worlds")


def _axes(grid: Any, prefix: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    if isinstance(grid, dict):
        for key, inner in grid.items():
            yield from _axes(inner, (*prefix, *key.split(".")))
    elif prefix and isinstance(grid, list) and grid and len(set(map(repr, grid))) == len(grid):
        yield prefix, grid
    else:
        raise InputError(f"{'.'.join(('grid', *prefix))} must be a list of different values to try, not {grid!r}")


def _nested(path: tuple[str, ...], value: Any) -> Table:
    return {path[0]: _nested(path[1:], value) if path[1:] else value}


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _folder_name(cell: dict[str, Any]) -> str:
    """It depends only on the cell's own values, so a grid can grow."""
    name = ",".join(f"{key}={_text(value)}" for key, value in cell.items()) or "all"
    safe = re.sub(r"[^\w.,=-]+", "_", name, flags=re.ASCII)[:100]
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _plan(file: Path) -> tuple[Any, int, list[tuple[dict[str, Any], Any]]]:
    """The task, the runs per cell, and each cell's values and config."""
    table = {key.strip().lower(): value for key, value in config.read_table(file).items()}
    try:
        task, runs = tasks.named(table.get("task", "")), checks.whole("runs", table.pop("runs", 1), 1, sets.MAX_RUNS)
        axes = dict(_axes(table.pop("grid", {})))
        if (count := math.prod(map(len, axes.values()))) > MAX_CELLS:
            raise InputError(f"the grid has {count:,} cells; the limit is {MAX_CELLS}")
        cells = []
        for values in itertools.product(*axes.values()):
            layers = [
                config.tidy(layer, task.config_type) for layer in ({"seed": 0}, table, *map(_nested, axes, values))
            ]
            settings = task.self_contained(config.merged(*layers), file.parent)
            cells.append((dict(zip(map(".".join, axes), values, strict=True)), task.configure(**settings)))
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    return task, runs, cells


def _means(runs: sets.RunSet[Any]) -> dict[str, str]:
    columns: dict[str, list[float]] = {}
    for run in runs:
        for key, value in run.summary.items():
            if key not in _NOT_RESULTS:
                columns.setdefault(key, []).extend([] if value is None else [value])
    return {key: page.number(float(np.mean(values)) if values else None) for key, values in columns.items()}


def sweep(
    file: PathLike,
    out: PathLike,
    *,
    threads: int | None = None,
    device: str = "cpu",
    scheduler: Any = None,
    progress: bool = False,
) -> page.Table:
    """Trains what is missing of the sweep in a TOML file, writes `out`/report.html, and returns the table of means.

    The file is a config with `task`, `runs` (seeds per cell) and a `[grid]` table that lists values for any settings.
    """
    from pyulerl.reports.writing import report

    compute, (task, runs, cells) = Compute.of(threads, device, scheduler), _plan(Path(file))
    folder = Path(out)
    for _, settings in cells:
        task.check_ready(settings, compute)
    found = [sets.RunSet.create_or_open(task, settings, folder / _folder_name(cell), runs) for cell, settings in cells]
    with progress_bars(progress) as show:
        sets.complete(found, folder.name, None, compute, show)
    means = list(map(_means, found))
    rows = [[*map(_text, cell.values()), *mean.values()] for (cell, _), mean in zip(cells, means, strict=True)]
    table = page.Table(f"Means over {runs} runs each", [*cells[0][0], *means[0]], rows)
    report([each.path for each in found], folder / "report.html", tables=[table])
    return table
