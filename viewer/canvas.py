"""Colours, text and gauges. The colours can be told apart with any common colour blindness."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pygame
from numpy.typing import ArrayLike, NDArray
from pygame import Rect, Surface

Colour = tuple[int, int, int]

BACKGROUND, PANEL, LINE = (18, 21, 26), (30, 35, 43), (74, 82, 95)
TEXT, FAINT, WHITE, BLACK = (232, 235, 240), (158, 167, 180), (255, 255, 255), (0, 0, 0)
# Okabe and Ito's palette.
SERIES = (
    (230, 159, 0),
    (86, 180, 233),
    (204, 121, 167),
    (0, 158, 115),
    (240, 228, 66),
    (213, 94, 0),
    (0, 114, 178),
    WHITE,
)
ORANGE, SKY_BLUE = SERIES[:2]


def _ramp(*stops: Colour) -> NDArray[np.uint8]:
    at = np.linspace(0, 255, len(stops))
    return np.stack([np.interp(np.arange(256), at, channel) for channel in zip(*stops, strict=True)], axis=1).astype(
        np.uint8
    )


# Both get steadily lighter. The first follows viridis.
RAMP = _ramp((68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37))
GREYS = _ramp(BLACK, WHITE)


def ramp_index(values: ArrayLike, low: Any, high: Any) -> NDArray[np.uint8]:
    share = (np.asarray(values) - low) / np.maximum(high - low, 1e-9)
    index: NDArray[np.uint8] = (255 * np.nan_to_num(share).clip(0, 1)).astype(np.uint8)
    return index


@functools.lru_cache(maxsize=16)
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    return pygame.font.Font(None, size)


@functools.lru_cache(maxsize=512)
def _rendered(text: str, size: int, colour: Colour, width: int) -> Surface:
    """Text that is too wide loses its beginning, since a path's end says most."""
    text = "".join(character if character.isprintable() else "?" for character in text[-300:])
    while len(text) > 4 and _font(size).size(text)[0] > width:
        text = "..." + text[4:]
    return _font(size).render(text, True, colour)


class Canvas:
    """A surface, with lengths that scale: a `unit` is a pixel at 1280×720."""

    def __init__(self, surface: Surface) -> None:
        self.surface = surface
        self.unit = min(surface.get_width() / 1280, surface.get_height() / 720)

    def px(self, units: float) -> int:
        return max(1, round(units * self.unit))

    def text(self, text: str, colour: Colour = TEXT, size: int = 22, width: int = 10_000, **anchor: Any) -> Rect:
        """`anchor` places it, like `topleft=(x, y)`."""
        image = _rendered(text, self.px(size), colour, width)
        return self.surface.blit(image, image.get_rect(**anchor))

    @contextlib.contextmanager
    def clipped(self, area: Rect) -> Iterator[None]:
        self.surface.set_clip(area)
        yield
        self.surface.set_clip(None)

    def titled(self, area: Rect, title: str) -> Rect:
        """Writes a caption at the top of an area, and gives the rest of it."""
        self.text(title, FAINT, 21, area.width, topleft=area.topleft)
        return Rect(area.x, area.y + self.px(20), area.width, max(area.height - self.px(20), 1))

    def image(
        self, area: Rect, pixels: NDArray[np.uint8], palette: Sequence[Colour] | NDArray[np.uint8] | None = None
    ) -> None:
        """(rows, columns) indices into `palette`, or (rows, columns, 3) colours."""
        image = pygame.image.frombuffer(
            np.ascontiguousarray(pixels).data, pixels.shape[1::-1], "RGB" if palette is None else "P"
        )
        if palette is not None:
            image.set_palette(np.asarray(palette).tolist())
        self.surface.blit(pygame.transform.scale(image, area.size), area)

    def maps(self, area: Rect, layers: Sequence[NDArray[np.float32]], tile: float) -> None:
        """A row of tiles for each layer's (maps, rows, columns), each coloured over its own range."""
        for row, layer in enumerate(layers):
            scaled = ramp_index(layer, layer.min(axis=(1, 2), keepdims=True), layer.max(axis=(1, 2), keepdims=True))
            for column, plane in enumerate(RAMP[scaled]):
                self.image(Rect(area.x + column * tile, area.y + row * tile, *[max(tile - self.px(4), 1)] * 2), plane)

    def gauge(
        self, area: Rect, name: str, value: float, ends: tuple[str, str] = ("-1", "+1"), limit: float = 1
    ) -> None:
        """A bar that grows from the middle, with a name before it and a word at each end."""
        self.text(name, FAINT, 21, midleft=area.midleft)
        bar = Rect(area.x + self.px(138), area.centery - self.px(6), max(area.width - self.px(200), 2), self.px(12))
        self.text(ends[0], FAINT, 19, midright=(bar.x - self.px(6), bar.centery))
        self.text(ends[1], FAINT, 19, midleft=(bar.right + self.px(6), bar.centery))
        self.surface.fill(PANEL, bar)
        reach = round(np.clip(np.nan_to_num(value / limit), -1, 1) * bar.width / 2)
        self.surface.fill(
            ORANGE if reach > 0 else SKY_BLUE, (bar.centerx + min(reach, 0), bar.y, abs(reach), bar.height)
        )
        self.surface.fill(FAINT, (bar.centerx, bar.y, 1, bar.height))

    def legend(self, area: Rect, low: str, high: str) -> None:
        """The colour ramp between two labels."""
        left, right = (
            self.text(low, FAINT, 19, midleft=area.midleft),
            self.text(high, FAINT, 19, midright=area.midright),
        )
        bar = Rect(
            left.right + self.px(8), area.centery - self.px(4), max(right.x - left.right - self.px(16), 1), self.px(8)
        )
        self.image(bar, RAMP[None])
