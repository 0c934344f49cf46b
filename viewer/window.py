"""Windows: the viewer's with its event loop, and a plain one for the Gymnasium environments."""

import math
import os
import sys
import time
from collections.abc import Sequence

import numpy as np
import pygame
from numpy.typing import NDArray
from pyulerl.viewer.canvas import Canvas
from pyulerl.viewer.playback import Playback

from pyulerl.base.errors import InputError

_FOLLOW_SECONDS = 1.0


def _open_display() -> bool:
    """Only the display: starting all of pygame would start audio too."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))):
        return False
    # SDL would turn SIGTERM into an event, and a program that has once opened a window could no longer be ended by it.
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    try:
        pygame.display.init()
    except pygame.error:
        return False
    # When it cannot reach the screen, SDL falls back on a driver that shows nothing.
    return pygame.display.get_driver() not in ("dummy", "offscreen") or "SDL_VIDEODRIVER" in os.environ


def run(playback: Playback, size: tuple[int, int]) -> None:
    try:
        if not _open_display():
            raise InputError("there is no display for a window; use --record FILE.mp4, .gif or .png instead")
        window = pygame.Window("pyulerl", size, resizable=True)
        window.minimum_size = 480, 270
        pygame.key.set_repeat(350, 40)
        clock, followed = pygame.time.Clock(), time.monotonic()
        while not playback.closed:
            playback.draw(window.get_surface())
            window.flip()
            playback.advance(min(clock.tick(60) / 1000, 0.1))
            for event in pygame.event.get():
                playback.handle(event)
            if time.monotonic() - followed > _FOLLOW_SECONDS:
                playback.view.follow()
                followed = time.monotonic()
    finally:
        pygame.display.quit()


class Screen:
    """Shows pictures in a grid, at most `rate` times a second. Once its user closes it, it shows nothing."""

    def __init__(self, rate: float) -> None:
        if not _open_display():
            raise InputError('there is no display for a window; use render_mode="rgb_array" instead')
        self._rate, self._clock = rate, pygame.time.Clock()
        self._window: pygame.Window | None = pygame.Window("pyulerl", (640, 640), resizable=True)

    def show(self, pictures: Sequence[NDArray[np.uint8]]) -> None:
        if any(getattr(event, "window", None) is self._window for event in pygame.event.get(pygame.WINDOWCLOSE)):
            self.close()
        if self._window is None:
            return
        canvas, across = Canvas(self._window.get_surface()), math.ceil(math.sqrt(len(pictures)))
        side = max(min(self._window.size) // across, 1)
        gap = side // 50 * (across > 1)
        canvas.surface.fill(0)
        for index, picture in enumerate(pictures):
            row, column = divmod(index, across)
            canvas.image(pygame.Rect(column * side, row * side, side, side).inflate(-gap, -gap), picture)
        self._window.flip()
        self._clock.tick(self._rate)

    def close(self) -> None:
        if self._window:
            self._window.destroy()
        self._window = None
