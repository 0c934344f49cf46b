"""The window and its event loop."""

import os
import sys
import time

import pygame
from pyulerl.viewer.player import Player

from pyulerl import InputError

_FOLLOW_SECONDS = 1.0


def _open_display() -> bool:
    """Only the display: starting all of pygame would start audio too."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))):
        return False
    try:
        pygame.display.init()
    except pygame.error:
        return False
    # When it cannot reach the screen, SDL falls back on a driver that shows nothing.
    return pygame.display.get_driver() not in ("dummy", "offscreen") or "SDL_VIDEODRIVER" in os.environ


def run(player: Player, size: tuple[int, int]) -> None:
    try:
        if not _open_display():
            raise InputError("there is no display for a window; use --record FILE.mp4, .gif or .png instead")
        window = pygame.Window("pyulerl", size, resizable=True)
        window.minimum_size = 480, 270
        pygame.key.set_repeat(350, 40)
        clock, followed = pygame.time.Clock(), time.monotonic()
        while not player.closed:
            player.draw(window.get_surface())
            window.flip()
            player.advance(min(clock.tick(60) / 1000, 0.1))
            for event in pygame.event.get():
                player.handle(event)
            if time.monotonic() - followed > _FOLLOW_SECONDS:
                player.show.follow()
                followed = time.monotonic()
    finally:
        pygame.display.quit()
