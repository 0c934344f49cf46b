"""Any task's recording: its "frames", the path of its "x" and "y", and a curve for each other column."""

from typing import Any

import numpy as np
import pygame
from numpy.typing import NDArray
from pygame import Rect
from pyulerl.viewer import canvas as paint
from pyulerl.viewer.base import RecordedView
from pyulerl.viewer.canvas import Canvas

from pyulerl.base.tables import number

_MOST_CHARTS, _MOST_POINTS = 5, 1000


class TrajectoryView(RecordedView):
    def load(self) -> None:
        self.run = self.runs[self.focus]
        columns = {
            name: values for name, values in self.run.trajectory.items() if values.size and values.dtype.kind in "fiub"
        }
        frames = columns.get("frames", np.zeros(0))
        is_film = frames.dtype == np.uint8 and (frames.ndim == 3 or frames.shape[3:] == (3,))
        self._frames = columns.pop("frames") if is_film else None
        curves = {name: values.reshape(len(values), -1) for name, values in columns.items() if values.ndim in (1, 2)}
        if not curves and self._frames is None:  # then there is still how it learnt
            curves = {
                f"{name} fitness by generation": self.run.log[name][:, None] for name in ("champion", "best", "mean")
            }
        self._curves = {name: _finite(values) for name, values in curves.items()}
        self.steps = max(map(len, [*curves.values(), frames]))
        has_path = self._frames is None and all(
            name in curves and curves[name].shape == (self.steps, 1) for name in "xy"
        )
        self._path = np.hstack([self._curves.pop(name) for name in "xy"]) if has_path else None

    @property
    def place(self) -> str:
        return str(self.run.config.label if self.run.config.task == "gym" else self.run.config.task)

    def draw(self, canvas: Canvas, area: Rect, seconds: float) -> None:
        step, gap = self.step_at(seconds), canvas.px(16)
        if self._frames is not None or self._path is not None:
            left = Rect(area.topleft, (area.width // 2 - gap if self._curves else area.width, area.height))
            self._draw_path(canvas, left, step) if self._frames is None else self._draw_frame(canvas, left, step)
            area = Rect(left.right + gap, area.y, area.right - left.right - gap, area.height)
        charts = list(self._curves.items())[:_MOST_CHARTS]
        for index, (name, values) in enumerate(charts):
            height = area.height // len(charts)
            _draw_chart(
                canvas, Rect(area.x, area.y + index * height, area.width, height - gap // 2), name, values, step
            )

    def _draw_frame(self, canvas: Canvas, area: Rect, step: int) -> None:
        assert self._frames is not None
        frame = self._frames[min(step, len(self._frames) - 1)]
        canvas.image(Rect((0, 0), frame.shape[1::-1]).fit(area), frame, paint.GREYS if frame.ndim == 2 else None)

    def _draw_path(self, canvas: Canvas, area: Rect, step: int) -> None:
        assert self._path is not None
        box = canvas.titled(area, "x and y")
        canvas.surface.fill(paint.PANEL, box)
        low, high = self._path.min(axis=0), self._path.max(axis=0)
        scale = 0.9 * min(np.divide(box.size, np.maximum(high - low, 1e-9)))
        points = ((self._path - (low + high) / 2) * (scale, -scale) + box.center).tolist()
        for colour, drawn in (paint.LINE, points), (paint.ORANGE, points[: step + 1]):
            pygame.draw.lines(canvas.surface, colour, False, [points[0], *drawn], canvas.px(3))
        pygame.draw.aacircle(canvas.surface, paint.WHITE, points[step], canvas.px(7))


def _finite(values: NDArray[Any]) -> NDArray[np.float64]:
    numbers = values.astype(float)
    known = np.isfinite(numbers)
    return np.where(known, numbers, numbers[known].min() if known.any() else 0).clip(-1e300, 1e300)


def _draw_chart(canvas: Canvas, area: Rect, name: str, values: NDArray[np.float64], step: int) -> None:
    step, low, high = min(step, len(values) - 1), values.min(), values.max()
    now = ", ".join(map(number, values[step, :4].tolist())) + (", ..." if values.shape[1] > 4 else "")
    box = canvas.titled(area, f"{name}: {now}   ({number(low)} to {number(high)})")
    canvas.surface.fill(paint.PANEL, box)
    inner, rows = (
        box.inflate(-canvas.px(8), -canvas.px(12)),
        np.linspace(0, len(values) - 1, _MOST_POINTS).round().astype(int),
    )
    across = inner.x + inner.width * np.arange(len(values)) / max(len(values) - 1, 1)
    for column, colour in zip(values.T, paint.SERIES, strict=False):
        heights = inner.bottom - inner.height * (
            (column[rows] - low) / (high - low) if high > low else np.full(len(rows), 0.5)
        )
        pygame.draw.lines(
            canvas.surface, colour, False, np.stack([across[rows], heights], axis=1).tolist(), canvas.px(2)
        )
    canvas.surface.fill(paint.WHITE, (across[step], box.y, 1, box.height))
