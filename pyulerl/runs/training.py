"""Takes a run folder through its stages, from wherever it stands.

Files are committed in the order log, champions, checkpoint, summary. Each of the last two says how much of the
first two counts, so a kill at any moment leaves a run that opens and resumes. Nothing at all is written before the
first commit, so a run that cannot go on stays as it was.
"""

import contextlib
import re
import time
from collections.abc import Generator
from typing import Any, NamedTuple

import msgspec
import numpy as np

from pyulerl.base.checks import Arrays
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.base.settings import as_toml, with_generations
from pyulerl.evolution import Champions, Stage, evolve
from pyulerl.evolution.wrappers import resumable
from pyulerl.runs import files, log, stored
from pyulerl.runs.folders import LockedFolder
from pyulerl.runs.run import Run
from pyulerl.runs.stored import Position

CHECKPOINT_SECONDS = 2.0


class Step(NamedTuple):
    """A generation's row of the log, and how many its stage has at most."""

    row: log.Row
    total: int


class Training:
    """Of a run that was opened while `folder` was locked. `generations` is a new total."""

    def __init__(self, run: Run[Any], folder: LockedFolder, generations: int | None) -> None:
        self._run, self._folder = run, folder
        self._config = run.config if generations is None else with_generations(run.config, generations)
        if self._config.generations != run.config.generations:
            run.check_length(self._config.generations)
        self._position, self._saved_state = self._read_checkpoint()
        self._champions = run.champions_until(self._position)
        self._committed = msgspec.structs.replace(self._position), run.log_until(self._position)
        self._rows = [] if self._position.log_mark.size else [log.HEADER]
        self._has_written = False

    def steps(self, compute: Compute) -> Generator[Step, None, None]:
        """If it is closed early, it first commits what it has done."""
        task, config, position, blame = self._run.task, self._config, self._position, self._config.task.blame
        task.check_ready(config, compute)
        self._started, seen = time.perf_counter() - position.seconds, set[str]()
        with blame:
            stages = (stage for stage in task.stages(config, self._champions, compute))
        with contextlib.closing(stages):
            while True:
                with blame:
                    if (stage := next(stages, None)) is None:
                        break
                    _check_stage(stage, seen)
                if self._enter(stage):
                    yield from self._evolve(stage)
        self._conclude(compute)

    def rewind(self) -> None:
        """Makes the folder say what the checkpoint does, with the new total. It must come before any other write."""
        if self._has_written:
            return
        position, committed_log = self._committed
        if self._config.generations != self._run.config.generations:
            self._folder.write(stored.CONFIG, as_toml(self._config))
        self._folder.write(stored.SUMMARY, stored.encode_summary(self._config, None, position))
        self._folder.write(stored.LOG, committed_log)
        self._has_written = True

    def _enter(self, stage: Stage) -> bool:
        """Whether it has generations left to do, or to commit."""
        position, resized = self._position, self._config.generations != self._run.config.generations
        stage.optimiser = optimiser = resumable(stage.optimiser, f"the optimiser of the stage {stage.name}")
        if stage.name not in self._champions:
            position.stage, position.generation = stage.name, 0
            self._champions[stage.name] = Champions()
            return True
        if stage.name != position.stage:
            if resized and self._champions[stage.name].best < stage.goal and self._done(stage) != stage.generations:
                raise InputError(f"later stages of {self._run.path} build on {stage.name}, so its length must stay")
            return False
        if resized and position.generation == self._config.generations and stage.is_provisional(position.generation):
            raise InputError(
                f"{self._run.path} has passed generation {position.generation:,} without picking a champion there; "
                "ask for at least one more"
            )
        with files.reading(self._run.path / stored.CHECKPOINT):
            if stage.validation:
                stage.validation.restore(self._saved_state)
            optimiser.restore(self._saved_state)
        return True

    def _done(self, stage: Stage) -> int:
        return int(np.count_nonzero(self._run.log["stage"] == stage.name))

    def _evolve(self, stage: Stage) -> Generator[Step, None, None]:
        position, champions, saved = self._position, self._champions[stage.name], time.perf_counter()
        generations, blame, unsaved = evolve(stage, champions, position.generation), self._config.task.blame, False
        while True:
            with blame:
                if (generation := next(generations, None)) is None:
                    break
            number, evaluations, best, mean, invalid = generation
            position.generation, unsaved = number, True
            position.evaluations += evaluations if stage.acts else 0
            values = stage.name, number, position.evaluations, best, mean, champions.best, invalid
            self._rows.append(log.encode_row(row := dict(zip(log.COLUMNS, values, strict=True))))
            if time.perf_counter() - saved > CHECKPOINT_SECONDS or stage.is_provisional(number + 1):
                self._commit(stage)
                saved, unsaved = time.perf_counter(), False
            try:
                yield Step(row, stage.generations)
            except GeneratorExit:
                self._commit(stage)
                raise
        if not champions.genomes:
            raise InputError(f"no genome in the stage {stage.name} had a fitness above minus infinity")
        if unsaved:
            self._commit(stage)

    def _commit(self, stage: Stage) -> None:
        position, folder, rows = self._position, self._folder, b"".join(self._rows)
        state = resumable(stage.optimiser, "").state() | (stage.validation.state() if stage.validation else {})
        self.rewind()
        folder.append(stored.LOG, rows)
        position.seconds, position.log_mark = time.perf_counter() - self._started, position.log_mark.after(rows)
        self._rows.clear()
        folder.write(stored.CHAMPIONS, stored.encode_champions(self._champions))
        # A run that is carried further goes on from before such a generation, and so equals a straight one.
        if not stage.is_provisional(position.generation):
            state["position"] = np.array(msgspec.json.encode(position))
            folder.write(stored.CHECKPOINT, files.encode_arrays(state))
        folder.write(stored.SUMMARY, stored.encode_summary(self._config, None, position))

    def _conclude(self, compute: Compute) -> None:
        config, position = self._config, self._position
        effort = {"generations": position.generation, "evaluations": position.evaluations, "seconds": position.seconds}
        with config.task.blame:
            if not self._champions:
                raise InputError("it has no stages")
            found, trajectory = self._run.task.conclude(config, self._champions, compute)
            results = {"seed": config.seed, **effort, **stored.plain_values(found)}
            results.setdefault("fitness", self._champions[position.stage].best)
            recording = files.encode_arrays(trajectory)
        self.rewind()
        self._folder.write(stored.TRAJECTORY, recording)
        self._folder.write(stored.SUMMARY, stored.encode_summary(config, results, position))

    def _read_checkpoint(self) -> tuple[Position, Arrays]:
        path = self._run.path / stored.CHECKPOINT
        if not self._run.position.stage and not path.exists():
            return Position(), {}
        with files.reading(path):
            state = files.decode_arrays(path.read_bytes())
            if "position" not in state:
                raise ValueError("it is not a checkpoint (champions alone cannot continue a search)")
            return msgspec.json.decode(state.pop("position").item(), type=Position), state


def _check_stage(stage: Stage, seen: set[str]) -> None:
    if not isinstance(stage, Stage):
        raise InputError(f"stages must yield an evolution.Stage, not {stage!r:.80}")
    if stage.name in seen or not re.fullmatch(rf"\w[\w-]{{0,{log.LONGEST_STAGE_NAME - 1}}}", stage.name):
        raise InputError(
            f"each stage needs a name of its own, of up to {log.LONGEST_STAGE_NAME} letters, digits, - and _, "
            f"not {stage.name!r}"
        )
    seen.add(stage.name)


def has_reached(run: Run[Any], generations: int | None) -> bool:
    return run.finished and generations in (None, run.config.generations)


def advance(run: Run[Any], generations: int | None, compute: Compute) -> Generator[Step, None, Run[Any]]:
    """Trains one run to its end, which `generations` moves, and returns it as it then is."""
    if has_reached(run := run.reopened(), generations):
        return run
    with LockedFolder(run.path) as folder:
        if not has_reached(run := run.reopened(), generations):
            yield from Training(run, folder, generations).steps(compute)
        return run.reopened(folder.where())
