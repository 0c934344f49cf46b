"""The compressor: a max-pooling convolutional network."""

import contextlib
import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyulerl import _core
from pyulerl.base import checks, cuda
from pyulerl.base.checks import Floats, Frames
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.base.settings import Settings
from pyulerl.cuda import race as on_gpu

MAX_WEIGHTS = 100_000
_ACTIVATIONS = _core.Activation.__members__


def activation_code(activation: str) -> _core.Activation:
    return _ACTIVATIONS[checks.choice("activation", activation, _ACTIVATIONS)]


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
        depth = checks.whole("the number of layers", len(self.maps) + 1, 1, _core.MOST_LAYERS)
        if not len(self.filters) == len(self.pools) == depth:
            raise InputError(
                f"{depth - 1} maps and the features make {depth} layers, but there are {len(self.filters)} filters "
                f"and {len(self.pools)} pools"
            )
        sides = [checks.whole("size", self.size, 4, _core.LARGEST_PLANE)]
        for maps, side, pool in self.layers:
            checks.whole("a number of maps or features", maps, 1, _core.MOST_UNITS)
            convolved = sides[-1] - checks.whole("a filter", side, 1, _core.LARGEST_FILTER) + 1
            sides.append(max(convolved // checks.whole("a pool", pool, 1, _core.LARGEST_POOL), 0))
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
    def sizes(self) -> on_gpu.Layers:
        """The side and the maps of each layer's input, and then its own maps, filter and pool."""
        found, size, maps_in = [], self.size, 1
        for maps, side, pool in self.layers:
            found.append((size, maps_in, maps, side, pool))
            size, maps_in = (size - side + 1) // pool, maps
        return tuple(found)

    @property
    def layer_weights(self) -> list[int]:
        return [maps * (maps_in * side**2 + 1) for _, maps_in, maps, side, _ in self.sizes]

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
        with contextlib.nullcontext() if cuda.card_of(weights) is None else cuda.on_card(weights):
            self.weights: Floats = checks.floats("weights", weights, (shape.weights,), device="cuda").copy()
        self._activation, self._shape, self._native = activation_code(activation), shape, shape.native()

    def __call__(self, frames: ArrayLike, *, threads: int | None = None, device: str = "cpu") -> Floats:
        """(N, 64, 64) uint8 -> (N, 3) float32, not normalised. One frame gives (3,), and M networks (M, N, 3)."""
        compute, shape, item = Compute.of(threads, device), self._shape, (self._shape.size,) * 2
        if compute.on_gpu:
            with cuda.on_card(self.weights, frames):
                pixels = checks.frames("frames", frames, item, device="cuda")
                features: Floats = on_gpu.compress(shape.sizes, self.weights, pixels, int(self._activation))
        else:
            pixels, weights = checks.frames("frames", frames, item), checks.as_array("weights", self.weights)
            features = _core.compress(self._native, weights, pixels, self._activation, compute.threads)
        return features.reshape(*self.weights.shape[:-1], *pixels.shape[:-2], shape.features)

    def __reduce__(self) -> tuple[Any, ...]:
        return MPCNN, (self.weights, self._activation.name, self._shape)

    def feature_maps(self, frame: ArrayLike) -> list[Floats]:
        """Each layer's output for one frame, as (maps, rows, columns). The last holds the features."""
        shape = self._shape
        weights = checks.floats("weights", self.weights, (shape.weights,), batch=False)
        pixels = checks.frames("frame", frame, (shape.size, shape.size), batch=False)
        return _core.feature_maps(self._native, weights, pixels, self._activation)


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
