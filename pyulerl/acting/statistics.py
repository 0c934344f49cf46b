"""What an agent learns by counting and not by evolution, such as the mean of its inputs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl.acting.compression import followed_by
from pyulerl.base import checks
from pyulerl.base.checks import Arrays, Floats
from pyulerl.evolution.optimiser import Resumable
from pyulerl.evolution.wrappers import Decoded
from pyulerl.simulators.rollout import Agent


class WithStatistics(Decoded):
    """An optimiser whose genomes each end in the agent's statistics of the moment, so that a champion keeps its own.

    They change only between generations, by the `totals` of the episodes that have just been played.
    """

    def __init__(self, inner: Resumable, agent: Agent, statistics: Floats) -> None:
        super().__init__(inner, lambda genomes: followed_by(genomes, self._statistics))
        self._agent, self._statistics = agent, statistics
        self.totals = np.zeros(0)

    def tell(self, fitness: ArrayLike) -> None:
        self._statistics = self._agent.updated(self._statistics, self.totals)
        super().tell(fitness)

    def state(self) -> Arrays:
        return super().state() | {"statistics": self._statistics}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        super().restore(state)
        self._statistics = checks.floats("statistics", state["statistics"], self._statistics.shape, batch=False)
