"""Playback: the clock, the keys, and the frame around a view."""

from pathlib import Path

import pygame
from pygame import Rect, Surface
from pyulerl.viewer import canvas as paint
from pyulerl.viewer.base import View
from pyulerl.viewer.canvas import Canvas

from pyulerl.base.errors import InputError

SLOWEST, FASTEST = 1 / 16, 64.0
REST_SECONDS = 1.5

_KEYS = {
    "Space": "pause or play",
    "Left  Right": "one step back or on",
    "Home  End": "to the start or the end; drag the bar to scrub",
    "Up  Down": "faster or slower",
    "[  ]": "an earlier or a later champion (with Shift, ten)",
    "H": "these keys",
    "Q": "quit",
}


class Playback:
    def __init__(self, view: View, speed: float = 1.0) -> None:
        self.view, self.speed = view, speed
        self.seconds = 0.0
        self.paused = self.helping = self.closed = self._scrubbing = False
        self.notice = ""
        self._typed: str | None = None
        self._rested = 0.0
        self._bar = Rect(0, 0, 1, 1)

    def advance(self, elapsed: float) -> None:
        """At the end, rests for a moment and starts again."""
        if self.paused or self._scrubbing or not self.view.ready:
            return
        self._rested = self._rested + elapsed if self.seconds >= self.view.seconds else 0
        self._seek(0 if self._rested > REST_SECONDS else self.seconds + self.speed * elapsed)

    def handle(self, event: pygame.Event) -> None:
        """A mistake, such as a bad file, is shown in the window and does not close it."""
        try:
            self._handle(event)
        except InputError as error:
            self.notice = str(error)

    def _handle(self, event: pygame.Event) -> None:
        quits = event.type == pygame.KEYDOWN and event.key in (pygame.K_q, pygame.K_ESCAPE) and self._typed is None
        if event.type == pygame.QUIT or quits:
            self.closed = True
        elif not self.view.ready:
            return
        elif event.type == pygame.KEYDOWN:
            self.notice = ""
            self._press(event) if self._typed is None else self._type(event)
        elif event.type == pygame.DROPFILE:
            self._open(event.file)
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            self._scrubbing = event.type == pygame.MOUSEBUTTONDOWN and self._bar.inflate(16, 32).collidepoint(event.pos)
        if self._scrubbing and hasattr(event, "pos"):
            self._seek((event.pos[0] - self._bar.x) / self._bar.width * self.view.seconds)

    def _press(self, event: pygame.Event) -> None:
        key, view = event.key, self.view
        if key == pygame.K_SPACE:
            self.paused = not self.paused
        elif key in (pygame.K_LEFT, pygame.K_RIGHT):
            self.paused = True
            self._seek(
                (round(self.seconds / view.STEP_SECONDS) + (1 if key == pygame.K_RIGHT else -1)) * view.STEP_SECONDS
            )
        elif key in (pygame.K_HOME, pygame.K_END):
            self._seek(view.seconds * (key == pygame.K_END))
        elif key in (pygame.K_UP, pygame.K_DOWN):
            self.speed = min(max(self.speed * (2 if key == pygame.K_UP else 0.5), SLOWEST), FASTEST)
        elif event.unicode in ("[", "]", "{", "}"):
            view.browse({"[": 1, "]": -1, "{": 10, "}": -10}[event.unicode])
            self._seek(self.seconds if self.paused else 0)
        elif key in (pygame.K_h, pygame.K_F1) or event.unicode == "?":
            self.helping = not self.helping
        elif key == pygame.K_o:
            self._typed = ""
        elif view.press(key):
            self._seek(0)

    def _type(self, event: pygame.Event) -> None:
        typed, self._typed = self._typed or "", None
        if event.key in (pygame.K_RETURN, pygame.K_KP_ENTER):
            self._open(typed)
        elif event.key != pygame.K_ESCAPE:
            self._typed = (
                typed[:-1] if event.key == pygame.K_BACKSPACE else typed + event.unicode * event.unicode.isprintable()
            )

    def _open(self, name: str) -> None:
        self.view.open(Path(name.strip()))
        self._seek(0)

    def _seek(self, seconds: float) -> None:
        self.seconds = min(max(seconds, 0), self.view.seconds)

    def draw(self, surface: Surface, *, live: bool = True) -> None:
        """Only a `live` picture mentions the keys."""
        canvas, view = Canvas(surface), self.view
        surface.fill(paint.BACKGROUND)
        page = surface.get_rect().inflate(-2 * canvas.px(16), -2 * canvas.px(12))
        if not view.ready:
            canvas.text("waiting for the run to have a champion to view", size=32, center=page.center)
            return
        self._seek(self.seconds)
        canvas.text(view.title(), size=26, width=page.width, topleft=page.topleft)
        view.draw(canvas, Rect(page.x, page.y + canvas.px(32), page.width, page.height - canvas.px(64)), self.seconds)

        y = page.bottom - canvas.px(9)
        message = self.notice if self._typed is None else f"file to open: {self._typed}_"
        if message:
            canvas.text(message, paint.ORANGE, width=page.width, midleft=(page.x, y))
        else:
            canvas.text(view.clock(self.seconds), midleft=(page.x, y))
            canvas.text(
                ("paused" if self.paused else f"speed x{self.speed:g}") + "    H: keys" * live,
                paint.FAINT,
                midright=(page.right, y),
            )
            self._bar = Rect(page.x + canvas.px(170), y - canvas.px(3), page.width - canvas.px(390), canvas.px(6))
            surface.fill(paint.LINE, self._bar)
            played = round(self._bar.width * self.seconds / view.seconds)
            surface.fill(paint.TEXT, (self._bar.topleft, (played, self._bar.height)))
            pygame.draw.aacircle(surface, paint.TEXT, (self._bar.x + played, y), canvas.px(7))
        if self.helping:
            self._draw_keys(canvas, view.KEYS | _KEYS)

    def _draw_keys(self, canvas: Canvas, keys: dict[str, str]) -> None:
        line = canvas.px(32)
        box = Rect(0, 0, canvas.px(640), line * (len(keys) + 1))
        box.center = canvas.surface.get_rect().center
        canvas.surface.fill(paint.BACKGROUND, box)
        pygame.draw.rect(canvas.surface, paint.FAINT, box, 1)
        for row, (key, meaning) in enumerate(keys.items(), 1):
            canvas.text(key, paint.ORANGE, 24, midleft=(box.x + line, box.y + row * line))
            canvas.text(meaning, size=24, midleft=(box.x + canvas.px(170), box.y + row * line))
