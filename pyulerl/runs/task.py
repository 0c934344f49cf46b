"""What a task gives the run machinery, and how runs of it begin and go on."""

import contextlib
import os
import secrets
from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar, overload

import msgspec

from pyulerl import checks
from pyulerl.config import ConfigType, Table, convert, merged, read_table, tidy
from pyulerl.errors import InputError
from pyulerl.evolution.loop import Champions, Stage
from pyulerl.evolution.optimiser import Arrays
from pyulerl.hardware import Compute
from pyulerl.progress import Report, progress_bars
from pyulerl.reports import page
from pyulerl.runs import files
from pyulerl.runs.run import Run, create
from pyulerl.runs.sets import RunSet, complete
from pyulerl.runs.training import Training

PathLike = str | os.PathLike[str]
RunType = TypeVar("RunType", bound=Run[Any])


def _refuse_scheduler(compute: Compute) -> None:
    if compute.scheduler is not None:
        raise InputError("a scheduler takes whole sets of runs, so it goes only with --runs")


class Task(ABC, Generic[ConfigType, RunType]):
    NAME: ClassVar[str]
    # Each is what it changes in the paper's settings. The first is the default.
    RECIPES: ClassVar[dict[str, Table]]
    config_type: type[ConfigType]
    run_type: type[RunType]

    @abstractmethod
    def self_contained(self, table: Table, beside: Path) -> Table:
        """`table` with what its files hold in place of their names, which are relative to `beside`."""

    @abstractmethod
    def stages(
        self, config: ConfigType, champions: Mapping[str, Champions], compute: Compute
    ) -> Generator[Stage, None, None]:
        """Each stage is asked for once those before it have ended and left their `champions`."""

    @abstractmethod
    def last_stage(self, config: ConfigType) -> str: ...

    @abstractmethod
    def conclude(
        self, config: ConfigType, champions: Mapping[str, Champions], compute: Compute
    ) -> tuple[dict[str, Any], Arrays]:
        """The final champion's results and trajectory."""

    @abstractmethod
    def describe(self, summary: Mapping[str, Any]) -> str:
        """A run's results in a line."""

    @abstractmethod
    def tabulate(self, summaries: Sequence[Mapping[str, Any]]) -> page.Table:
        """The statistics of several runs."""

    def missing_here(self, config: ConfigType) -> str | None:
        """What this machine lacks to train with these settings."""
        return None

    def check_ready(self, config: ConfigType, compute: Compute) -> None:
        """Refuses at once, before any folder is made."""
        if compute.scheduler is None and (problem := self.missing_here(config)):
            raise InputError(problem)

    def recipe(self, name: str, chosen: Table) -> Table:
        """What a recipe changes, which may depend on what the user has `chosen`."""
        return self.RECIPES[name]

    def configure(self, file: PathLike | None = None, **settings: Any) -> ConfigType:
        """`settings` beat the file, and the file beats the recipe. Without a seed, one is drawn."""
        chosen = self.self_contained(tidy(settings, self.config_type), Path())
        if file is not None:
            chosen = merged(self._read_settings(Path(file)), chosen)
        recipe = checks.choice("recipe", chosen.get("recipe", next(iter(self.RECIPES))), self.RECIPES)
        defaults = {"task": self.NAME, "recipe": recipe, "seed": secrets.randbelow(10**9)}
        paper = msgspec.to_builtins(convert(defaults, self.config_type))
        return convert(merged(paper, self.recipe(recipe, chosen), chosen, {"recipe": recipe}), self.config_type)

    def _read_settings(self, file: Path) -> Table:
        table = read_table(file)
        try:
            checks.choice("task", table.get("task", self.NAME), [self.NAME])
            return self.self_contained(tidy(table, self.config_type), file.parent)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None

    def create(
        self, config: ConfigType, out: PathLike | None, runs: int | None, compute: Compute
    ) -> RunType | RunSet[RunType]:
        """A folder that is ready to be trained: one run, or with `runs` a set of them."""
        self.check_ready(config, compute)
        folder = None if out is None else Path(out)
        if runs is not None:
            return RunSet.create(self, config, folder, runs)
        _refuse_scheduler(compute)
        return self.run_type(create(config, folder))

    def advance(self, path: Path, generations: int | None, compute: Compute, report: Report) -> RunType:
        """Trains one run to its end, which `generations` moves."""
        with files.locked(path):
            run = self.run_type(path)
            training = Training(run, report)
            if generations is not None and generations != run.config.generations:
                training.set_length(generations, self.last_stage(run.config))
            elif run.finished:
                return run
            with contextlib.closing(self.stages(run.config, training.champions, compute)) as stages:
                training.complete(stages, lambda: self.conclude(run.config, training.champions, compute))
        return self.run_type(path)

    def finish(
        self, target: RunType | RunSet[RunType], generations: int | None, compute: Compute, progress: bool
    ) -> RunType | RunSet[RunType]:
        with progress_bars(progress) as report:
            if isinstance(target, RunSet):
                complete([target], target.path.name, generations, compute, report)
                return target
            _refuse_scheduler(compute)
            return self.advance(target.path, generations, compute, report)

    @overload
    def train(self, recipe: str | None = None, *, runs: int, **settings: Any) -> RunSet[RunType]: ...

    @overload
    def train(self, recipe: str | None = None, *, runs: None = None, **settings: Any) -> RunType: ...

    def train(
        self,
        recipe: str | None = None,
        *,
        runs: int | None = None,
        out: PathLike | None = None,
        config: PathLike | None = None,
        threads: int | None = None,
        device: str = "cpu",
        scheduler: Any = None,
        progress: bool = False,
        **settings: Any,
    ) -> RunType | RunSet[RunType]:
        """Evolves an agent and returns its run.

        Args:
            recipe: a named set of settings.
            runs: train this many, with seeds `seed`, `seed + 1`, ..., and return them as a sequence.
            out: the folder, which must be new or empty. By default a new one under runs/.
            config: a TOML file of settings.
            scheduler: with `runs`, the address of a Dask scheduler, or a Client.
            progress: show progress bars on standard error.
            **settings: any key of such a file, like `seed=1` or `generations=50`; a table is a dict.
        """
        compute = Compute.of(threads, device, scheduler)
        target = self.create(self.configure(config, recipe=recipe, **settings), out, runs, compute)
        return self.finish(target, None, compute, progress)
