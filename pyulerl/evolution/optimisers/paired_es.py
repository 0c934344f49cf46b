"""An evolution strategy for noisy episodes, which compares only the two halves of each mirrored pair."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl.base import checks
from pyulerl.base.checks import Floats
from pyulerl.base.errors import InputError
from pyulerl.evolution.optimiser import PopulationOptimiser, Seed, per_gene

_MOMENTUM = 0.5
# After this many generations the mean's moves have half their first size. They stop shrinking at the least share.
_HALVING_GENERATIONS, _LEAST_SHARE = 100, 0.15


class PairedES(PopulationOptimiser):
    """Genomes 2i and 2i + 1 lie opposite each other, `step` away from the mean in each gene's standard deviation.

    Each pair pulls the mean towards its better half, by the rank of the difference. So pairs may be scored in different
    episodes, and neither the luck of an episode nor the size of the rewards counts.
    """

    _STATE = ("_genomes", "_normals", "_mean", "_velocity", "_generation")

    def __init__(
        self,
        dimensions: int,
        *,
        population: int = 32,
        mean: ArrayLike = 0.0,
        step: ArrayLike = 0.1,
        learning_rate: float = 1.0,
        seed: Seed = None,
    ) -> None:
        super().__init__(dimensions, population, seed)
        if self.population % 2:
            raise InputError(f"paired-es needs an even population, not {self.population}")
        self._learning_rate = checks.real("learning_rate", learning_rate, 0, 1)
        self._mean = per_gene("mean", mean, self.dimensions).astype(np.float64)
        self._step = per_gene("step", step, self.dimensions)
        self._velocity, self._generation = np.zeros(self.dimensions), np.float64(0)
        self._genomes = self._sample()

    @property
    def mean(self) -> Floats:
        return self._mean.astype(np.float32)

    def _sample(self) -> Floats:
        self._normals = self._rng.standard_normal((self.population // 2, self.dimensions), np.float32)
        moves = self._step * self._normals
        return np.stack([self.mean + moves, self.mean - moves], axis=1).reshape(self.population, -1)

    def _next_batch(self, fitness: NDArray[np.float64]) -> Floats:
        gains = np.subtract(*fitness.clip(-1e300, 1e300).reshape(-1, 2).T)
        ranks = np.searchsorted(np.sort(abs(gains)), abs(gains), side="right") / len(gains)
        self._velocity = _MOMENTUM * self._velocity + ((np.sign(gains) * ranks)[:, None] * self._normals).mean(axis=0)
        share = max(1 / (1 + self._generation / _HALVING_GENERATIONS), _LEAST_SHARE)
        self._mean += 2 * self._learning_rate * share * self._step * self._velocity
        self._generation += 1
        return self._sample()


def make(mean: Floats, step: Floats, population: int, seed: int, *, learning_rate: float) -> PairedES:
    return PairedES(len(mean), population=population, mean=mean, step=step, learning_rate=learning_rate, seed=seed)


make.compared = 2  # type: ignore[attr-defined]
