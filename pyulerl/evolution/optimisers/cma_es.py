"""The covariance matrix adaptation evolution strategy. Equation numbers are those of Hansen's tutorial (2016)."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl.base import checks
from pyulerl.base.checks import Floats
from pyulerl.base.errors import InputError
from pyulerl.evolution.optimiser import PopulationOptimiser, Seed, per_gene

MAX_FULL_DIMENSIONS = 3000
# The bounds keep a search finite when the fitness is flat, unbounded or fully converged.
_TINY, _HUGE = 1e-12, 1e12


@functools.cache
def _blas() -> Any:
    import threadpoolctl

    return threadpoolctl.ThreadpoolController()


class CMAES(PopulationOptimiser):
    """Samples each batch from a normal distribution, and learns its mean, size and shape.

    Args:
        mean: where to start; one number, or (D,).
        step: the standard deviation to start with; one number, or (D,).
        diagonal: learn a variance per gene but no correlations (Ros and Hansen, 2008), which costs D, not D².
        mirrored: sample in opposite pairs, which cancels much of the noise in the step of the mean.
        learning_rate: the share of that step which the mean takes. Under a noisy fitness, less makes it wander less.
    """

    _STATE = ("_genomes", "_normals", "_mean", "_sigma", "_covariance", "_root", "_p_sigma", "_p_c", "_generation")

    def __init__(
        self,
        dimensions: int,
        *,
        population: int | None = None,
        mean: ArrayLike = 0.0,
        step: ArrayLike = 0.5,
        diagonal: bool = False,
        mirrored: bool = False,
        learning_rate: float = 1.0,
        seed: Seed = None,
    ) -> None:
        n = checks.whole("dimensions", dimensions, 1, 10**8)
        super().__init__(n, 4 + int(3 * math.log(n)) if population is None else population, seed)
        if not diagonal and n > MAX_FULL_DIMENSIONS:
            raise InputError(
                f"a full covariance of {n:,} genes needs {32 * n * n / 1e6:,.0f} MB; the limit is "
                f"{MAX_FULL_DIMENSIONS:,} genes, so use the diagonal one, diagonal-cma-es"
            )
        self._diagonal, self._mirrored = diagonal, mirrored
        self._learning_rate = checks.real("learning_rate", learning_rate, 0, 1)
        self._scales = per_gene("step", step, n).astype(np.float64)
        self._mean = per_gene("mean", mean, n).astype(np.float64)
        self._sigma, self._generation = np.float64(1), np.float64(0)
        self._covariance = np.ones(n) if diagonal else np.eye(n)
        self._root = self._covariance.copy()
        self._p_sigma, self._p_c = np.zeros(n), np.zeros(n)

        weights = math.log((self.population + 1) / 2) - np.log(np.arange(1, self.population // 2 + 1))  # (49)
        self._weights = weights / weights.sum()
        self._mu_eff = mu_eff = 1 / np.square(self._weights).sum()
        self._c_sigma = (mu_eff + 2) / (n + mu_eff + 5)  # (55)
        self._d_sigma = 1 + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1) + self._c_sigma
        self._c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)  # (56)
        faster = (n + 2) / 3 if diagonal else 1
        self._c_1 = faster * 2 / ((n + 1.3) ** 2 + mu_eff)  # (57)
        self._c_mu = min(1 - self._c_1, faster * 2 * (mu_eff - 2 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff))  # (58)
        self._expected_norm = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n))
        self._genomes = self._sample(np.arange(0))

    @property
    def mean(self) -> Floats:
        """The middle of the distribution. Under a noisy fitness it is a better answer than any one sample."""
        return self._mean.astype(np.float32)

    def _shaped(self, normals: NDArray[Any]) -> NDArray[np.float64]:
        shaped: NDArray[np.float64] = normals * self._root if self._diagonal else normals @ self._root
        return shaped

    def _next_batch(self, fitness: NDArray[np.float64]) -> Floats:
        # Random tie-breaks: on a flat fitness, a fixed order would always select mirrored pairs together.
        return self._sample(np.lexsort((self._rng.random(len(fitness)), -fitness))[: len(self._weights)])

    def _sample(self, selected: NDArray[np.intp]) -> Floats:
        # BLAS sums in another order for another number of threads.
        with _blas().limit(limits=1, user_api="blas"):
            if len(selected):
                self._update(self._normals[selected].astype(np.float64))
            drawn = (self.population + 1) // 2 if self._mirrored else self.population
            normals = self._rng.standard_normal((drawn, self.dimensions), np.float32)
            self._normals: Floats = (
                np.concatenate([normals, -normals])[: self.population] if self._mirrored else normals
            )
            genomes = self._mean + self._sigma * self._scales * self._shaped(self._normals)
        clipped: Floats = genomes.clip(-1e30, 1e30).astype(np.float32)
        return clipped

    def _update(self, normals: NDArray[np.float64]) -> None:
        n, c_sigma, c_c, mu_eff = self.dimensions, self._c_sigma, self._c_c, self._mu_eff
        steps = self._shaped(normals)
        mean_step = self._weights @ steps
        self._generation += 1
        self._mean += self._learning_rate * self._sigma * self._scales * mean_step  # (42)

        # The root is symmetric, so whitening a step gives back its normals.
        self._p_sigma = (1 - c_sigma) * self._p_sigma + math.sqrt(c_sigma * (2 - c_sigma) * mu_eff) * (
            self._weights @ normals
        )  # (43)
        length = np.linalg.norm(self._p_sigma) / self._expected_norm
        self._sigma = np.clip(
            self._sigma * math.exp(min(c_sigma / self._d_sigma * (length - 1), 1)), _TINY, _HUGE
        )  # (44)
        steady = length / math.sqrt(1 - (1 - c_sigma) ** (2 * self._generation)) < 1.4 + 2 / (n + 1)
        self._p_c = (1 - c_c) * self._p_c + steady * math.sqrt(c_c * (2 - c_c) * mu_eff) * mean_step  # (45)

        kept = 1 - self._c_1 - self._c_mu + (not steady) * self._c_1 * c_c * (2 - c_c)
        if self._diagonal:
            rank_one, rank_mu = np.square(self._p_c), self._weights @ np.square(steps)
        else:
            rank_one, rank_mu = np.outer(self._p_c, self._p_c), (steps.T * self._weights) @ steps
        self._covariance = kept * self._covariance + self._c_1 * rank_one + self._c_mu * rank_mu  # (47)
        if self._diagonal:
            self._covariance = self._covariance.clip(_TINY, _HUGE)
            self._root = np.sqrt(self._covariance)
        elif self._generation % max(1, int(1 / (2 * n * (self._c_1 + self._c_mu)))) == 0:
            variances, axes = np.linalg.eigh(self._covariance)
            variances = variances.clip(max(_TINY, 1e-14 * variances[-1]), _HUGE)
            self._covariance, self._root = (axes * variances) @ axes.T, (axes * np.sqrt(variances)) @ axes.T


def make(
    mean: Floats,
    step: Floats,
    population: int,
    seed: int,
    *,
    mirrored: bool,
    learning_rate: float,
    diagonal: bool = False,
) -> CMAES:
    settings: dict[str, Any] = {"diagonal": diagonal, "mirrored": mirrored, "learning_rate": learning_rate}
    return CMAES(len(mean), population=population, mean=mean, step=step, seed=seed, **settings)
