"""The track from above, with a path on it that is coloured by speed."""

import numpy as np
import pygame
from numpy.typing import ArrayLike, NDArray
from pygame import Surface
from pyulerl.viewer import canvas
from pyulerl.viewer.canvas import Colour

from pyulerl import race

_BARRIER, _GRASS, _ROAD = (120, 128, 140), (36, 52, 44), (150, 154, 162)


class TrackMap:
    """Keeps what it has drawn, so that a frame costs only the steps since the one before."""

    def __init__(self, replay: race.Replay, size: tuple[int, int], line: int) -> None:
        self.size, self._line = size, line
        path = np.stack([replay.columns["x"], replay.columns["y"]], axis=1)
        bands = _bands(replay.track) if isinstance(replay.track, race.Track) else []
        points = np.concatenate([path, *(edge for _, *edges in bands for edge in edges)])
        low, high = points.min(axis=0), points.max(axis=0)
        self._middle, self.scale = (low + high) / 2, 0.92 * min(np.divide(size, np.maximum(high - low, 50)))
        self._path = self.to_pixels(path).tolist()
        self.top_speed = max(50 * np.ceil(replay.columns["speed_kmh"].max() / 50), 50)
        self._colours = canvas.RAMP[canvas.ramp_index(replay.columns["speed_kmh"], 0, self.top_speed)].tolist()

        # At twice the size and then shrunk, for smooth edges.
        large = Surface((2 * size[0], 2 * size[1]))
        large.fill(canvas.PANEL)
        for colour, left, right in bands:
            corners = 2 * self.to_pixels(np.stack([left[:-1], left[1:], right[1:], right[:-1]], axis=1))
            for quad in corners.tolist():
                pygame.draw.polygon(large, colour, quad)
        if isinstance(replay.track, race.Track):
            ends = replay.track.to_world([(0, side * race.Track.ROAD_EDGE_M, 0) for side in (1, -1)])[:, :2]
            pygame.draw.lines(large, canvas.WHITE, False, (2 * self.to_pixels(ends)).tolist(), 2 * line)
        else:  # one of TORCS's own, whose shape we do not have
            pygame.draw.lines(large, canvas.LINE, False, (2 * np.array(self._path)).tolist(), 4 * line)
        self._empty = pygame.transform.smoothscale(large, size)
        self._picture, self._drawn = self._empty.copy(), 0

    def to_pixels(self, points: ArrayLike) -> NDArray[np.float64]:
        pixels: NDArray[np.float64] = (np.asarray(points) - self._middle) * (self.scale, -self.scale) + np.divide(
            self.size, 2
        )
        return pixels

    def until(self, step: int) -> Surface:
        if step < self._drawn:
            self._picture, self._drawn = self._empty.copy(), 0
        for at in range(self._drawn, step):
            # A black edge sets every colour off from the road. It covers the end of the step before.
            pygame.draw.line(self._picture, canvas.BLACK, self._path[at], self._path[at + 1], self._line + 2)
            for again in range(max(at - 1, 0), at + 1):
                ends = self._path[again : again + 2]
                pygame.draw.lines(self._picture, self._colours[again + 1], False, ends, self._line)
        self._drawn = step
        return self._picture


def _bands(track: race.Track) -> list[tuple[Colour, NDArray[np.float64], NDArray[np.float64]]]:
    along = np.linspace(0, track.length, int(np.clip(track.length / 3, 100, 2500)))

    def edge(left: float) -> NDArray[np.float64]:
        return track.to_world(np.stack([along, np.full_like(along, left), 0 * along], axis=1))[:, :2]

    widths = (_BARRIER, track.BARRIER_M + 0.6), (_GRASS, track.BARRIER_M), (_ROAD, track.ROAD_EDGE_M)
    return [(colour, edge(width), edge(-width)) for colour, width in widths]
