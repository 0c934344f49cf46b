"""The river: each animat's world, the landscape that it climbs, and what its decision network says."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pygame
from numpy.typing import NDArray
from pygame import Rect
from pyulerl.viewer import canvas as paint
from pyulerl.viewer.base import View
from pyulerl.viewer.canvas import Canvas
from pyulerl.viewer.river_picture import draw_thing, draw_world

from pyulerl import river
from pyulerl.base.checks import PathLike
from pyulerl.base.errors import InputError
from pyulerl.river import Kind

# Activity falls by orders of magnitude across the grid, so it is coloured by its logarithm.
_MOST_DECADES = 12


class RiverView(View):
    MOST_RUNS = 4
    OPTIONS = ("world",)
    KEYS = {  # noqa: RUF012
        "N  P": "next or previous test world",
        "F": "the next test world that is failed",
        "O": "open a map file (or drop one on the window)",
    }
    STEP_SECONDS = 0.15

    def __init__(self, runs: Sequence[river.RiverRun], world: PathLike | None) -> None:
        self._seeds, self._number = river.robustness_seeds(), 0
        self._own = None if world is None else (str(world), river.World.load(world))
        super().__init__(runs)

    def load(self) -> None:
        world = self._own[1] if self._own else self.runs[0].game.world(int(self._seeds[self._number]))
        self._episodes: list[river.Episode] = [
            run.play(world, index) for run, index in zip(self.runs, self.indices, strict=True)
        ]
        self._worlds = [list(episode.worlds()) for episode in self._episodes]

    @property
    def seconds(self) -> float:
        return max(1, *(episode.age for episode in self._episodes)) * self.STEP_SECONDS

    @property
    def place(self) -> str:
        return self._own[0] if self._own else f"test world {self._number + 1:,} of {len(self._seeds):,}"

    def clock(self, seconds: float) -> str:
        return f"step {int(seconds / self.STEP_SECONDS + 1e-6)} of {round(self.seconds / self.STEP_SECONDS)}"

    def press(self, key: int) -> bool:
        if key == pygame.K_f:
            self._number = self._next_failure()
        elif key in (pygame.K_n, pygame.K_p):
            self._number = (self._number + (1 if key == pygame.K_n else -1)) % len(self._seeds)
        else:
            return False
        self._own = None
        self.load()
        return True

    def _next_failure(self) -> int:
        ages = [run.test_ages(index=index) for run, index in zip(self.runs, self.indices, strict=True)]
        failures = np.flatnonzero(np.min(ages, axis=0) == 0)
        if len(failures) == 0:
            raise InputError(f"there is no failure in the {len(self._seeds):,} test worlds")
        return int(failures[np.searchsorted(failures, self._number, side="right") % len(failures)])

    def open(self, file: Path) -> None:
        self._own = str(file), river.World.load(file)
        self.load()

    def draw(self, canvas: Canvas, area: Rect, seconds: float) -> None:
        gap, count, caption, line = canvas.px(16), len(self.runs), canvas.px(20), canvas.px(24)
        width = (area.width - gap * (count - 1)) // count
        # The two pictures lie side by side or one above the other, whichever makes them larger.
        room = area.height - 5 * line
        beside, above = min((width - gap) // 2, room - caption), min(width, room // 2 - caption - gap // 2)
        side = max(beside, above)
        span = 2 * side + gap if beside >= above else min(width, max(side, canvas.px(300)))
        for index, (run, episode, worlds) in enumerate(zip(self.runs, self._episodes, self._worlds, strict=True)):
            progress = min(seconds / self.STEP_SECONDS + 1e-6, len(worlds) - 1)
            world = worlds[int(progress)]
            # Once the animat has arrived or died it plans no more, so its last plan stays up.
            situation = episode.situation(worlds[-2] if world.fate else world)
            left = area.x + index * (width + gap) + (width - span) // 2
            canvas.text(f"{run.path} ({run.config.strategy})", width=span, topleft=(left, area.y))
            ended = f", {episode.fate.name.lower().replace('_', ' ')}" if progress == len(worlds) - 1 else ""
            first = Rect(left, area.y + line, side, side + caption)
            second = first.move((side + gap, 0) if beside >= above else (0, first.height + gap // 2))
            state = f"age {world.age}, {'with a stone' if world.carrying else 'empty-handed'}{ended}"
            self._draw_world(canvas, canvas.titled(first, state), worlds, progress)
            self._draw_landscape(canvas, canvas.titled(second, "activity (black: 0 or less)"), situation)
            self._draw_row(canvas, Rect(left, second.bottom + line + canvas.px(4), span, 3 * line), situation)

    def _draw_world(self, canvas: Canvas, area: Rect, worlds: list[river.World], progress: float) -> None:
        world = worlds[int(progress)]
        trail = np.array([each.position for each in worlds[: int(progress) + 2]], float)
        if progress < len(worlds) - 1:
            trail[-1] = trail[-2] + progress % 1 * (trail[-1] - trail[-2])
        draw_world(canvas, area, world.grid, trail, world.carrying)

    def _draw_landscape(self, canvas: Canvas, area: Rect, situation: river.Situation) -> None:
        activity: NDArray[np.float32] = situation.landscape.T
        top = max(float(activity.max()), 1e-20)
        low = max(float(activity.min(where=activity > 0, initial=top)), top / 10**_MOST_DECADES)
        colours = paint.RAMP[paint.ramp_index(np.log10(np.maximum(activity, low)), np.log10(low), np.log10(top))]
        canvas.image(area, colours * (activity > 0)[..., None])
        cell = area.width / len(activity)
        centre = (np.add(situation.world.position, 0.5) * cell + area.topleft).tolist()
        for colour, radius in (paint.BLACK, 0.5), (paint.WHITE, 0.4):
            pygame.draw.aacircle(canvas.surface, colour, centre, radius * cell, canvas.px(2))
        if activity.max() > 0:
            canvas.legend(
                Rect(area.x, area.bottom + canvas.px(2), area.width, canvas.px(22)),
                f"{low:.1g}",
                f"{top:.3g} (log)",
            )

    def _draw_row(self, canvas: Canvas, area: Rect, situation: river.Situation) -> None:
        world = situation.world
        body = canvas.titled(area, f"decision network, on {Kind(world.grid[world.position]).name.lower()}")
        slot, icon = min(body.width / len(situation.row), canvas.px(130)), canvas.px(16)
        for column, value in enumerate(situation.row.tolist()):
            x, roomy = body.x + column * slot, slot > canvas.px(100)
            name = Kind(column).name.lower() if column else "action"
            draw_thing(canvas, column, Rect(x, body.y + canvas.px(4), icon, icon))
            if roomy or not column:
                canvas.text(
                    name, paint.FAINT, 20, topleft=(x + bool(column) * (icon + canvas.px(5)), body.y + canvas.px(5))
                )
            words = ("none", "seek", "avoid") if column else ("none", "pick up", "drop")
            canvas.text(
                words[value],
                (paint.FAINT, paint.ORANGE, paint.SKY_BLUE)[value],
                22,
                topleft=(x, body.y + canvas.px(26)),
            )
