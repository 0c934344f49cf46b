"""The compressor: a max-pooling convolutional network."""

import functools
import itertools

import numpy as np
from numpy.typing import ArrayLike

from pyulerl import _core, _steps, checks
from pyulerl.checks import Floats, Frames
from pyulerl.config import Settings
from pyulerl.cuda import race as on_gpu
from pyulerl.errors import InputError
from pyulerl.hardware import Compute

FRAME = (_core.FRAME_SIZE, _core.FRAME_SIZE)
MAX_UNITS, MAX_WEIGHTS = 64, 100_000
_MAX_LAYERS, _MAX_FILTER, _MAX_POOL, _MAX_SIZE = 6, 8, 4, 256


def activation_code(activation: str) -> int:
    names = ("tanh", "relu")
    return names.index(checks.choice("activation", activation, names))


class Shape(Settings, frozen=True, kw_only=True, dict=True):
    """The sizes of a compressor. The defaults are the paper's.

    Each layer convolves (stride 1, no padding) and then max-pools. The last must come down to one cell.

    Attributes:
        size: the side of a frame.
        maps: of each layer but the last, whose maps are the `features`.
        filters, pools: the sides of these, for each layer.
    """

    size: int = 64
    maps: tuple[int, ...] = (10, 10, 10)
    features: int = 3
    filters: tuple[int, ...] = (2, 2, 2, 2)
    pools: tuple[int, ...] = (3, 2, 3, 2)

    def __post_init__(self) -> None:
        depth = checks.whole("the number of layers", len(self.maps) + 1, 1, _MAX_LAYERS)
        if not len(self.filters) == len(self.pools) == depth:
            raise InputError(
                f"{depth - 1} maps and the features make {depth} layers, but there are {len(self.filters)} filters "
                f"and {len(self.pools)} pools"
            )
        sides = [checks.whole("size", self.size, 4, _MAX_SIZE)]
        for maps, side, pool in self.layers:
            checks.whole("a number of maps or features", maps, 1, MAX_UNITS)
            convolved = sides[-1] - checks.whole("a filter", side, 1, _MAX_FILTER) + 1
            sides.append(max(convolved // checks.whole("a pool", pool, 1, _MAX_POOL), 0))
        if sides[-1] != 1:
            raise InputError(
                f"the last layer must have one cell, but these filters and pools give sides of "
                f"{', '.join(map(str, sides))}"
            )
        checks.whole("the compressor's number of weights", self.weights, 1, MAX_WEIGHTS)

    @property
    def layers(self) -> list[tuple[int, int, int]]:
        """The maps, filter and pool of each."""
        return list(zip((*self.maps, self.features), self.filters, self.pools, strict=True))

    @property
    def layer_weights(self) -> list[int]:
        pairs = itertools.pairwise((1, *self.maps, self.features))
        return [maps * (maps_in * side**2 + 1) for (maps_in, maps), side in zip(pairs, self.filters, strict=True)]

    @functools.cached_property
    def weights(self) -> int:
        """How many there are."""
        return sum(self.layer_weights)

    def native(self) -> _core.Shape:
        return _core.Shape(self.size, self.layers)


PAPER_SHAPE = Shape()


class MPCNN:
    """Turns 64×64 frames into 3 features each, or does so in another `shape`.

    Args:
        weights: (993,), layer by layer: filters as [out][in][row][column], then biases. With (M, 993), each of the
            M networks sees every frame.
        activation: "tanh", or "relu" with a linear last layer.
    """

    def __init__(self, weights: ArrayLike, activation: str = "tanh", shape: Shape = PAPER_SHAPE) -> None:
        if not isinstance(shape, Shape):
            raise InputError(f"shape must be a pyulerl.Shape, not {type(shape).__name__}")
        self.weights: Floats = checks.floats("weights", weights, (shape.weights,), device="cuda").copy()
        self._activation, self._shape, self._is_paper = activation_code(activation), shape, shape == PAPER_SHAPE

    def __call__(self, frames: ArrayLike, *, threads: int | None = None, device: str = "cpu") -> Floats:
        """(N, 64, 64) uint8 -> (N, 3) float32, not normalised. One frame gives (3,), and M networks (M, N, 3)."""
        compute, shape = Compute.of(threads, device), self._shape
        pixels = checks.frames("frames", frames, (shape.size, shape.size), device=compute.device)
        if not isinstance(self.weights, np.ndarray):
            checks.as_array("weights", self.weights, compute.device)
        if compute.on_gpu:
            if not self._is_paper:
                raise InputError("only the paper's shape of compressor runs on the GPU; use the device cpu")
            features: Floats = on_gpu.compress(self.weights, pixels, self._activation)
        elif self._is_paper and pixels.ndim == 2 and self.weights.ndim == 1:
            features = np.empty(shape.features, np.float32)
            _steps.compress_frame(self.weights, self._activation, pixels, features)
        else:
            features = _core.compress(shape.native(), self.weights, pixels, self._activation, compute.threads)
        return features.reshape(*self.weights.shape[:-1], *pixels.shape[:-2], shape.features)

    def feature_maps(self, frame: ArrayLike) -> list[Floats]:
        """Each layer's output for one frame, as (maps, rows, columns). The last holds the features."""
        shape = self._shape
        weights = checks.floats("weights", self.weights, (shape.weights,), batch=False)
        pixels = checks.frames("frame", frame, (shape.size, shape.size), batch=False)
        return [
            plane.transpose(2, 0, 1) for plane in _core.feature_maps(shape.native(), weights, pixels, self._activation)
        ]


def saturation(rgb: Frames) -> Frames:
    """(side, side, 3) RGB bytes -> (side, side) floor(255 (max - min) / max), and 0 for black."""
    return _core.reduce(rgb, True, len(rgb))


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
