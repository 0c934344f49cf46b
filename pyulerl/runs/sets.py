"""Several runs that differ only in their seed, a sub-folder each."""

import contextlib
import importlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec

from pyulerl import checks, config
from pyulerl.config import Config
from pyulerl.errors import InputError
from pyulerl.hardware import Compute
from pyulerl.progress import Report, Status
from pyulerl.runs import files, pool
from pyulerl.runs import run as folder
from pyulerl.runs.run import Run

if TYPE_CHECKING:
    from pyulerl.runs.task import Task

SET = "set.json"
MAX_RUNS = 100_000
RunType = TypeVar("RunType", bound=Run[Any])


def _description(settings: Config, runs: int) -> bytes:
    return folder.encode_json({"format": folder.FORMAT, "runs": runs, "config": settings})


class RunSet(Generic[RunType]):
    """A sequence of runs, each opened when it is asked for."""

    def __init__(self, task: "Task[Any, RunType]", path: Path) -> None:
        self.task, self.path = task, path
        table = folder.read_versioned(path / SET)
        with files.reading(path / SET):
            self.config = config.convert(table["config"], task.config_type)
            self.seeds = range(self.config.seed, self.config.seed + checks.whole("runs", table["runs"], 1, MAX_RUNS))

    @staticmethod
    def create(task: "Task[Any, RunType]", settings: Config, out: Path | None, runs: int) -> "RunSet[RunType]":
        runs = checks.whole("runs", runs, 1, MAX_RUNS)
        checks.whole("the last seed", settings.seed + runs - 1, 0, checks.MAX_SEED)
        return RunSet(task, files.create_folder(out, task.NAME, SET, _description(settings, runs)))

    @staticmethod
    def create_or_open(task: "Task[Any, RunType]", settings: Config, path: Path, runs: int) -> "RunSet[RunType]":
        """The set at `path` with its first `runs` seeds, keeping what is there. Runs beyond those stay too."""
        if files.is_vacant(path):
            return RunSet.create(task, settings, path, runs)
        if not (path / SET).exists() or RunSet(task, path).config != settings:
            raise InputError(f"{path} holds runs with other settings, or other files; choose another folder")
        with files.locked(path):
            files.write_atomically(path / SET, _description(settings, checks.whole("runs", runs, 1, MAX_RUNS)))
        return RunSet(task, path)

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, index: int) -> RunType:
        path = self._member(self.seeds[index])
        if files.is_vacant(path):
            raise InputError(f"{path} has not begun; resume {self.path} first")
        return self.task.run_type(path)

    def __iter__(self) -> Iterator[RunType]:
        return (self[index] for index in range(len(self)))

    def _member(self, seed: int) -> Path:
        return self.path / f"seed-{seed}"

    def begun(self) -> Iterator[RunType]:
        return (self.task.run_type(path) for path in map(self._member, self.seeds) if not files.is_vacant(path))

    def _set_length(self, generations: int) -> None:
        longer = config.with_generations(self.config, generations)
        for run in self.begun():
            run.position.check_within(generations, self.task.last_stage(longer), run.path)
        files.write_atomically(self.path / SET, _description(longer, len(self)))
        self.config = longer

    def _is_finished(self, seed: int) -> bool:
        if files.is_vacant(self._member(seed)):
            return False
        run = self.task.run_type(self._member(seed))
        return run.finished and run.config.generations >= self.config.generations

    def _prepared(self, seed: int) -> Path:
        if files.is_vacant(self._member(seed)):
            folder.create(msgspec.structs.replace(self.config, seed=seed), self._member(seed))
        return self._member(seed)


def complete(
    sets: Sequence[RunSet[Any]], label: str, generations: int | None, compute: Compute, report: Report
) -> None:
    """Trains whichever runs of these sets have not finished, on this machine's cores or on a cluster."""
    with contextlib.ExitStack() as held:
        for each in sets:
            held.enter_context(files.locked(each.path))
            if generations is not None:
                each._set_length(generations)
        waiting = [(each, seed) for each in sets for seed in each.seeds if not each._is_finished(seed)]
        total = sum(map(len, sets))

        def prepared() -> Iterator[pool.Job]:
            report(Status("runs", label, total - len(waiting), total, None))
            yield from (pool.Job(each._prepared(seed), each.config.generations) for each, seed in waiting)

        executor = pool if compute.scheduler is None or not waiting else importlib.import_module("pyulerl.runs.cluster")
        finished = held.enter_context(contextlib.closing(executor.train_all(prepared(), len(waiting), compute, report)))
        for done, _ in enumerate(finished, total - len(waiting) + 1):
            report(Status("runs", label, done, total, None))
