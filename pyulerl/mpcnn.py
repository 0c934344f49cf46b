"""The compressor: a max-pooling convolutional network."""

import numpy as np
from numpy.typing import ArrayLike

from pyulerl import _core, _steps, checks
from pyulerl.checks import Floats, Frames
from pyulerl.cuda import race as on_gpu
from pyulerl.hardware import Compute

FRAME = (_core.FRAME_SIZE, _core.FRAME_SIZE)
FEATURES = 3


def activation_code(activation: str) -> int:
    names = ("tanh", "relu")
    return names.index(checks.choice("activation", activation, names))


class MPCNN:
    """Turns 64×64 frames into 3 features each.

    Args:
        weights: (993,), layer by layer: filters as [out][in][row][column], then biases. With (M, 993), each of the
            M networks sees every frame.
        activation: "tanh", or "relu" with a linear last layer.
    """

    def __init__(self, weights: ArrayLike, activation: str = "tanh") -> None:
        self.weights: Floats = checks.floats("weights", weights, (_core.COMPRESSOR_WEIGHTS,), device="cuda").copy()
        self._activation = activation_code(activation)

    def __call__(self, frames: ArrayLike, *, threads: int | None = None, device: str = "cpu") -> Floats:
        """(N, 64, 64) uint8 -> (N, 3) float32, not normalised. One frame gives (3,), and M networks (M, N, 3)."""
        compute = Compute.of(threads, device)
        pixels = checks.frames("frames", frames, FRAME, device=compute.device)
        if not isinstance(self.weights, np.ndarray):
            checks.as_array("weights", self.weights, compute.device)
        if compute.on_gpu:
            features: Floats = on_gpu.compress(self.weights, pixels, self._activation)
        elif pixels.ndim == 2 and self.weights.ndim == 1:
            features = np.empty(FEATURES, np.float32)
            _steps.compress_frame(self.weights, self._activation, pixels, features)
        else:
            features = _core.compress(self.weights, pixels, self._activation, compute.threads)
        return features.reshape(*self.weights.shape[:-1], *pixels.shape[:-2], FEATURES)

    def feature_maps(self, frame: ArrayLike) -> list[Floats]:
        """Each layer's output for one frame, as (maps, rows, columns). The last holds the features."""
        weights = checks.floats("weights", self.weights, (_core.COMPRESSOR_WEIGHTS,), batch=False)
        planes = _core.feature_maps(weights, checks.frames("frame", frame, FRAME, batch=False), self._activation)
        return [plane.transpose(2, 0, 1) for plane in planes]


def saturation(rgb: Frames) -> Frames:
    """(..., 3) RGB bytes -> (...) floor(255 (max - min) / max), and 0 for black."""
    return _core.saturation(np.ascontiguousarray(rgb)).reshape(rgb.shape[:-1])


def unit_length(features: Floats) -> Floats:
    """Features as the controller gets them. Those of length zero stay zero."""
    scaled: Floats = features / np.maximum(np.linalg.norm(features, axis=-1, keepdims=True), np.float32(1e-18))
    return scaled


def spread(features: Floats) -> Floats:
    """The compressor's fitness, (M, N, 3) -> (M,): min(D) + mean(D) over the distances D of all pairs of frames."""
    # With the networks on the last axis, every operation runs along long rows.
    points = np.ascontiguousarray(unit_length(features).transpose(1, 2, 0))
    least, total = np.full(len(features), np.inf, np.float32), np.zeros(len(features), np.float32)
    for index in range(1, len(points)):
        distances: Floats = np.sqrt(np.square(points[:index] - points[index]).sum(axis=1))
        np.minimum(least, distances.min(axis=0), out=least)
        np.add(total, distances.sum(axis=0), out=total)
    fitness: Floats = least + total / np.float32(len(points) * (len(points) - 1) // 2)
    return fitness
