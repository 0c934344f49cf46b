"""A river world from above."""

import numpy as np
import pygame
from numpy.typing import ArrayLike, NDArray
from pygame import Rect
from pyulerl.viewer import canvas as paint
from pyulerl.viewer.canvas import Canvas

from pyulerl.river import Kind

_GRASS, _WATER, _STONE, _TRAP, _RESOURCE = (44, 66, 52), (40, 130, 200), (200, 202, 208), (213, 94, 0), (240, 228, 66)
_CELL_PIXELS = 20


def draw_thing(canvas: Canvas, kind: int, cell: Rect) -> None:
    """Each kind has a shape of its own, so none relies on colour."""
    inner = cell.inflate(-0.3 * cell.width, -0.3 * cell.height)
    if kind == Kind.STONE:
        pygame.draw.aacircle(canvas.surface, _STONE, cell.center, inner.width / 2)
    elif kind == Kind.TRAP:
        for ends in (inner.topleft, inner.bottomright), (inner.topright, inner.bottomleft):
            pygame.draw.line(canvas.surface, _TRAP, *ends, max(2, cell.width // 6))
    elif kind == Kind.RESOURCE:
        pygame.draw.polygon(canvas.surface, _RESOURCE, [cell.midtop, cell.midright, cell.midbottom, cell.midleft])
    elif kind == Kind.WATER:
        canvas.surface.fill(_WATER, cell)


def draw_world(canvas: Canvas, area: Rect, grid: NDArray[np.integer], trail: ArrayLike, carrying: bool) -> None:
    """`trail` is the animat's (x, y) so far, in cells."""
    cell = area.width / len(grid)
    canvas.image(area, (grid == Kind.WATER).T.astype(np.uint8), [_GRASS, _WATER])
    for x, y in np.argwhere((grid != Kind.GRASS) & (grid != Kind.WATER)).tolist():
        draw_thing(canvas, grid[x, y], Rect(area.x + x * cell, area.y + y * cell, cell, cell))
    points = ((np.asarray(trail) + 0.5) * cell + area.topleft).tolist()
    if len(points) > 1:
        pygame.draw.lines(canvas.surface, paint.SERIES[2], False, points, canvas.px(3))
    for colour, radius in [(paint.WHITE, 0.48), (paint.SERIES[2], 0.4)] + [
        (paint.BLACK, 0.28),
        (_STONE, 0.22),
    ] * carrying:
        pygame.draw.aacircle(canvas.surface, colour, points[-1], radius * cell)


def picture(grid: NDArray[np.integer], trail: ArrayLike, carrying: bool) -> NDArray[np.uint8]:
    """(rows, columns, 3). It needs no display."""
    surface = pygame.Surface((_CELL_PIXELS * len(grid),) * 2, depth=32)
    draw_world(Canvas(surface), surface.get_rect(), grid, trail, carrying)
    return np.ascontiguousarray(pygame.surfarray.array3d(surface).swapaxes(0, 1), np.uint8)
