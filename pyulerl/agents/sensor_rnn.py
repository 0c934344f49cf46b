"""The race's recurrent controller on SCR's sensors, in place of a compressor's features."""

import functools

import numpy as np

from pyulerl import _core
from pyulerl.base.checks import Floats, Rows
from pyulerl.networks.recurrent import Architecture, Networks, Policies

_RANGES = _core.RANGE_FINDERS
# These bring the root of each range in metres, the angle, the position and the speed in km/h to about ±1.
_OFFSETS, _SCALES = np.float32([[3] * _RANGES + [0, 0, 80], [0.2] * _RANGES + [2, 1, 0.02]])
# The sensors as they are, and then in a mirror.
_ORDER = np.r_[: _RANGES + 3, _RANGES - 1 : -1 : -1, _RANGES : _RANGES + 3]
_SIGNS = np.float32([1] * (2 * _RANGES + 3) + [-1, -1, 1])


class Agent:
    sees = "sensors"

    def __init__(self, *, hidden: int, symmetric: bool) -> None:
        sizes = {"inputs": len(_SCALES), "hidden": hidden, "outputs": 3}
        self._architecture = Architecture(shape=None, symmetric=symmetric, raw_features=True, **sizes)  # type: ignore[arg-type]
        self.step = np.full(self._architecture.controller_size, 0.2)

    def policy(self, genomes: Floats) -> functools.partial[Floats]:
        return functools.partial(_act, Policies(Networks.of(self._architecture, genomes)), self._architecture.symmetric)


def _act(policies: Policies, symmetric: bool, sensors: Floats, rows: Rows) -> Floats:
    inputs = sensors.copy()
    np.sqrt(np.maximum(sensors[:, :_RANGES], 0), out=inputs[:, :_RANGES])
    inputs = (inputs - _OFFSETS) * _SCALES
    return policies(inputs.take(_ORDER, axis=1) * _SIGNS if symmetric else inputs, rows)
