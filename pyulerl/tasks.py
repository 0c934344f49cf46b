"""Finds the task that a folder belongs to, and so opens and resumes runs of any task."""

import importlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pyulerl import checks, config
from pyulerl.errors import InputError
from pyulerl.hardware import Compute
from pyulerl.runs import files
from pyulerl.runs.run import CONFIG, SUMMARY, read_versioned
from pyulerl.runs.sets import SET, RunSet
from pyulerl.runs.task import PathLike, Task

NAMES = ("race", "river", "gym")


def named(name: str) -> Task[Any, Any]:
    task: Task[Any, Any] = importlib.import_module(f"pyulerl.{checks.choice('task', name, NAMES)}.task").TASK
    return task


def task_of(path: Path) -> Task[Any, Any]:
    for file in (path / SET, path / SUMMARY):
        if file.exists():
            table = read_versioned(file)
            with files.reading(file):
                return named(table["config"]["task"])
    if (path / CONFIG).exists():
        with files.reading(path / CONFIG):
            return named(config.read_table(path / CONFIG)["task"])
    if path.is_file():
        raise InputError(f"{path} is a file; give the whole run folder, since no one file holds a run")
    raise InputError(
        f"{path} is not a run folder: " + (f"it has no {CONFIG}" if path.exists() else "it does not exist")
    )


def _markers(folder: Path) -> list[Path]:
    return [*folder.glob(f"*/{CONFIG}"), *folder.glob(f"*/{SET}")]


def newest(task: str | None = None) -> Path:
    """The latest run or set under runs/, of one task if it is named."""
    for marker in sorted(_markers(files.RUNS), key=lambda marker: marker.stat().st_mtime_ns, reverse=True):
        if task in (None, task_of(marker.parent).NAME):
            return marker.parent
    kind = f"{task} run" if task else "run"
    raise InputError(f"there is no {kind} under {files.RUNS}/; name a run folder, or train one first")


def load(path: PathLike | None = None, *, task: str | None = None) -> Any:
    """Opens a run, or a set of runs as a sequence; by default the newest under runs/. `task` refuses other kinds."""
    folder = newest(task) if path is None else Path(path)
    owner = task_of(folder)
    if task not in (None, owner.NAME):
        raise InputError(f"{folder} is a {owner.NAME} run, not a {task} run")
    return RunSet(owner, folder) if (folder / SET).exists() else owner.run_type(folder)


def load_all(paths: PathLike | Sequence[PathLike] | None = (), *, task: str | None = None) -> list[Any]:
    """Every run at these paths, by default the newest. A path may be a run, a set, or a folder that holds those."""
    runs: list[Any] = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths or [newest(task)]:
        folder = Path(path)
        inner = [] if (folder / SET).exists() or (folder / CONFIG).exists() else _markers(folder)
        for found in (load(each, task=task) for each in sorted(marker.parent for marker in inner) or [folder]):
            runs += found.begun() if isinstance(found, RunSet) else [found]
    if not runs:
        raise InputError("no run of that set has begun; resume it first")
    return runs


def resume(
    path: PathLike | None = None,
    *,
    generations: int | None = None,
    threads: int | None = None,
    device: str = "cpu",
    scheduler: Any = None,
    progress: bool = False,
) -> Any:
    """Trains a run or a set to its end, as if it had never stopped. `generations` is a new total."""
    target = load(path)
    return task_of(target.path).finish(target, generations, Compute.of(threads, device, scheduler), progress)
