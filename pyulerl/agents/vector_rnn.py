"""A small recurrent network for any observation that Gymnasium can flatten, with running statistics of its inputs."""

from typing import Any

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from pyulerl import _core
from pyulerl.base.checks import Floats, Rows
from pyulerl.base.errors import InputError
from pyulerl.networks.flattening import Actions, Inputs

MAX_INPUTS = 4000


class Agent:
    """Its `statistics` are how many observations it has seen, and each input's mean and variance."""

    sees = "sensors"

    def __init__(self, observation_space: Space[Any], action_space: Space[Any], *, hidden: int) -> None:
        self._inputs, self._actions, self._hidden = Inputs(observation_space), Actions(action_space), hidden
        if (inputs := self._inputs.size) > MAX_INPUTS:
            raise InputError(
                f"the agent vector-rnn takes at most {MAX_INPUTS:,} numbers, and an observation has {inputs:,}; "
                "cnn-rnn takes a picture, which is a Box from 0 up"
            )
        fan_in = inputs + hidden + 1
        self.step = np.full(fan_in * (hidden + self._actions.size), fan_in**-0.5)
        self.statistics = np.r_[0, np.zeros(inputs), np.ones(inputs)]

    def policy(self, genomes: Floats) -> "_Policy":
        memory = np.zeros((len(genomes), self._hidden), np.float32)
        return _Policy(genomes, memory, np.zeros((len(genomes), len(self.statistics))), self._inputs, self._actions)

    @staticmethod
    def updated(statistics: Floats, totals: NDArray[np.float64]) -> NDArray[np.float64]:
        """The totals are of distances from the old means, so a large mean costs the variance no precision."""
        means, variances = statistics[1:].astype(float).reshape(2, -1)
        count = float(statistics[0]) + totals[0]
        shifts, squares = totals[1:].reshape(2, -1) / count
        variances = variances * (float(statistics[0]) / count) + squares - shifts**2
        return np.concatenate([[count], means + shifts, variances.clip(0, 1e38)])


class _Policy:
    def __init__(
        self, genomes: Floats, memory: Floats, totals: NDArray[np.float64], inputs: Inputs, actions: Actions
    ) -> None:
        self._genomes, self._memory, self.totals, self._inputs, self._actions = genomes, memory, totals, inputs, actions

    def __call__(self, observations: Any, rows: Rows) -> NDArray[Any]:
        inputs, actions = self._inputs.of(observations, len(rows)), self._actions
        return actions.of(_core.step_vector_nets(self._genomes, self._memory, self.totals, inputs, rows, actions.size))
