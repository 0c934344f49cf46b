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

from pyulerl.base import checks
from pyulerl.base.checks import PathLike
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.base.parts import Part
from pyulerl.base.settings import Values, leaves, merged, nested, tidy
from pyulerl.base.tables import Table
from pyulerl.runs import files, launching, stored
from pyulerl.runs.configuring import Request, idle_among, refuse
from pyulerl.runs.sets import MAX_RUNS, RunGroup, RunSet, describe_set
from pyulerl.runs.tasks import numeric_keys

MAX_CELLS = 500
_NOT_RESULTS = ("seed", "worlds")


def _axes(grid: Any, prefix: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    if isinstance(grid, dict):
        for key, inner in grid.items():
            yield from _axes(inner, (*prefix, *key.split(".")))
    elif prefix and isinstance(grid, list | tuple) and grid and len(set(map(repr, grid))) == len(grid):
        yield prefix, list(grid)
    else:
        raise InputError(f"{'.'.join(('grid', *prefix))} must be a list of different values to try, not {grid!r}")


def _text(value: Any) -> str:
    return (
        value if isinstance(value, str) else Part.name_of(value) if callable(value) else json.dumps(value, default=str)
    )


def _folder_name(cell: dict[str, Any]) -> str:
    """It depends only on the cell's own values, so a grid can grow."""
    name = ",".join(f"{key}={_text(value)}" for key, value in cell.items()) or "all"
    safe = re.sub(r"[^\w.,=-]+", "_", name, flags=re.ASCII)[:100]
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _plan(request: Request) -> tuple[int, list[tuple[Values, Any]]]:
    """The runs per cell, and each cell's values and config."""
    runs, axes = checks.whole("runs", request.pop("runs", 1), 1, MAX_RUNS), dict(_axes(request.pop("grid", {})))
    if (count := math.prod(map(len, axes.values()))) > MAX_CELLS:
        raise InputError(f"the grid has {count:,} cells; the limit is {MAX_CELLS}")
    request.table["seed"] = request.pop("seed", 0)
    cells, idle_in_each = [], []
    for values in itertools.product(*axes.values()):
        cell = dict(zip(map(".".join, axes), values, strict=True))
        varied = merged(*(tidy(nested(path, value), request.task.config_type) for path, value in cell.items()))
        config, asked = request.settle(varied, request.beside)
        # A value that is varied must act in every cell, or some would be the same runs. The others must act in one.
        refuse(idle_among(config, [path for path, _ in leaves(varied)]))
        idle_in_each.append(idle_among(config, asked))
        cells.append((cell, config))
    refuse({path: why for path, why in idle_in_each[0].items() if all(path in idle for idle in idle_in_each)})
    if len({_folder_name(cell) for cell, _ in cells}) < len(cells):
        raise InputError("two values in the grid have the same name; define each function with a name of its own")
    return runs, cells


def _means(runs: RunSet[Any]) -> dict[str, float | None]:
    summaries = [run.summary for run in runs]
    columns = {key: [each[key] for each in summaries if each.get(key) is not None] for key in numeric_keys(summaries)}
    return {
        key: float(np.mean(values)) if values else None for key, values in columns.items() if key not in _NOT_RESULTS
    }


def sweep(
    file: PathLike | Values,
    out: PathLike,
    *,
    threads: int | None = None,
    device: str = "cpu",
    scheduler: Any = None,
    progress: bool = False,
) -> Table:
    """Trains what is missing of the sweep in a TOML file, writes `out`/report.html, and returns the table of means.

    The file is a config with `task`, `runs` (seeds per cell) and a `[grid]` table that lists values for any settings.
    A dict of the same may also hold functions and classes.
    """
    from pyulerl.reports.writing import report

    compute, request, folder = Compute.of(threads, device, scheduler), Request(None, file), Path(out)
    with request.naming_file():
        runs, cells = _plan(request)
    for cell, config in cells:
        request.task.check_ready(config, compute)
        describe_set(config, runs)
        RunSet.check_fits(request.task, config, folder / _folder_name(cell))
    sets = [RunSet.create_or_open(request.task, config, folder / _folder_name(cell), runs) for cell, config in cells]
    files.write_atomically(
        folder / stored.SWEEP, stored.encode_json({"format": stored.FORMAT, "grid": list(cells[0][0])})
    )
    done = launching.finish(RunGroup(folder, sets), None, compute, progress)
    means = list(map(_means, done.units))
    keys = list(dict.fromkeys(itertools.chain(*means)))
    rows = [
        [*(_text(value) if callable(value) else value for value in cell.values()), *map(mean.get, keys)]
        for (cell, _), mean in zip(cells, means, strict=True)
    ]
    table = Table(f"Means over {runs} runs each", [*cells[0][0], *keys], rows)
    report(done, folder / "report.html", tables=[table])
    return table
