"""Cooperative synapse neuroevolution (Gomez, Schmidhuber and Miikkulainen, JMLR 2008)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl.base import checks
from pyulerl.base.checks import Floats
from pyulerl.evolution.optimiser import PopulationOptimiser, Seed, per_gene

_LARGEST_MUTATION = 10.0


class CoSyNE(PopulationOptimiser):
    """Each batch is `population` survivors with every weight's column shuffled, and half as many children.

    Args:
        centre, initial_range: weights start uniform within the one ± the other; each is one number, or (D,).
        mutation_rate: the chance that a child has one weight moved, or with `mutate="each"` that each weight is.
        mutation_scale: of the Cauchy noise, which is cut off at ±10; one number, or (D,).
    """

    def __init__(
        self,
        dimensions: int,
        *,
        population: int = 100,
        centre: ArrayLike = 0.0,
        initial_range: ArrayLike = 1.0,
        mutation_rate: float = 0.8,
        mutation_scale: ArrayLike = 0.3,
        mutate: str = "one",
        seed: Seed = None,
    ) -> None:
        super().__init__(dimensions, population, seed)
        self._mutation_rate = checks.real("mutation_rate", mutation_rate, 0, 1)
        self._mutation_scale = per_gene("mutation_scale", mutation_scale, self.dimensions, np.float64)
        checks.real("mutation_scale", self._mutation_scale.min(), 0, 1000)
        self._widest_angles = np.arctan2(_LARGEST_MUTATION, self._mutation_scale)
        self._mutate_each = checks.choice("mutate", mutate, ("one", "each")) == "each"
        self._parents = self.population // 4
        shape = (self.population + 2 * self._parents, self.dimensions)
        spread = per_gene("initial_range", initial_range, self.dimensions)
        middle = per_gene("centre", centre, self.dimensions)
        self._genomes = (middle + self._rng.uniform(-1, 1, shape) * spread).astype(np.float32)

    def _next_batch(self, fitness: NDArray[np.float64]) -> Floats:
        survivors = self._genomes[np.argsort(-fitness, kind="stable")[: self.population]]
        children = self._mutated(self._offspring(survivors[: self._parents]))
        return np.concatenate([self._rng.permuted(survivors, axis=0, out=survivors), children])

    def _offspring(self, parents: Floats) -> Floats:
        """Each parent mates with a better one, and the best with any."""
        better = np.arange(len(parents))
        better[0] = len(parents)
        mates = parents[self._rng.integers(better)]
        before_cut = np.arange(self.dimensions) < self._rng.integers(1, max(self.dimensions, 2), (len(parents), 1))
        return np.concatenate([np.where(before_cut, parents, mates), np.where(before_cut, mates, parents)])

    def _mutated(self, children: Floats) -> Floats:
        if self._mutate_each:
            rows, genes = np.nonzero(self._rng.random(children.shape) < self._mutation_rate)
        else:
            rows = np.flatnonzero(self._rng.random(len(children)) < self._mutation_rate)
            genes = self._rng.integers(self.dimensions, size=len(rows))
        # The inverse of the Cauchy distribution, over just the angles that stay within the cut-off.
        widest = self._widest_angles[genes]
        children[rows, genes] += self._mutation_scale[genes] * np.tan(self._rng.uniform(-widest, widest))
        return children


def make(
    mean: Floats,
    step: Floats,
    population: int,
    seed: int,
    *,
    mutation_rate: float,
    mutation_scale: ArrayLike,
    mutate: str,
) -> CoSyNE:
    return CoSyNE(
        len(mean),
        population=population,
        centre=mean,
        initial_range=step,
        mutation_rate=mutation_rate,
        mutation_scale=mutation_scale,
        mutate=mutate,
        seed=seed,
    )
