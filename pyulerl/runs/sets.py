"""Several runs that differ only in their seed, a sub-folder each."""

from collections.abc import Iterator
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

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, index: int) -> RunType:
        path = self._member(self.seeds[index])
        if files.is_vacant(path):
            raise InputError(f"{path} has not begun; resume {self.path} first")
        return self.task.run_type(path)

    def __iter__(self) -> Iterator[RunType]:
        return (self[index] for index in range(len(self)))

    def resize(self, runs: int) -> None:
        """Takes in more seeds, or fewer. The folders of those left out stay."""
        if checks.whole("runs", runs, 1, MAX_RUNS) != len(self):
            with files.locked(self.path):
                files.write_atomically(self.path / SET, _description(self.config, runs))
            self.seeds = range(self.config.seed, self.config.seed + runs)

    def complete(self, generations: int | None, compute: Compute, report: Report) -> "RunSet[RunType]":
        """Trains whichever runs have not finished, spread over the cores."""
        with files.locked(self.path):
            if generations is not None:
                self._set_length(generations)
            waiting = [seed for seed in self.seeds if not self._is_finished(seed)]
            done = len(self) - len(waiting)
            report(Status("runs", self.path.name, done, len(self), None))
            jobs = (pool.Job(self._prepared(seed), self.config.generations) for seed in waiting)
            for _ in pool.train_all(jobs, len(waiting), compute, report):
                done += 1
                report(Status("runs", self.path.name, done, len(self), None))
        return self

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
            self.task.create(msgspec.structs.replace(self.config, seed=seed), self._member(seed))
        return self._member(seed)
