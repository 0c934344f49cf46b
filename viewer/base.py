"""What the playback needs of a task's picture, and the runs that it shows."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import pygame
from pygame import Rect
from pyulerl.viewer.canvas import Canvas

from pyulerl.base.errors import InputError


class View(ABC):
    """The champions of some runs, at any moment of one episode each.

    Attributes:
        back: how many champions before the latest are shown.
    """

    MOST_RUNS: ClassVar[int]
    OPTIONS: ClassVar[tuple[str, ...]]
    KEYS: ClassVar[dict[str, str]]
    STEP_SECONDS: ClassVar[float]

    def __init__(self, runs: Sequence[Any]) -> None:
        self.runs, self._offered = list(runs[: self.MOST_RUNS]), len(runs)
        self.back = 0
        self._load_if_ready()

    @abstractmethod
    def load(self) -> None:
        """Plays the episodes of the champions that `indices` gives."""

    @property
    @abstractmethod
    def seconds(self) -> float: ...

    @property
    @abstractmethod
    def place(self) -> str:
        """The track or world, in words."""

    @abstractmethod
    def draw(self, canvas: Canvas, area: Rect, seconds: float) -> None: ...

    @abstractmethod
    def press(self, key: int) -> bool:
        """Takes one of the view's own keys. True if the episode should start again."""

    def clock(self, seconds: float) -> str:
        return f"{seconds:.1f} of {self.seconds:.0f} s"

    @abstractmethod
    def open(self, file: Path) -> None:
        """Moves to a user's track or map."""

    @property
    def ready(self) -> bool:
        """A run that has only just begun has no champion."""
        return all(run.history() for run in self.runs)

    @property
    def indices(self) -> list[int]:
        return [max(len(run.history()) - 1 - self.back, 0) for run in self.runs]

    def title(self, focus: int = 0) -> str:
        run, index = self.runs[focus], self.indices[focus]
        stage, at = run.history()[index]
        origin = f"{stage} generation {run.champions[stage].generations[at]:,}"
        words = [self.place, f"champion {index + 1} of {len(run.history())}, from {origin}"]
        if not run.finished:
            words.append("still training")
        if self._offered > len(self.runs):
            words.append(f"first {len(self.runs)} of {self._offered} runs")
        return "   |   ".join(words)

    def browse(self, further_back: int) -> None:
        before, most = self.back, max((len(run.history()) for run in self.runs), default=1)
        self.back = min(max(self.back + further_back, 0), most - 1)
        try:
            self.load()
        except InputError:
            self.back = before
            raise

    def follow(self) -> None:
        """Looks again at the runs that are still training. An earlier champion that is on show stays on show."""
        before, was_ready = [len(run.history()) for run in self.runs], self.ready
        self.runs = [run if run.finished else run.reopened() for run in self.runs]
        gained = max((len(run.history()) - count for run, count in zip(self.runs, before, strict=True)), default=0)
        if gained or not was_ready:
            self.back += gained if self.back else 0
            self._load_if_ready()

    def _load_if_ready(self) -> None:
        if self.ready:
            self.load()


class RecordedView(View):
    """Plays what each run recorded when it finished, one run at a time. `load` sets `run` and its `steps`."""

    MOST_RUNS = 100
    OPTIONS = ()
    KEYS = {"Tab": "the next run"}  # noqa: RUF012
    STEP_SECONDS = 1 / 30
    run: Any
    steps: int
    focus = 0

    @property
    def ready(self) -> bool:
        return all(run.finished for run in self.runs)

    @property
    def seconds(self) -> float:
        return max(self.steps - 1, 1) * self.STEP_SECONDS

    def title(self, focus: int = 0) -> str:
        return f"{self.run.path}   |   {self.place}   |   the final champion"

    def clock(self, seconds: float) -> str:
        return f"step {self.step_at(seconds) + 1:,} of {self.steps:,}"

    def press(self, key: int) -> bool:
        if key == pygame.K_TAB:
            self.focus = (self.focus + 1) % len(self.runs)
            self.load()
        return key == pygame.K_TAB

    def browse(self, further_back: int) -> None:
        raise InputError("this run has a recording of its final champion only")

    def open(self, file: Path) -> None:
        raise InputError("this run has no tracks or maps to open")

    def step_at(self, seconds: float) -> int:
        return min(int(seconds / self.STEP_SECONDS + 1e-6), self.steps - 1)
