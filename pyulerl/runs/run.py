"""A run folder, as readers see it."""

import contextlib
import functools
import math
from pathlib import Path
from typing import Any, Generic, Protocol, Self

import msgspec
import numpy as np

from pyulerl.base.checks import Arrays, Floats
from pyulerl.base.errors import InputError
from pyulerl.base.settings import Config, ConfigType, Values, read_table, values_of
from pyulerl.evolution import Champions
from pyulerl.runs import files, log, stored
from pyulerl.runs.folders import Located
from pyulerl.runs.stored import CHAMPIONS, CONFIG, LOG, SUMMARY, TRAJECTORY, Position, Summary

# A longer recording is read only when it is asked for, so that a thousand runs can be open.
_LONGEST_KEPT_TRAJECTORY = 500_000


class Owner(Protocol):
    """As much of a task as it takes to open its runs."""

    main_stage: str | None

    def stored_config(self, table: Values, parts: Values, trust: bool) -> Any: ...


def differ(a: Config, b: Config, *but: str) -> bool:
    ignored = dict.fromkeys(but)
    return bool(values_of(a, parts=False) | ignored != values_of(b, parts=False) | ignored)


class Run(Located, Generic[ConfigType]):
    """A run as it was when opened; `reopened` gives a fresh look at one that is still training.

    Attributes:
        path: its folder.
        config: its settings.
        position: how far it has come.
    """

    def __init__(self, task: Owner, path: Path, parts: Values, trust: bool = False) -> None:
        """`parts` holds the objects behind the names in its settings."""
        super().__init__(path)
        self.task: Any = task
        summary = None
        # A kill can come between the first two files.
        if (path / SUMMARY).exists() or (path / LOG).exists():
            table = stored.read_versioned(path / SUMMARY)
            with files.reading(path / SUMMARY):
                summary = msgspec.convert(table, Summary)
                trained_with = task.stored_config(summary.config, {}, False)
        with files.reading(path / CONFIG):
            self.config: ConfigType = task.stored_config(read_table(path / CONFIG, stored.LONGEST_TEXT), parts, trust)
            if summary and differ(trained_with, self.config, "generations"):
                raise ValueError(f"its settings differ from those in {SUMMARY}, which the run was trained with")
        self.position = summary.position if summary else Position()
        self._results = summary.results if summary and trained_with.generations == self.config.generations else None
        self._versions = {name: _version_of(path / name) for name in (LOG, CHAMPIONS, TRAJECTORY)}
        self._contents = {
            name: (path / name).read_bytes()
            for name, version in self._versions.items()
            if version and (name != TRAJECTORY or version[0] <= _LONGEST_KEPT_TRAJECTORY)
        }

    def __getstate__(self) -> Values:
        """A user's task travels with its name in the settings, which knows how to send a script's classes."""
        return vars(self) | ({"task": None} if self.config.task.is_given else {})

    def __setstate__(self, state: Values) -> None:
        vars(self).update(state)
        if self.task is None:
            found = self.config.task.load()
            self.task = found() if isinstance(found, type) else found

    def reopened(self, path: Path | None = None) -> Self:
        """As it is now, with the same trust. `path` is where it has been moved to."""
        fresh = type(self)(self.task, path or self.path, values_of(self.config))
        if differ(fresh.config, self.config, "generations"):
            raise InputError(f"{fresh.path} now holds another run")
        return fresh

    @property
    def finished(self) -> bool:
        return self._results is not None

    @property
    def summary(self) -> dict[str, Any]:
        """The results, as `--json` prints them."""
        if self._results is None:
            raise InputError(f"{self.path} has not finished; resume it first")
        return {"run": str(self.path), "agent": self.config.agent_name, **self._results}

    @property
    def log(self) -> Arrays:
        """Columns by name, with a row for each generation of each stage."""
        content = self.log_until(self.position)
        with files.reading(self.path / LOG):
            return log.decode(content)

    def log_until(self, position: Position) -> bytes:
        with files.reading(self.path / LOG):
            return position.log_mark.committed(self._content(LOG)) if position.log_mark.size else b""

    @functools.cached_property
    def champions(self) -> dict[str, Champions]:
        """The successive champions of each stage that has begun."""
        return self.champions_until(self.position)

    def champions_until(self, position: Position) -> dict[str, Champions]:
        with files.reading(self.path / CHAMPIONS):
            return stored.decode_champions(self._content(CHAMPIONS), position) if position.stage else {}

    @functools.cached_property
    def trajectory(self) -> Arrays:
        """The final champion's recorded behaviour, as columns by name."""
        _ = self.summary
        if TRAJECTORY not in self._contents and _version_of(self.path / TRAJECTORY) != self._versions[TRAJECTORY]:
            raise InputError(f"{self.path} has changed since it was opened; load it again")
        with files.reading(self.path / TRAJECTORY):
            content = self._contents.get(TRAJECTORY) or (self.path / TRAJECTORY).read_bytes()
            return {name: np.array(column) for name, column in files.decode_arrays(content).items()}

    def check_whole(self) -> Self:
        """Raises now what reading it would raise later."""
        self.log_until(self.position)
        if self.champions and self.finished and (TRAJECTORY in self._contents or not self._versions[TRAJECTORY]):
            _ = self.trajectory
        return self

    def check_length(self, generations: int) -> None:
        """Refuses a new total for the main stage that it has passed already."""
        done = int(np.count_nonzero(self.log["stage"] == (self.task.main_stage or self.position.stage)))
        if generations < done:
            raise InputError(f"{self.path} has done {done:,} generations already, more than the total asked for")

    def evaluations_to(self, fitness: float) -> float:
        """How many evaluations it took until a generation's best was this fit; infinite if none was."""
        columns = self.log
        reached = columns["evaluations"][(columns["evaluations"] > 0) & (columns["best"] >= fitness)]
        return float(reached[0]) if len(reached) else math.inf

    def history(self) -> list[tuple[str, int]]:
        """Every champion so far, as its stage and its index in `champions[stage]`."""
        return [(name, index) for name, stage in self.champions.items() for index in range(len(stage.genomes))]

    def genome(self, index: int = -1) -> Floats:
        """One of the champions in `history`; by default the latest."""
        if not (history := self.history()):
            raise InputError(f"{self.path} has no champion yet; resume it first")
        return self._genome_at(*history[index])

    @property
    def champion(self) -> Floats:
        return self.genome()

    def _genome_at(self, stage: str, index: int) -> Floats:
        return self.champions[stage].genomes[index].copy()

    def _content(self, name: str) -> bytes:
        if name not in self._contents:
            raise FileNotFoundError(name)
        return self._contents[name]


def _version_of(file: Path) -> tuple[int, ...] | None:
    with contextlib.suppress(OSError):
        if file.is_file():
            facts = file.stat()
            return facts.st_size, facts.st_mtime_ns, facts.st_ino
    return None
