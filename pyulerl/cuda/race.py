"""Launches the race's kernels. Arguments have been checked, and mean what they mean in `pyulerl._core`."""

from typing import Any

import numpy as np

from pyulerl import _core
from pyulerl.cuda import runtime
from pyulerl.cuda.runtime import like, spans, upload

_MODULE, _THREADS = ("race", None), 128
_FRAME = _core.FRAME_SIZE, _core.FRAME_SIZE
_STEPS_AT_ONCE = 4_000_000


@runtime.within_memory()
def compress(weights: Any, frames: Any, activation: int) -> Any:
    networks, all_frames = upload(weights).reshape(-1, _core.COMPRESSOR_WEIGHTS), frames.reshape(-1, *_FRAME)
    parts = []
    for part in runtime.slices(all_frames, _core.FRAME_SIZE**2):
        some = upload(all_frames[part])
        features = runtime.cupy().empty((len(networks), len(some), 3), np.float32)
        for first, end in spans(len(networks) * len(some), _STEPS_AT_ONCE):
            arguments = np.uint64(first), networks, some, np.uint64(len(some)), np.int32(activation), features
            runtime.launch(_MODULE, "compress_frames", end - first, _THREADS, *arguments)
        parts.append(like(features, weights, frames))
    return runtime.joined(parts, axis=1)


@runtime.within_memory()
def render(segments: Any, places: Any, tilts: Any) -> Any:
    frames = runtime.cupy().empty((len(places), *_FRAME), np.uint8)
    arrays = upload(segments), upload(places), upload(tilts), frames
    for first, end in spans(len(places), _STEPS_AT_ONCE):
        runtime.launch(_MODULE, "render_places", end - first, _THREADS, np.uint64(first), *arrays)
    return runtime.download(frames)


@runtime.within_memory()
def run_trials(
    course: tuple[Any, Any, Any], drivers: Any, rules: _core.TrialRules, steps: int, record: bool
) -> tuple[Any, Any]:
    """The outcomes and the moments, still on the GPU, as floats with each record along the last axis."""
    shape, xp = (len(drivers), len(course[1])), runtime.cupy()
    outcomes = xp.empty((*shape, _core.OUTCOME.itemsize // 4), np.float32)
    moments = xp.zeros((*shape, (steps + 1) * record, _core.MOMENT.itemsize // 4), np.float32)
    stride = _core.COMPRESSOR_WEIGHTS * (drivers.compressors.size > _core.COMPRESSOR_WEIGHTS)
    settings = np.frombuffer(bytes(drivers.design.native()) + bytes(rules), np.uint8)
    arguments = *map(upload, course), np.uint64(shape[1]), upload(drivers.compressors), np.uint64(stride)
    arguments += upload(drivers.controllers), upload(settings), outcomes, moments if record else None
    for first, end in spans(shape[0] * shape[1], max(_STEPS_AT_ONCE // steps, 256)):
        runtime.launch(_MODULE, "run_trials", end - first, _THREADS, np.uint64(first), *arguments)
    return outcomes, moments
