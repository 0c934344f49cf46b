"""An agent in a Gymnasium environment. It shows the episode that the run recorded, and never makes the environment."""

from collections.abc import Sequence
from pathlib import Path

import pygame
from pygame import Rect
from pyulerl.viewer import canvas as paint
from pyulerl.viewer.canvas import Canvas
from pyulerl.viewer.show import Show

from pyulerl import InputError, gym

_MOST_MAPS, _MOST_LAYERS, _MOST_GAUGES = 10, 3, 13


class GymShow(Show):
    MOST_RUNS = 100
    OPTIONS = ()
    KEYS = {"Tab": "the next run"}  # noqa: RUF012
    STEP_SECONDS = 1 / 30

    def __init__(self, runs: Sequence[gym.GymRun]) -> None:
        self._focus = 0
        super().__init__(runs)

    @property
    def ready(self) -> bool:
        return all(run.finished for run in self.runs)

    def load(self) -> None:
        self._run: gym.GymRun = self.runs[self._focus]
        self._steps = len(self._run.trajectory["reward"])

    @property
    def seconds(self) -> float:
        return max(self._steps - 1, 1) * self.STEP_SECONDS

    @property
    def place(self) -> str:
        return self._run.config.env

    def title(self, focus: int = 0) -> str:
        return f"{self._run.path}   |   {self.place}   |   the final champion"

    def clock(self, seconds: float) -> str:
        return f"step {self._step(seconds) + 1:,} of {self._steps:,}"

    def press(self, key: int) -> bool:
        if key == pygame.K_TAB:
            self._focus = (self._focus + 1) % len(self.runs)
            self.load()
        return key == pygame.K_TAB

    def browse(self, further_back: int) -> None:
        raise InputError("a gym run records an episode of its final champion only")

    def open(self, file: Path) -> None:
        raise InputError("a gym run has no tracks or maps to open")

    def _step(self, seconds: float) -> int:
        return min(int(seconds / self.STEP_SECONDS + 1e-6), self._steps - 1)

    def draw(self, canvas: Canvas, area: Rect, seconds: float) -> None:
        moment, config, gap = self._run.recording(self._step(seconds)), self._run.config, canvas.px(16)
        right = Rect(area.right - canvas.px(620), area.y, canvas.px(620), area.height)
        left = canvas.titled(
            Rect(area.topleft, (right.x - gap - area.x, area.height)),
            f"the observation; reward so far {moment.total:,.5g}",
        )
        view = Rect((0, 0), moment.view.shape[1::-1]).fit(left)
        canvas.image(view.move_to(topleft=left.topleft), moment.view, paint.GREYS if moment.view.ndim == 2 else None)

        side, size = canvas.px(250), config.networks.size
        plane = canvas.titled(
            Rect(right.topleft, (side, side + canvas.px(20))), f"what the network sees, {size} x {size}"
        )
        canvas.image(plane, moment.plane, paint.GREYS)
        maps = canvas.titled(
            Rect(plane.right + gap, right.y, right.width - side - gap, 0), "the compressor's first feature maps"
        )
        canvas.maps(maps, [layer[:_MOST_MAPS] for layer in moment.maps[:-1][:_MOST_LAYERS]], maps.width / _MOST_MAPS)

        chosen = int(moment.outputs.argmax()) if config.spaces.choices else None
        first = config.spaces.first_choice if config.spaces.choices else 1
        gauges = [(f"feature {number}", value) for number, value in enumerate(moment.features[:8], 1)]
        gauges += [
            (f"{'>' * (index == chosen)}action {first + index}", value) for index, value in enumerate(moment.outputs)
        ]
        pitch, width = canvas.px(26), right.width if len(gauges) <= _MOST_GAUGES else right.width // 2
        for index, (name, value) in enumerate(gauges[: 2 * _MOST_GAUGES]):
            column, row = divmod(index, _MOST_GAUGES)
            canvas.gauge(Rect(right.x + column * width, plane.bottom + gap + row * pitch, width, pitch), name, value)
