"""The race paper's agent: a compressor turns each picture into a few features for a small recurrent controller."""

import numpy as np

from pyulerl.base.checks import Floats, Frames, Rows
from pyulerl.networks.adapters import Adapter
from pyulerl.networks.recurrent import Architecture, Networks, Policies


class Agent:
    """In the race it takes frames as they are and gives a driver's three outputs, so there is no `adapter`."""

    sees = "camera"

    def __init__(self, *, architecture: Architecture, adapter: Adapter | None) -> None:
        self.architecture, self._adapter = architecture, adapter
        self.step = np.ones(architecture.controller_size)

    def networks(self, genomes: Floats) -> Networks:
        """With this, the race's fused kernels drive in place of `policy`."""
        return Networks.of(self.architecture, genomes)

    def policy(self, genomes: Floats) -> "Policies | _Adapted":
        policies = Policies(self.networks(genomes))
        return _Adapted(policies, self._adapter) if self._adapter else policies


class _Adapted:
    """It keeps its latest `outputs`, for recordings."""

    def __init__(self, policies: Policies, adapter: Adapter) -> None:
        self._policies, self._adapter = policies, adapter

    def __call__(self, observations: Frames, rows: Rows) -> np.ndarray:
        self.outputs = self._policies(self._adapter.planes(observations), rows)
        return self._adapter.actions(self.outputs)
