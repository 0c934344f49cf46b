"""Launches the race's kernels. Arguments have been checked, and mean what they mean in `pyulerl._core`."""

from typing import Any

import numpy as np

from pyulerl import _core
from pyulerl.base import cuda
from pyulerl.base.cuda import like, spans, upload
from pyulerl.base.errors import InputError

# For each of a compressor's layers: the side and the maps of its input, then its maps, filter and pool.
Layers = tuple[tuple[int, int, int, int, int], ...]

_THREADS = 128
_STEPS_AT_ONCE = 4_000_000
# Of a block's 48 KB, less what a trial keeps there.
_SHARED_BYTES = 45_000


def module_for(layers: Layers) -> cuda.Module:
    """The kernels are compiled for each shape. A block holds a frame, the weights and all layers' maps."""
    floats = sum(maps * (maps_in * side**2 + 1) for _, maps_in, maps, side, _ in layers)
    floats += sum(maps_in * size**2 for size, maps_in, *_ in layers[1:])
    if (needed := layers[0][0] ** 2 + 4 * floats) > _SHARED_BYTES:
        raise InputError(
            f"on the GPU, a compressor's frame, weights and maps must fit in {_SHARED_BYTES:,} bytes, and these take "
            f"{needed:,}; use the device cpu"
        )
    listed = ", ".join("{" + ", ".join(map(str, layer)) + "}" for layer in layers)
    return "race", (("DEPTH", len(layers)), ("LAYERS", listed))


def _launch(module: cuda.Module, kernel: str, count: int, at_once: int, *arguments: Any) -> None:
    for first, end in spans(count, at_once):
        cuda.launch(module, kernel, end - first, _THREADS, first, end, *arguments)


def compress(layers: Layers, weights: Any, frames: Any, activation: int) -> Any:
    module, size = module_for(layers), layers[0][0]
    networks, all_frames = upload(weights).reshape(-1, weights.shape[-1]), frames.reshape(-1, size, size)
    parts = []
    for part in cuda.slices(all_frames, size**2):
        some = upload(all_frames[part])
        features = cuda.cupy().empty((len(networks), len(some), layers[-1][2]), np.float32)
        arguments = networks, some, len(some), activation, features
        _launch(module, "compress_frames", len(networks) * len(some), _STEPS_AT_ONCE, *arguments)
        parts.append(like(features, weights, frames))
    return cuda.joined(parts, axis=1)


def render(segments: Any, places: Any, tilts: Any) -> Any:
    frames = cuda.cupy().empty((len(places), _core.FRAME_SIZE, _core.FRAME_SIZE), np.uint8)
    arrays = upload(segments), upload(places), upload(tilts), frames
    _launch(("race", ()), "render_places", len(places), _STEPS_AT_ONCE, *arrays)
    return cuda.download(frames)


def run_trials(segments: Any, starts: Any, drivers: Any, rules: _core.TrialRules, steps: int) -> Any:
    """(drivers, starts, fields) outcomes as floats, which stay on the GPU if the drivers' weights were there."""
    architecture, shape = drivers.architecture, (len(drivers), len(starts))
    module = module_for(architecture.shape.sizes)
    outcomes = cuda.cupy().empty((*shape, _core.OUTCOME.itemsize // 4), np.float32)
    stride = drivers.compressors.shape[-1] * (drivers.compressors.ndim == 2)
    settings = np.frombuffer(bytes(architecture.native) + bytes(rules), np.uint8)
    arguments = upload(segments), upload(starts), len(starts), upload(drivers.compressors), stride
    rest = upload(drivers.controllers), upload(settings), outcomes
    _launch(module, "run_trials", shape[0] * shape[1], max(_STEPS_AT_ONCE // steps, 256), *arguments, *rest)
    return like(outcomes, drivers.compressors, drivers.controllers)
