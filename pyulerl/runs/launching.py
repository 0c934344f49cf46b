"""How runs of any task begin and go on."""

import contextlib
import functools
import importlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pyulerl.base.checks import PathLike
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.base.progress import Report, Status, progress_bars
from pyulerl.base.settings import Config, with_generations
from pyulerl.runs import log, pool, stored, training
from pyulerl.runs.configuring import Request
from pyulerl.runs.finding import LeftOut, Unit, load
from pyulerl.runs.folders import LockedFolder
from pyulerl.runs.pool import Job
from pyulerl.runs.run import Run
from pyulerl.runs.sets import RunGroup, RunSet, create_run, describe_set
from pyulerl.runs.tasks import Task

Callback = Callable[[log.Row], object]


def create(task: Task[Any, Any], config: Config, out: PathLike | None, runs: int | None, compute: Compute) -> Unit:
    """A folder that is ready to be trained: one run, or with `runs` a set of them."""
    task.check_ready(config, compute)
    folder = None if out is None else Path(out)
    if runs is not None:
        return RunSet.create(task, config, folder, runs)
    _refuse_scheduler(compute)
    run: Run[Any] = create_run(task, config, folder)
    return run


def finish(
    target: Any, generations: int | None, compute: Compute, progress: bool, callback: Callback | None = None
) -> Any:
    """Trains what is missing of a run, a set or a group, and returns it as it then is."""
    with progress_bars(progress) as report:
        if isinstance(target, Run):
            _refuse_scheduler(compute)
            return _finish_here(target, generations, compute, report, callback)
        units = _finish_all(
            getattr(target, "units", [target]), target.path.name, generations, compute, report, callback
        )
    return RunGroup(target.path, units) if isinstance(target, RunGroup) else units[0]


def _refuse_scheduler(compute: Compute) -> None:
    if compute.scheduler is not None:
        raise InputError("a scheduler takes whole sets of runs, so it goes only with --runs")


def _status(step: training.Step, bar: str, label: str) -> Status:
    return Status(bar, label, step.row["generation"], step.total, step.row["champion"])


def _finish_here(
    run: Run[Any], generations: int | None, compute: Compute, report: Report, callback: Callback | None
) -> Any:
    with contextlib.closing(training.advance(run, generations, compute)) as steps:
        while True:
            try:
                step = next(steps)
            except StopIteration as end:
                return end.value
            report(_status(step, step.row["stage"], step.row["stage"]))
            if callback:
                callback(step.row)


class _SetInTraining:
    def __init__(self, runs: RunSet[Any], folder: LockedFolder, generations: int | None) -> None:
        self.runs, self.folder, self._is_resized = runs.reopened(), folder, generations is not None
        self.runs.config = (
            with_generations(self.runs.config, generations) if generations is not None else self.runs.config
        )

    def jobs(self, left_out: LeftOut) -> Iterator[tuple[int, Job]]:
        """The seeds that are not finished. A run that was carried further on its own stays as long as it is."""
        runs, total = self.runs, self.runs.config.generations
        for seed in runs.seeds:
            run = None
            if runs.has_begun(seed):
                with left_out.noting():
                    run = runs.member(seed).check_whole()
                if run is None:
                    continue
            wanted = total if run is None or self._is_resized else max(total, run.config.generations)
            if run and wanted != run.config.generations:
                run.check_length(wanted)
            if not (run and training.has_reached(run, wanted)):
                yield seed, Job(functools.partial(runs.member, seed, self.folder), wanted)

    def commit_length(self) -> None:
        """Only once a run has gone on, so that a refusal changes nothing."""
        if self._is_resized:
            self.folder.write(stored.SET, describe_set(self.runs.config, len(self.runs)))
        self._is_resized = False


def _finish_all(
    units: Sequence[Unit],
    label: str,
    generations: int | None,
    compute: Compute,
    report: Report,
    callback: Callback | None,
) -> list[Unit]:
    left_out, jobs = LeftOut(), list[tuple[_SetInTraining | None, int, Job]]()
    with contextlib.ExitStack() as held:
        sets = {}
        for index, unit in enumerate(units):
            if isinstance(unit, RunSet):
                sets[index] = each = _SetInTraining(unit, held.enter_context(LockedFolder(unit.path)), generations)
                mine: list[tuple[_SetInTraining | None, int, Job]] = [
                    (each, seed, job) for seed, job in each.jobs(left_out)
                ]
            else:
                if generations is not None:
                    unit.check_length(with_generations(unit.config, generations).generations)
                done = training.has_reached(unit.reopened(), generations)
                mine = [] if done else [(None, unit.config.seed, Job(unit.reopened, generations))]
            if mine:
                unit.task.check_ready(unit.config, compute)
            jobs += mine
        total = sum(len(unit) if isinstance(unit, RunSet) else 1 for unit in units)
        finished, bars = total - len(jobs), dict[int, int]()
        executor = pool if compute.scheduler is None or not jobs else importlib.import_module("pyulerl.runs.cluster")
        news = executor.train_all([job for *_, job in jobs], compute, callback is not None)
        for index, steps, has_finished in held.enter_context(contextlib.closing(news)):
            owner, seed, _ = jobs[index]
            report(Status("runs", label, finished := finished + has_finished, total, None))
            if owner and (steps or has_finished):
                owner.commit_length()
            for step in steps if callback else ():
                callback(step.row | {"seed": seed})  # type: ignore[misc]
            if steps and compute.scheduler is None and (index in bars or len(bars) < compute.threads):
                bar = bars.setdefault(index, min(set(range(len(bars) + 1)) - set(bars.values())))
                report(_status(steps[-1], f"worker {bar}", f"seed-{seed} {steps[-1].row['stage']}"))
            if has_finished:
                bars.pop(index, None)
        for each in sets.values() if not left_out else ():
            each.commit_length()
        left_out.tell(any_kept=False)
        return [
            unit.reopened(sets[index].folder.where() if index in sets else None) for index, unit in enumerate(units)
        ]


def train(
    task: Any = None,
    recipe: str | None = None,
    *,
    runs: int | None = None,
    out: PathLike | None = None,
    config: PathLike | None = None,
    threads: int | None = None,
    device: str = "cpu",
    scheduler: Any = None,
    progress: bool = False,
    callback: Callback | None = None,
    **settings: Any,
) -> Any:
    """Evolves an agent and returns its run.

    Args:
        task: a name, `module:name` or a subclass of `Task`; by default the one that `config` names.
        recipe: a named set of settings.
        runs: train this many, with seeds `seed`, `seed + 1`, ..., and return them as a sequence.
        out: the folder, which must be new or empty. By default a new one under runs/.
        config: a TOML file of settings.
        scheduler: with `runs`, the address of a Dask scheduler, or a Client.
        progress: show progress bars on standard error.
        callback: gets a dict for each generation, with the log's columns; with `runs`, also the `seed`.
        **settings: any key of such a file, like `seed=1` or `generations=50`; a table is a dict.
    """
    compute, request = Compute.of(threads, device, scheduler), Request(task, config)
    target = create(request.task, request.configure(settings | {"recipe": recipe}), out, runs, compute)
    return finish(target, None, compute, progress, callback)


def resume(
    path: Any = None,
    *,
    generations: int | None = None,
    threads: int | None = None,
    device: str = "cpu",
    scheduler: Any = None,
    progress: bool = False,
    callback: Callback | None = None,
    trust: bool = False,
    **parts: Any,
) -> Any:
    """Trains whatever `load` opens to its end, as if it had never stopped. `generations` is a new total."""
    return finish(
        load(path, trust=trust, **parts), generations, Compute.of(threads, device, scheduler), progress, callback
    )
