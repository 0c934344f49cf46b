"""A recurrent controller of any size, on a compressor's features or on plain numbers."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl import _core
from pyulerl.base import checks
from pyulerl.base.checks import Floats, Rows
from pyulerl.base.settings import Settings
from pyulerl.networks.mpcnn import Shape, activation_code


class Architecture(Settings, frozen=True, kw_only=True):
    """Without a `shape` there is no compressor. The race's `Design` explains the flags, which only drivers have."""

    shape: Shape | None
    inputs: int
    hidden: int
    outputs: int
    activation: str = "tanh"
    symmetric: bool = False
    senses_speed: bool = False
    knows_engine: bool = False
    cleans: bool = False
    raw_features: bool = False

    @property
    def native(self) -> _core.Design:
        return _native(self)

    @property
    def controller_size(self) -> int:
        return self.native.controller_size

    @property
    def compressor_size(self) -> int:
        return self.shape.weights if self.shape else 0


@functools.lru_cache(maxsize=64)
def _native(built: Architecture) -> _core.Design:
    flags = built.symmetric, built.senses_speed, built.knows_engine, built.cleans, built.raw_features
    shape, activation = built.shape.native() if built.shape else None, activation_code(built.activation)
    return _core.Design(shape, activation, built.inputs, built.hidden, built.outputs, *flags)


@dataclass(frozen=True)
class Networks:
    """(N, C) controllers, and one compressor for all or one each."""

    architecture: Architecture
    compressors: Floats
    controllers: Floats

    @classmethod
    def of(cls, architecture: Architecture, genomes: Floats) -> "Networks":
        """A genome is a controller and then its compressor."""
        controllers, compressors = np.split(genomes, [architecture.controller_size], axis=1)
        return cls(architecture, np.ascontiguousarray(compressors), np.ascontiguousarray(controllers))

    @classmethod
    def checked(
        cls, built: Architecture, compressor: ArrayLike, controllers: ArrayLike, device: str = "cpu"
    ) -> "Networks":
        compressors = checks.floats("compressor", compressor, (built.compressor_size,), device=device)
        genomes = checks.floats("controllers", controllers, (built.controller_size,), device=device)
        if compressors.ndim == 2:
            compressors, genomes = checks.paired("compressor", compressors, 1, "controllers", genomes, 1)
        return cls(built, compressors, genomes)

    def __len__(self) -> int:
        return self.controllers.size // self.architecture.controller_size

    def native(self) -> _core.Networks:
        return _core.Networks(self.architecture.native, self.compressors, self.controllers)


class Policies:
    """Networks that each remember an episode: `policies(observations, rows)` -> (len(rows), outputs).

    Observations are frames; or without a compressor its inputs, followed if it is symmetric by their mirror image.
    """

    def __init__(self, networks: Networks, threads: int = 1) -> None:
        self._networks, self._threads = networks, threads
        self.native = _core.Policies(networks.native())
        self._step = self.native.see if networks.architecture.shape else self.native.feel

    def __call__(self, observations: NDArray[Any], rows: Rows) -> Floats:
        return self._step(observations, rows, self._threads)

    def __reduce__(self) -> tuple[Any, ...]:
        return Policies, (self._networks, self._threads), self.native.memory

    def __setstate__(self, memory: bytes) -> None:
        self.native.memory = memory
