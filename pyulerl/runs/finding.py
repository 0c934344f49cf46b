"""Finds runs at any depth, by one rule, and opens them. Whatever takes runs takes what `units_of` takes."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pyulerl.base.errors import InputError, PartError
from pyulerl.base.parts import Part
from pyulerl.base.progress import remark
from pyulerl.base.settings import Values, leaves, merged, read_table, tidy, values_of
from pyulerl.runs import files, stored
from pyulerl.runs.folders import RUNS
from pyulerl.runs.run import Run
from pyulerl.runs.sets import RunGroup, RunSet
from pyulerl.runs.stored import CONFIG, SET, SUMMARY, SWEEP
from pyulerl.runs.tasks import task_of_stored

Unit = Run[Any] | RunSet[Any]


class LeftOut(list[str]):
    """Why some of what was found is not used. It is said on standard error, unless nothing else is left."""

    @contextlib.contextmanager
    def noting(self) -> Iterator[None]:
        try:
            yield
        except PartError:
            raise
        except InputError as error:
            self.append(str(error))

    def tell(self, any_kept: object) -> None:
        if not any_kept and self:
            raise InputError(self[0] + (f" (and {len(self) - 1:,} more cannot be used)" if self[1:] else ""))
        for reason in self:
            remark(f"left out: {reason}")


def _marker(folder: Path) -> Path | None:
    """The file that makes a folder a set or a run. A config alone does so only where no folders lie beside it."""
    if (folder / SET).is_file():
        return folder / SET
    if (folder / stored.LOG).is_file() and (folder / SUMMARY).is_file() and not (folder / CONFIG).exists():
        return folder / SUMMARY
    if (folder / CONFIG).is_file() and ((folder / SUMMARY).exists() or not any(map(Path.is_dir, folder.iterdir()))):
        return folder / CONFIG
    return None


def _markers_within(top: Path) -> list[Path]:
    found, seen = [], set()
    for name, inner, _ in os.walk(top, followlinks=True):
        is_new, marker = (real := os.path.realpath(name)) not in seen, _marker(Path(name))
        seen.add(real)
        inner[:] = sorted(each for each in inner if not each.startswith(".")) if is_new and not marker else []
        if is_new and marker:
            found.append(marker)
    return found


def _stored_settings(folder: Path) -> Values:
    for file in (folder / SET, folder / SUMMARY, folder / CONFIG):
        if file.exists():
            content = None if file.name == CONFIG else stored.read_versioned(file)
            with files.reading(file):
                table: Values = content["config"] if content else read_table(file, stored.LONGEST_TEXT)
                if not isinstance(table["task"], str):
                    raise ValueError("its task is not a name")
                return table
    raise InputError(f"{folder} is not a run folder")


def _open(folder: Path, task: str | None, trust: bool, given: Values) -> Unit:
    table = _stored_settings(folder)
    if task not in (None, table["task"]):
        raise InputError(f"{folder} is a {table['task']} run, not a {task} run")
    owner = task_of_stored(table, given.get("task"), trust)
    unit: Unit = (RunSet if (folder / SET).exists() else owner.run_type)(owner, folder, _parts(owner, given), trust)
    return unit


def _parts(owner: Any, given: Values) -> Values:
    parts = tidy(given, owner.config_type)
    for path, value in leaves(parts):
        if not isinstance(value, Part):
            raise InputError(
                f"a run keeps its settings, such as {path}; only its functions and classes are passed again"
            )
    return parts


def _given_task(unit: Unit) -> Any:
    return unit.config.task if unit.config.task.trusted else None


def newest(task: str | None = None) -> Path:
    """The latest run, set or sweep under runs/, of one task if it is named."""
    left_out = LeftOut()
    for marker in sorted(_markers_within(RUNS), key=lambda marker: marker.stat().st_mtime_ns, reverse=True):
        with left_out.noting():
            if task is None or _stored_settings(marker.parent)["task"] == task:
                left_out.tell(True)
                return marker.parents[1] if (marker.parents[1] / SWEEP).exists() else marker.parent
    left_out.tell(False)
    kind = f"{task} run" if task else "run"
    raise InputError(f"there is no {kind} under {RUNS}/; name a run folder, or train one first")


def units_of(subject: Any, left_out: LeftOut, task: str | None, trust: bool, given: Values) -> Iterator[Unit]:
    """The runs and sets in a run, a set, a path or a list of any of those. What is open already keeps its trust."""
    if isinstance(subject, Run | RunSet):
        if task not in (None, subject.config.task):
            raise InputError(f"{subject.path} is a {subject.config.task} run, not a {task} run")
        if trust or given:
            # Without its own objects, it could not find those that have no name to be imported by.
            owner = task_of_stored(values_of(subject.config), given.get("task") or _given_task(subject), trust)
            kept = merged(values_of(subject.config), _parts(owner, given))
            subject = type(subject)(owner, subject.path, kept, trust)
        yield subject
    elif isinstance(subject, RunGroup) or not isinstance(subject, str | os.PathLike):
        if not isinstance(subject, Iterable) or isinstance(subject, bytes):
            raise InputError(f"expected a run, a set, a path or a list of those, not {subject!r:.80}")
        for each in getattr(subject, "units", subject):
            yield from units_of(each, left_out, task, trust, given)
    elif markers := _markers_within(path := Path(subject)):
        for marker in markers:
            with contextlib.nullcontext() if marker.parent == path else left_out.noting():
                yield _open(marker.parent, task, trust, given)
    elif path.is_file():
        raise InputError(f"{path} is a file; give the whole run folder, since no one file holds a run")
    else:
        raise InputError(
            f"{path} is not a run folder: " + ("it holds no runs" if path.exists() else "it does not exist")
        )


def load(path: Any = None, *, trust: bool = False, **parts: Any) -> Any:
    """Opens a run; or a set, a sweep or any folder of runs as a sequence. By default, the newest under runs/.

    Args:
        trust: lets it import the modules that it names, when it needs them.
        **parts: a function or a class that it was trained with, given as it was to `train`.
    """
    path, left_out = newest() if path is None else path, LeftOut()
    units = list(units_of(path, left_out, None, trust, parts))
    left_out.tell(units)
    if not isinstance(path, str | os.PathLike):
        return RunGroup(Path(), units)
    return units[0] if len(units) == 1 and units[0].path == Path(path) else RunGroup(Path(path), units)


def load_one(source: Any, task: str, purpose: str, beside: Path = Path()) -> Any:
    """A single run of this task, for another run to begin with."""
    left_out = LeftOut()
    units = list(units_of(source if isinstance(source, Run) else beside / source, left_out, task, False, {}))
    if len(units) != 1 or not isinstance(units[0], Run):
        raise InputError(f"{purpose} takes a single {task} run, and {Path(source)} is not one")
    return units[0]


def load_all(
    subjects: Any = None, *, task: str | None = None, trust: bool = False, left_out: LeftOut | None = None
) -> list[Any]:
    """Every run that has begun and is whole, once each; by default those of the newest under runs/."""
    left_out, runs = LeftOut() if left_out is None else left_out, dict[Path, Any]()
    nothing = subjects is None or (isinstance(subjects, list | tuple) and not subjects)
    for unit in units_of(newest(task) if nothing else subjects, left_out, task, trust, {}):
        seeds = [seed for seed in unit.seeds if unit.has_begun(seed)] if isinstance(unit, RunSet) else [0]
        if isinstance(unit, RunSet) and len(seeds) < len(unit):
            left_out.append(f"{len(unit) - len(seeds):,} runs of {unit.path} have not begun; resume it first")
        for seed in seeds:
            with left_out.noting():
                run = unit.member(seed) if isinstance(unit, RunSet) else unit
                runs.setdefault(run.path.resolve(), run.check_whole())
    left_out.tell(runs)
    return list(runs.values())
