"""Several runs that differ only in their seed, a sub-folder each; and folders of any runs and sets."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic, overload

import msgspec

from pyulerl.base import checks
from pyulerl.base.errors import InputError
from pyulerl.base.settings import Config, Values, as_toml, values_of
from pyulerl.runs import files, stored
from pyulerl.runs.folders import Located, LockedFolder, create_folder, is_vacant
from pyulerl.runs.run import Run, differ
from pyulerl.runs.stored import SET
from pyulerl.runs.tasks import RunType, Task

MAX_RUNS = 100_000


def _label(config: Config) -> str:
    return re.sub(r"\W", "", config.task.rpartition(":")[2]).lower()


def create_run(task: Task[Any, RunType], config: Config, out: Path | None) -> RunType:
    path = create_folder(out, _label(config), stored.CONFIG, as_toml(config))
    run: RunType = task.run_type(task, path, values_of(config))
    return run


def describe_set(config: Config, runs: int) -> bytes:
    checks.whole("the last seed", config.seed + checks.whole("runs", runs, 1, MAX_RUNS) - 1, 0, checks.MAX_SEED)
    return stored.encode_json({"format": stored.FORMAT, "runs": int(runs), "config": values_of(config, parts=False)})


class RunSet(Located, Sequence[RunType], Generic[RunType]):
    """A sequence of runs, each opened when it is asked for."""

    def __init__(self, task: Task[Any, RunType], path: Path, parts: Values, trust: bool = False) -> None:
        super().__init__(path)
        self.task, table = task, stored.read_versioned(path / SET)
        with files.reading(path / SET):
            self.config = task.stored_config(table["config"], parts, trust)
            self.seeds = range(self.config.seed, self.config.seed + checks.whole("runs", table["runs"], 1, MAX_RUNS))

    @staticmethod
    def create(task: Task[Any, RunType], config: Config, out: Path | None, runs: int) -> "RunSet[RunType]":
        return RunSet(task, create_folder(out, _label(config), SET, describe_set(config, runs)), values_of(config))

    @staticmethod
    def check_fits(task: Task[Any, Any], config: Config, path: Path) -> None:
        """That `create_or_open` can use this folder."""
        if not is_vacant(path) and not ((path / SET).exists() and not differ(RunSet(task, path, {}).config, config)):
            raise InputError(f"{path} holds runs with other settings, or other files; choose another folder")

    @staticmethod
    def create_or_open(task: Task[Any, RunType], config: Config, path: Path, runs: int) -> "RunSet[RunType]":
        """The set at `path` with its first `runs` seeds, keeping what is there. Runs beyond those stay too."""
        RunSet.check_fits(task, config, path)
        if is_vacant(path):
            return RunSet.create(task, config, path, runs)
        if len(RunSet(task, path, {})) != runs:
            with LockedFolder(path) as folder:
                folder.write(SET, describe_set(config, runs))
        return RunSet(task, path, values_of(config))

    def reopened(self, path: Path | None = None) -> "RunSet[RunType]":
        fresh = RunSet(self.task, path or self.path, values_of(self.config))
        if differ(fresh.config, self.config, "generations"):
            raise InputError(f"{fresh.path} now holds another set")
        return fresh

    def __len__(self) -> int:
        return len(self.seeds)

    @overload
    def __getitem__(self, index: int) -> RunType: ...

    @overload
    def __getitem__(self, index: slice) -> list[RunType]: ...

    def __getitem__(self, index: int | slice) -> RunType | list[RunType]:
        if isinstance(index, slice):
            return [self.member(seed) for seed in self.seeds[index]]
        return self.member(self.seeds[index])

    def has_begun(self, seed: int) -> bool:
        return not is_vacant(self.path / f"seed-{seed}")

    def member(self, seed: int, within: LockedFolder | None = None) -> RunType:
        """Whoever holds the set's lock, `within`, also gets one that has not begun."""
        path = (within.where() if within else self.path) / f"seed-{seed}"
        config = msgspec.structs.replace(self.config, seed=seed)
        if is_vacant(path):
            if within is None:
                raise InputError(f"{path} has not begun; resume {self.path} first")
            return create_run(self.task, config, path)
        run: RunType = self.task.run_type(self.task, path, values_of(config))
        if differ(run.config, config, "generations"):
            raise InputError(f"{path} has other settings than its set")
        return run


class RunGroup(Located, Sequence[Run[Any]]):
    """The runs of all the sets and single runs in a folder, such as a sweep's, as one sequence."""

    def __init__(self, path: Path, units: Sequence[Run[Any] | RunSet[Any]]) -> None:
        super().__init__(path)
        self.units = units
        self._places = [(unit, seed) for unit in units for seed in (unit.seeds if isinstance(unit, RunSet) else [0])]

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        unit, seed = self._places[index]
        return unit.member(seed) if isinstance(unit, RunSet) else unit
