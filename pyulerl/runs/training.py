"""Takes a run folder through its stages, from wherever it stands.

Files are committed in the order log, champions, checkpoint, summary. Each of the last two says how much of the
first two counts, so a kill at any moment leaves a run that opens and resumes.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
import numpy as np

from pyulerl import config
from pyulerl.errors import InputError
from pyulerl.evolution.loop import Champions, Stage, evolve
from pyulerl.evolution.optimiser import Arrays, Resumable
from pyulerl.progress import Report, Status
from pyulerl.runs import files, log
from pyulerl.runs import run as folder
from pyulerl.runs.run import Position, Run

CHECKPOINT_SECONDS = 2.0
_REPORT_SECONDS = 0.1


class Training:
    """The caller holds the folder's lock."""

    def __init__(self, run: Run[Any], report: Report) -> None:
        self._run, self._report = run, report
        self._position, self._saved_state = self._read_checkpoint()
        self.champions = run.read_champions(self._position) if self._position.stage else {}
        log.committed_text(run.path / folder.LOG, self._position.log_mark)

    def set_length(self, generations: int, last_stage: str) -> None:
        """Changes how many generations the last stage gets in all."""
        run = self._run
        longer = config.with_generations(run.config, generations)
        run.position.check_within(generations, last_stage, run.path)
        files.write_atomically(run.path / folder.CONFIG, msgspec.toml.encode(longer))
        run.config = longer

    def complete(self, stages: Iterator[Stage], conclude: Callable[[], tuple[dict[str, Any], Arrays]]) -> None:
        """`stages` and `conclude` read `self.champions`; the latter gives the results and the trajectory."""
        position = self._position
        self._started = time.perf_counter() - position.seconds
        folder.write_summary(self._run, None, position)
        self._log = log.LogWriter(self._run.path / folder.LOG, position.log_mark)
        for stage in stages:
            if stage.name not in self.champions:
                position.stage, position.generation = stage.name, 0
                self.champions[stage.name] = Champions()
            elif stage.name == position.stage:
                self._restore(stage)
            else:
                continue
            self._evolve(stage)
        results, trajectory = conclude()
        files.write_arrays(self._run.path / folder.TRAJECTORY, trajectory)
        counts = {
            "seed": self._run.config.seed,
            "generations": position.generation,
            "evaluations": position.evaluations,
        }
        folder.write_summary(self._run, counts | {"seconds": round(position.seconds, 3)} | results, position)

    def _evolve(self, stage: Stage) -> None:
        position, champions = self._position, self.champions[stage.name]
        saved, reported = time.perf_counter(), 0.0
        for generation in evolve(stage, champions, position.generation):
            position.generation = generation.number
            position.evaluations += generation.evaluations if stage.acts else 0
            self._log.add(stage.name, generation, position.evaluations, champions.best)
            now = time.perf_counter()
            if now - saved > CHECKPOINT_SECONDS or stage.is_provisional(generation.number + 1):
                self._save(stage)
                saved = time.perf_counter()
            if now - reported > _REPORT_SECONDS:
                self._report(Status(stage.name, stage.name, position.generation, stage.generations, champions.best))
                reported = now
        self._save(stage)
        self._report(Status(stage.name, stage.name, position.generation, position.generation, champions.best))

    def _save(self, stage: Stage) -> None:
        position, path = self._position, self._run.path
        position.seconds = time.perf_counter() - self._started
        position.log_mark = self._log.commit()
        folder.write_champions(path, self.champions)
        state = stage.optimiser.state() if isinstance(stage.optimiser, Resumable) else {}
        state |= stage.validation.state() if stage.validation else {}
        # A run that is carried further goes on from before such a generation, and so equals a straight one.
        if not stage.is_provisional(position.generation):
            files.write_arrays(path / folder.CHECKPOINT, state | {"position": np.array(msgspec.json.encode(position))})
        folder.write_summary(self._run, None, position)

    def _restore(self, stage: Stage) -> None:
        if not isinstance(stage.optimiser, Resumable):
            raise InputError("this optimiser has no state() and restore(), so its run cannot be resumed")
        with files.reading(self._run.path / folder.CHECKPOINT):
            if stage.validation:
                stage.validation.restore(self._saved_state)
            stage.optimiser.restore(self._saved_state)

    def _read_checkpoint(self) -> tuple[Position, Arrays]:
        path = self._run.path / folder.CHECKPOINT
        if not self._run.position.stage and not path.exists():
            return Position(), {}
        with files.reading(path):
            state = files.read_arrays(path)
            if "position" not in state:
                raise ValueError("it is not a checkpoint (champions alone cannot continue a search)")
            return msgspec.json.decode(state.pop("position").item(), type=Position), state
