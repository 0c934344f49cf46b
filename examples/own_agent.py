"""Your agent, as one small class. This one is a linear driver on the range finders.

From this folder, the command line takes it too: pyulerl race train --agent own_agent:Linear
"""

from collections.abc import Callable

import numpy as np
from gymnasium.spaces import Box

from pyulerl import race

# The 19 ranges, the angle, the position and the speed, each brought to about ±1.
SCALES = np.array([0.02] * 19 + [2, 1, 0.01], np.float32)


class Linear:
    sees = "sensors"

    def __init__(self, observation_space: Box, action_space: Box) -> None:
        self.shape = action_space.shape[0], observation_space.shape[0] + 1
        self.step = np.full(self.shape, 0.3).ravel()

    def policy(self, genomes: np.ndarray) -> Callable:
        weights = genomes.reshape(-1, *self.shape)

        def act(observations: np.ndarray, rows: np.ndarray) -> np.ndarray:
            mine = weights[rows]
            return np.tanh(np.einsum("nai,ni->na", mine[..., :-1], observations * SCALES) + mine[..., -1])

        return act


if __name__ == "__main__":
    run = race.train(agent=Linear, seed=1, generations=100)
    print(f"{run.path}: the metres that it covers in 25 s are {run.summary['distance_m']:.0f}")
