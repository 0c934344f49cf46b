"""The race's recurrent controller on SCR's sensors, in place of a compressor's features."""

import functools

import numpy as np

from pyulerl import _core
from pyulerl.base.checks import Floats, Rows
from pyulerl.networks.recurrent import Architecture, Networks, Policies

_RANGES = _core.RANGE_FINDERS
# These bring the root of each range in metres, the angle, the position and the speed in km/h to about ±1.
_OFFSETS = np.array([3] * _RANGES + [0, 0, 80], np.float32)
_SCALES = np.array([0.2] * _RANGES + [2, 1, 0.02], np.float32)
# The sensors as they are, and then in a mirror.
_ORDER = np.r_[: _RANGES + 3, _RANGES - 1 : -1 : -1, _RANGES : _RANGES + 3]
_SIGNS = np.array([1] * (2 * _RANGES + 3) + [-1, -1, 1], np.float32)


class Agent:
    sees = "sensors"

    def __init__(self, *, hidden: int, symmetric: bool) -> None:
        self._architecture = Architecture(
            shape=None, inputs=len(_SCALES), hidden=hidden, outputs=3, symmetric=symmetric, raw_features=True
        )
        self.step = np.full(self._architecture.controller_size, 0.2)

    def policy(self, genomes: Floats) -> functools.partial[Floats]:
        return functools.partial(_act, Policies(Networks.of(self._architecture, genomes)), self._architecture.symmetric)


def _act(policies: Policies, symmetric: bool, sensors: Floats, rows: Rows) -> Floats:
    inputs = sensors.copy()
    np.sqrt(np.maximum(sensors[:, :_RANGES], 0), out=inputs[:, :_RANGES])
    inputs = (inputs - _OFFSETS) * _SCALES
    return policies(inputs.take(_ORDER, axis=1) * _SIGNS if symmetric else inputs, rows)
