"""River worlds: generated, or read from a map."""

import enum
import os
import statistics
from pathlib import Path
from typing import Any

import numpy as np

from pyulerl import _core, _steps
from pyulerl.base import checks
from pyulerl.base.errors import InputError

PAPER_SIZE, PAPER_STONES, PAPER_TRAPS = 20, 17, 7
SMALLEST_SIZE = 10
MAX_WORLD_SEED = 2**64 - 1
MOVES = tuple((dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy)
_SYMBOLS = ".Ro~X"


class Kind(enum.IntEnum):
    GRASS, RESOURCE, STONE, WATER, TRAP = range(5)


class Fate(enum.IntEnum):
    """The last three end an episode but are not states of a world."""

    ALIVE, SOLVED, DROWNED, TRAPPED, STUCK, TOO_OLD, BAD_WEIGHTS = range(7)


def check_terrain(size: int, width: int, stones: int, traps: int) -> None:
    checks.whole("size", size, SMALLEST_SIZE, _core.LARGEST_WORLD)
    checks.whole("width", width, 0, size // 2)
    if not _core.can_generate(
        size, width, checks.whole("stones", stones, 0, 10**6), checks.whole("traps", traps, 0, 10**6)
    ):
        raise InputError(
            f"{stones + width} stones and {traps} traps would cover over half the near bank of a world of size {size}"
        )


class World(_steps.World):
    """A grid indexed [x, y] with an animat on it. `str(world)` is its map.

    Attributes:
        grid, position, carrying, age, fate: the state, which only `step` changes.
    """

    __slots__ = ()

    def __init__(self, text: str, size: int | None = None) -> None:
        """From the text of a square map. With `size`, it must have that many lines."""
        size = _own_size(text) if size is None else size
        cells, (x, y) = _parse(text, checks.whole("a map's size", size, SMALLEST_SIZE, _core.LARGEST_WORLD))
        self._assign(cells, x, y, False, 0)

    @classmethod
    def generate(
        cls, width: int, seed: int, *, size: int = PAPER_SIZE, stones: int = PAPER_STONES, traps: int = PAPER_TRAPS
    ) -> "World":
        """A world with a river `width` cells wide, and `stones` + `width` stones."""
        check_terrain(size, width, stones, traps)
        world = cls.__new__(cls)
        world._generate(size, width, stones, traps, checks.whole("seed", seed, 0, MAX_WORLD_SEED))
        return world

    @classmethod
    def load(cls, path: str | os.PathLike[str], size: int | None = None) -> "World":
        text = checks.read_text(Path(path))
        try:
            return cls(text, size)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def __str__(self) -> str:
        symbols = np.array(list(_SYMBOLS))[self.grid]
        symbols[self.position] = "A"
        return "".join("".join(line) + "\n" for line in symbols.T)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.grid, *self.position, self.carrying, self.age)


def _restored(*state: Any) -> World:
    world = World.__new__(World)
    world._assign(*state)
    return world


def _own_size(text: str) -> int:
    """That of most lines, so that a line which is too short or too long is the one that gets the blame."""
    rows = ("".join(line.partition("#")[0].split()) for line in text.removeprefix("\ufeff").splitlines())
    return statistics.mode([len(row) for row in rows if row] or [PAPER_SIZE])


def _parse(text: str, size: int) -> tuple[Any, tuple[int, int]]:
    """Blank lines, white space, letter case and `#` comments do not matter."""
    cells = np.zeros((size, size), np.uint8)
    found: dict[str, tuple[int, int]] = {}
    names = {"A": "animat", "R": "resource"}
    y = number = 0
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        row = [(column, symbol) for column, symbol in enumerate(line.partition("#")[0], 1) if not symbol.isspace()]
        if not row:
            continue
        for x, (column, typed) in enumerate(row):
            where, symbol = f"line {number}, column {column}", typed.upper()
            if symbol not in set(_SYMBOLS.upper() + "A"):
                raise InputError(f"{where}: unknown character {typed!r}; a map has only {' '.join(_SYMBOLS)} and A")
            if y >= size:
                raise InputError(f"{where}: the map has more than {size} lines")
            if x >= size:
                raise InputError(f"{where}: the line has {len(row)} cells, not {size}")
            if symbol in names and found.setdefault(symbol, (x, y)) != (x, y):
                raise InputError(f"{where}: a second {names[symbol]} {symbol!r}; a map has exactly one")
            cells[x, y] = max(_SYMBOLS.upper().find(symbol), Kind.GRASS)
        if len(row) < size:
            raise InputError(f"line {number}, column {row[-1][0] + 1}: the line has {len(row)} cells, not {size}")
        y += 1
    if y < size:
        raise InputError(f"line {number + 1}, column 1: the map ends after {y} lines of cells, not {size}")
    for symbol, name in names.items():
        if symbol not in found:
            raise InputError(f"no line or column has the {name} {symbol!r}; a map has exactly one")
    return cells, found["A"]
