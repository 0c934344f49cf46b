"""The genetic algorithm of the river paper."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl import checks
from pyulerl.checks import Floats
from pyulerl.evolution.optimiser import PopulationOptimiser, Seed, per_gene


class SimpleGA(PopulationOptimiser):
    """Keeps the `elites`, and fills the rest of each batch with children of parents drawn from the whole of it.

    Args:
        initial_scale: the standard deviation that genes start with; one number, or (D,).
        mutation_rate: the chance that a child has one gene moved.
        mutation_scale: the standard deviation of that move; one number, or (D,).
        reverse_children: reverse the order of a child's genes after the one-point crossover.
    """

    def __init__(
        self,
        dimensions: int,
        *,
        population: int = 100,
        elites: int = 10,
        initial_scale: ArrayLike = 1.0,
        mutation_rate: float = 0.25,
        mutation_scale: ArrayLike = 1.0,
        reverse_children: bool = False,
        seed: Seed = None,
    ) -> None:
        super().__init__(dimensions, population, seed)
        self._elites = checks.whole("elites", elites, 1, self.population - 1)
        self._mutation_rate = checks.real("mutation_rate", mutation_rate, 0, 1)
        self._mutation_scale = per_gene("mutation_scale", mutation_scale, self.dimensions)
        self._order = slice(None, None, -1 if reverse_children else 1)
        self._genes = np.arange(self.dimensions)
        # Of a mother, a father, the cut less one, and the gene to mutate.
        self._choices = np.array([[self.population], [self.population], [self.dimensions - 1], [self.dimensions]])
        spread = per_gene("initial_scale", initial_scale, self.dimensions)
        self._genomes = (self._rng.standard_normal((self.population, self.dimensions)) * spread).astype(np.float32)

    def _next_batch(self, fitness: NDArray[np.float64]) -> Floats:
        # A generation takes about a millisecond, so the draws come from as few calls as possible.
        draws = self._rng.random((6, self.population))
        elites = np.lexsort((draws[5], -fitness))[: self._elites]
        mothers, fathers, cuts, genes = (draws[:4] * self._choices).astype(np.intp)
        parents = self._genomes
        batch: Floats = np.where(self._genes <= cuts[:, None], parents.take(mothers, 0), parents.take(fathers, 0))[
            :, self._order
        ]
        mutants = (draws[4] < self._mutation_rate).nonzero()[0]
        genes = genes[mutants]
        batch[mutants, genes] += self._rng.standard_normal(len(genes), np.float32) * self._mutation_scale[genes]
        batch[: self._elites] = parents.take(elites, 0)
        return batch
