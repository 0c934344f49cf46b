"""What the player needs of a task's picture, and the runs that it shows."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from pygame import Rect
from pyulerl.viewer.canvas import Canvas

import pyulerl


class Show(ABC):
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
        """Takes one of the show's own keys. True if the episode should start again."""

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
        words += ["still training"] * (not run.finished) + [f"first {len(self.runs)} of {self._offered} runs"] * (
            self._offered > len(self.runs)
        )
        return "   |   ".join(words)

    def browse(self, further_back: int) -> None:
        self.back = min(max(self.back + further_back, 0), max(len(run.history()) for run in self.runs) - 1)
        self.load()

    def follow(self) -> None:
        """Looks again at the runs that are still training. An earlier champion that is on show stays on show."""
        before, was_ready = [len(run.history()) for run in self.runs], self.ready
        self.runs = [run if run.finished else pyulerl.load(run.path) for run in self.runs]
        gained = max(len(run.history()) - count for run, count in zip(self.runs, before, strict=True))
        if gained or not was_ready:
            self.back += gained if self.back else 0
            self._load_if_ready()

    def _load_if_ready(self) -> None:
        if self.ready:
            self.load()
