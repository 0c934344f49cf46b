"""A race: the track from above, the view from the seat, and what the networks make of it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pygame
from pygame import Rect
from pyulerl.viewer import canvas as paint
from pyulerl.viewer.base import View
from pyulerl.viewer.canvas import Canvas
from pyulerl.viewer.track_map import TrackMap

from pyulerl import race
from pyulerl.race.replay import Perception, replay_of

_MOST_MAPS, _MOST_FEATURES = 16, 8


class RaceView(View):
    MOST_RUNS = len(paint.SERIES)
    OPTIONS = ("track", "sim", "seconds", "policies")
    KEYS = {"Tab": "sit in the next run's car", "O": "open a track file (or drop one on the window)"}  # noqa: RUF012
    STEP_SECONDS = 1 / race.STEPS_PER_SECOND

    def __init__(
        self,
        runs: Sequence[race.RaceRun],
        track: Any = None,
        sim: str | None = None,
        seconds: float | None = None,
        policies: Sequence[Any] | None = None,
    ) -> None:
        self._policies, self._focus = list(policies or ())[: self.MOST_RUNS], 0
        # A run whose agent may not be imported has only the trial that it recorded.
        recorded = [run.recorded_track for run in runs if run.finished and not run.config.agent.is_available]
        self._track = track or next(iter(recorded), runs[0].config.track[0] if runs else "training")
        self._sim = sim or (runs[0].config.sim if runs else "builtin")
        self._seconds = race.PAPER_SECONDS if seconds is None else seconds
        super().__init__(runs[: self.MOST_RUNS - len(self._policies)] if policies else runs)

    def load(self, track: race.Track | None = None) -> None:
        shown, settings = track or self._track, {"seconds": self._seconds, "sim": self._sim}
        replays = [
            run.replay(shown, index=index, **settings) for run, index in zip(self.runs, self.indices, strict=True)
        ]
        self._replays: list[race.Replay] = replays + [replay_of(policy, shown, **settings) for policy in self._policies]  # type: ignore[arg-type]
        self._names = [str(run.path) for run in self.runs] + [
            getattr(each, "__name__", type(each).__name__) for each in self._policies
        ]
        self._track = shown
        self._forget()

    def _forget(self) -> None:
        self._map: TrackMap | None = None
        self._seen: tuple[int, Perception] | None = None

    @property
    def seconds(self) -> float:
        return self._replays[0].seconds

    @property
    def place(self) -> str:
        track = self._replays[0].track
        name = track if isinstance(track, str) else track.name
        return f"{name if len(name) < 40 else name[:37] + '...'}{' in TORCS' if self._sim.lower() == 'torcs' else ''}"

    def title(self, focus: int = 0) -> str:
        return (
            super().title(self._focus)
            if self._focus < len(self.runs)
            else f"{self.place}   |   {self._names[self._focus]}"
        )

    def press(self, key: int) -> bool:
        if key == pygame.K_TAB:
            self._focus = (self._focus + 1) % len(self._replays)
            self._forget()
        return False

    def open(self, file: Path) -> None:
        self.load(race.Track.load(file))

    def draw(self, canvas: Canvas, area: Rect, seconds: float) -> None:
        replay, gap = self._replays[self._focus], canvas.px(16)
        step, state, side = replay.step_at(seconds), replay.at(seconds), canvas.px(270)
        right = Rect(area.right - 2 * side - gap, area.y, 2 * side + gap, area.height)
        self._draw_map(canvas, Rect(area.topleft, (right.x - gap - area.x, area.height)), seconds)

        if self._seen is None or self._seen[0] != step:
            self._seen = step, replay.perception(step)
        seen, tall = self._seen[1], side + canvas.px(20)
        scene = replay.scene(seconds)
        canvas.image(
            canvas.titled(Rect(right.topleft, (side, tall)), "from the driver's seat"),
            scene,
            race.COLOURS if scene.ndim == 2 else None,
        )
        beside, top = Rect(right.right - side, right.y, side, tall), right.y + tall + canvas.px(10)
        if replay.sees == "sensors" and isinstance(replay.track, race.Track):
            self._draw_ranges(canvas, canvas.titled(beside, "its range finders"), replay.ranges(seconds))
        elif replay.sees == "camera":
            canvas.image(canvas.titled(beside, "the camera's frame, 64 x 64"), seen.frame, paint.GREYS)
        if seen.maps:
            maps = canvas.titled(Rect(right.x, top, right.width, 0), "the compressor's feature maps, layers 1 to 3")
            tile = right.width / max(10, *(len(layer[:_MOST_MAPS]) for layer in seen.maps[:-1]))
            canvas.maps(maps, [layer[:_MOST_MAPS] for layer in seen.maps[:-1]], tile)
            top = maps.y + round(tile * (len(seen.maps) - 1)) + canvas.px(2)

        features = seen.features[:_MOST_FEATURES]
        pitch = min(canvas.px(24), max((area.bottom - top) // (len(features) + 2), 1))
        rows = (Rect(right.x, top + index * pitch, right.width, pitch) for index in range(len(features) + 2))
        limit = max(1.0, float(np.ceil(abs(features).max(initial=0) - 1e-3)))
        for number, feature in enumerate(features, 1):
            canvas.gauge(next(rows), f"feature {number}", feature, (f"-{limit:g}", f"+{limit:g}"), limit)
        canvas.gauge(next(rows), "steering", state["steer"], ("left", "right"))
        canvas.gauge(next(rows), "pedal", state["pedal"], ("brake", "throttle"))

    def _draw_ranges(self, canvas: Canvas, area: Rect, ranges: Any) -> None:
        """By the root of each range, so that the near edges show beside the road ahead. Off the road there are none."""
        canvas.surface.fill(paint.PANEL, area)
        car = np.array([area.centerx, area.bottom - canvas.px(14)])
        ends = (
            np.sqrt(np.maximum(ranges, 0) / 200) * np.exp(1j * np.linspace(np.pi, 0, len(ranges))) * area.height * 0.9
        )
        with canvas.clipped(area):
            for end in (car + np.stack([ends.real, -ends.imag], axis=1)).tolist():
                pygame.draw.aaline(canvas.surface, paint.SKY_BLUE, car.tolist(), end)
                pygame.draw.aacircle(canvas.surface, paint.WHITE, end, canvas.px(2))

    def _draw_map(self, canvas: Canvas, area: Rect, seconds: float) -> None:
        line = canvas.px(24)
        picture = Rect(area.topleft, (area.width, area.height - line * (len(self._replays) + 1) - canvas.px(10)))
        replay = self._replays[self._focus]
        if self._map is None or self._map.size != picture.size:
            self._map = TrackMap(replay, picture.size, canvas.px(4))
        canvas.surface.blit(self._map.until(replay.step_at(seconds)), picture)
        canvas.legend(
            Rect(area.x, picture.bottom + canvas.px(4), area.width // 2, line),
            "speed 0",
            f"{self._map.top_speed:.0f} km/h",
        )
        metres = 10 ** np.floor(np.log10(area.width / 4 / self._map.scale))
        label = canvas.text(
            f"{metres:,.0f} m", paint.FAINT, 19, midright=(area.right, picture.bottom + canvas.px(4) + line // 2)
        )
        canvas.surface.fill(
            paint.FAINT,
            (label.x - canvas.px(8) - metres * self._map.scale, label.centery, metres * self._map.scale, canvas.px(2)),
        )

        # The car in focus comes last, so that it is on top of the ghosts.
        for index in sorted(range(len(self._replays)), key=lambda index: index == self._focus):
            state, colour, ghost = self._replays[index].at(seconds), paint.SERIES[index], index != self._focus
            centre = self._map.to_pixels((state["x"], state["y"])) + picture.topleft
            arrow = canvas.px(11) * np.exp(-1j * state["yaw"]) * np.array([1, -0.7 + 0.6j, -0.7 - 0.6j])
            corners = (centre + np.stack([arrow.real, arrow.imag], axis=1)).tolist()
            if picture.collidepoint(centre.tolist()):
                pygame.draw.polygon(canvas.surface, colour, corners, canvas.px(2) * ghost)
                pygame.draw.aalines(canvas.surface, colour if ghost else paint.BLACK, True, corners)
            y = area.bottom - line * (len(self._replays) - index) + line // 2
            pygame.draw.circle(canvas.surface, colour, (area.x + canvas.px(7), y), canvas.px(7), canvas.px(2) * ghost)
            shade = paint.FAINT if ghost else paint.TEXT
            canvas.text(
                self._names[index],
                shade,
                width=area.width - canvas.px(360),
                midleft=(area.x + canvas.px(22), y),
            )
            figures = (
                f"{state['distance_m']:,.0f} m",
                f"{state['speed_kmh']:.0f} km/h",
                f"damage {state['damage']:,.0f}",
            )
            for figure, offset in zip(figures, (240, 140, 0), strict=True):
                canvas.text(figure, shade, 24, midright=(area.right - canvas.px(offset), y))
