"""Launches the river's kernels. Arguments have been checked, and mean what they mean in `pyulerl._core`."""

import math
from typing import Any

import numpy as np

from pyulerl import _core
from pyulerl.base import cuda
from pyulerl.base.cuda import like, spans, upload

_TEAMS, _THREADS = 2, 32
_ITEMS_AT_ONCE = 500_000


def _launch(kernel: str, size: int, count: int, *arguments: Any) -> None:
    module = "river", (("WORLD_SIZE", size),)
    for first, end in spans(count, _ITEMS_AT_ONCE):
        cuda.launch(module, kernel, math.ceil((end - first) / _TEAMS), _THREADS, first, end, *arguments)


def landscapes(iotas: Any, filters: Any) -> Any:
    parts = []
    for part in cuda.slices(iotas, 8 * iotas.shape[-1] ** 2):
        some = upload(iotas[part])
        activities = cuda.cupy().empty_like(some)
        taps = None if filters is None else upload(filters[part])
        _launch("settle_landscapes", iotas.shape[-1], len(some), some, taps, activities)
        parts.append(like(activities, iotas, filters))
    return cuda.joined(parts)


def play(
    game: _core.Game, size: int, genomes: Any, width: int, *, seeds: Any = None, seed: int = 0, first_stream: int = 0
) -> Any:
    """(N, D) genomes -> their ages in the worlds of `seeds`; or without those, the points of each of their attempts."""
    each = _core.ATTEMPTS if seeds is None else len(seeds)
    results = cuda.cupy().empty((len(genomes), each), np.int32)
    arguments = upload(np.frombuffer(bytes(game), np.uint8)), upload(genomes), width, each, upload(seeds)
    _launch("play_worlds", size, results.size, *arguments, seed, first_stream, results)
    return like(results, genomes)
