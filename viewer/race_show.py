"""A race: the track from above, the view from the seat, and what the networks make of it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pygame
from pygame import Rect
from pyulerl.viewer import canvas as paint
from pyulerl.viewer.canvas import Canvas
from pyulerl.viewer.show import Show
from pyulerl.viewer.track_map import TrackMap

from pyulerl import race
from pyulerl.race.replay import Perception


class RaceShow(Show):
    MOST_RUNS = len(paint.SERIES)
    OPTIONS = ("track", "sim", "seconds")
    KEYS = {"Tab": "sit in the next run's car", "O": "open a track file (or drop one on the window)"}  # noqa: RUF012
    STEP_SECONDS = 1 / race.STEPS_PER_SECOND

    def __init__(self, runs: Sequence[race.RaceRun], track: str | None, sim: str | None, seconds: float | None) -> None:
        self._track: str | race.Track = track or runs[0].config.track[0]
        self._sim, self._seconds = sim or runs[0].config.sim, race.PAPER_SECONDS if seconds is None else seconds
        self._focus = 0
        super().__init__(runs)

    def load(self) -> None:
        self._replays: list[race.Replay] = [
            run.replay(self._track, seconds=self._seconds, sim=self._sim, index=index)
            for run, index in zip(self.runs, self.indices, strict=True)
        ]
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
        return f"{name if len(name) < 40 else name[:37] + '...'}{' in TORCS' * (self._replays[0].views is not None)}"

    def title(self, focus: int = 0) -> str:
        return super().title(self._focus)

    def press(self, key: int) -> bool:
        if key == pygame.K_TAB:
            self._focus = (self._focus + 1) % len(self.runs)
            self._forget()
        return False

    def open(self, file: Path) -> None:
        self._track = race.Track.load(file)
        self.load()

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
        canvas.image(
            canvas.titled(Rect(right.right - side, right.y, side, tall), "what the network sees, 64 x 64"),
            seen.frame,
            paint.GREYS,
        )

        maps = canvas.titled(
            Rect(right.x, right.y + tall + canvas.px(10), right.width, 0),
            "the compressor's feature maps, layers 1 to 3",
        )
        tile = right.width / max(len(layer) for layer in seen.maps)
        canvas.maps(maps, seen.maps[:-1], tile)

        top, pitch = maps.y + tile * (len(seen.maps) - 1) + canvas.px(2), canvas.px(24)
        rows = (Rect(right.x, top + index * pitch, right.width, pitch) for index in range(len(seen.features) + 2))
        limit = max(1.0, float(np.ceil(abs(seen.features).max() - 1e-3)))
        for number, feature in enumerate(seen.features, 1):
            canvas.gauge(next(rows), f"feature {number}", feature, (f"-{limit:g}", f"+{limit:g}"), limit)
        canvas.gauge(next(rows), "steering", state["steer"], ("left", "right"))
        canvas.gauge(next(rows), "pedal", state["pedal"], ("brake", "throttle"))

    def _draw_map(self, canvas: Canvas, area: Rect, seconds: float) -> None:
        line = canvas.px(24)
        picture = Rect(area.topleft, (area.width, area.height - line * (len(self.runs) + 1) - canvas.px(10)))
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
        for index in sorted(range(len(self.runs)), key=lambda index: index == self._focus):
            state, colour, ghost = self._replays[index].at(seconds), paint.SERIES[index], index != self._focus
            centre = self._map.to_pixels((state["x"], state["y"])) + picture.topleft
            arrow = canvas.px(11) * np.exp(-1j * state["yaw"]) * np.array([1, -0.7 + 0.6j, -0.7 - 0.6j])
            corners = (centre + np.stack([arrow.real, arrow.imag], axis=1)).tolist()
            if picture.collidepoint(centre.tolist()):
                pygame.draw.polygon(canvas.surface, colour, corners, canvas.px(2) * ghost)
                pygame.draw.aalines(canvas.surface, colour if ghost else paint.BLACK, True, corners)
            y = area.bottom - line * (len(self.runs) - index) + line // 2
            pygame.draw.circle(canvas.surface, colour, (area.x + canvas.px(7), y), canvas.px(7), canvas.px(2) * ghost)
            shade = paint.FAINT if ghost else paint.TEXT
            canvas.text(
                str(self.runs[index].path),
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
