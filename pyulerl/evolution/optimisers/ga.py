"""The genetic algorithm of the river paper."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl.base import checks
from pyulerl.base.checks import Floats
from pyulerl.base.errors import InputError
from pyulerl.evolution.optimiser import PopulationOptimiser, Seed, per_gene


class SimpleGA(PopulationOptimiser):
    """Keeps the `elites`, and fills the rest of each batch with children by one-point crossover.

    Args:
        parents: draw parents from this many best; by default from the whole batch.
        centre, initial_scale: the mean and standard deviation that genes start with; each one number, or (D,).
        mutation_rate: the chance that a child has one gene moved, or with `mutate="each"` that each gene is.
        mutation_scale: the standard deviation of that move; one number, or (D,).
        reverse_children: reverse the order of a child's genes after the crossover.
        patience: start afresh after this many generations without a new best; by default never.
    """

    _STATE = ("_genomes", "_record", "_waited")

    def __init__(
        self,
        dimensions: int,
        *,
        population: int = 100,
        elites: int = 10,
        parents: int | None = None,
        centre: ArrayLike = 0.0,
        initial_scale: ArrayLike = 1.0,
        mutation_rate: float = 0.25,
        mutation_scale: ArrayLike = 1.0,
        mutate: str = "one",
        reverse_children: bool = False,
        patience: int | None = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(dimensions, population, seed)
        if isinstance(elites, int) and elites >= self.population:
            raise InputError(f"{elites} elites leave no room for children in a population of {self.population}")
        self._elites = checks.whole("elites", elites, 1, self.population - 1)
        self._selects = parents is not None
        parents = self.population if parents is None else checks.whole("parents", parents, 1, self.population)
        # Parents that are drawn from all are drawn blindly.
        self.ranked = max(self._elites, parents if self._selects else 0)
        self._centre = per_gene("centre", centre, self.dimensions)
        self._initial_scale = per_gene("initial_scale", initial_scale, self.dimensions)
        self._mutation_rate = checks.real("mutation_rate", mutation_rate, 0, 1)
        self._mutation_scale = per_gene("mutation_scale", mutation_scale, self.dimensions)
        self._mutate_each = checks.choice("mutate", mutate, ("one", "each")) == "each"
        self._order = slice(None, None, -1 if reverse_children else 1)
        self._patience = math.inf if patience is None else checks.whole("patience", patience, 1, 10**9)
        self._genes = np.arange(self.dimensions)
        # Of a mother, a father, the cut less one, and the gene to mutate.
        self._choices = np.array([[parents], [parents], [self.dimensions - 1], [self.dimensions]])
        self._genomes = self._fresh_batch()

    def _fresh_batch(self) -> Floats:
        self._record, self._waited = -1e300, 0.0
        normals = self._rng.standard_normal((self.population, self.dimensions))
        batch: Floats = (self._centre + normals * self._initial_scale).astype(np.float32)
        return batch

    def _next_batch(self, fitness: NDArray[np.float64]) -> Floats:
        # A generation takes about a millisecond, so the draws come from as few calls as possible.
        draws = self._rng.random((6, self.population))
        ranking = np.lexsort((draws[5], -fitness))
        best = min(fitness[ranking[0]], 1e300)
        self._record, self._waited = (best, 0.0) if best > self._record else (self._record, self._waited + 1)
        if self._waited >= self._patience:
            return self._fresh_batch()

        mothers, fathers, cuts, genes = (draws[:4] * self._choices).astype(np.intp)
        pool = self._genomes[ranking] if self._selects else self._genomes
        batch: Floats = np.where(self._genes <= cuts[:, None], pool.take(mothers, 0), pool.take(fathers, 0))[
            :, self._order
        ]
        if self._mutate_each:
            mutants, genes = (self._rng.random(batch.shape) < self._mutation_rate).nonzero()
        else:
            mutants = (draws[4] < self._mutation_rate).nonzero()[0]
            genes = genes[mutants]
        batch[mutants, genes] += self._rng.standard_normal(len(genes), np.float32) * self._mutation_scale[genes]
        batch[: self._elites] = self._genomes.take(ranking[: self._elites], 0)
        return batch


def make(
    mean: Floats,
    step: Floats,
    population: int,
    seed: int,
    *,
    scatter: bool,
    elites: int,
    parents: int,
    patience: int,
    mutation_rate: float,
    mutation_scale: ArrayLike,
    mutate: str,
    reverse_children: bool,
) -> SimpleGA:
    """Without `scatter` the first batch is all the mean, and only mutation moves it. No `elites` means a tenth."""
    return SimpleGA(
        len(mean),
        population=population,
        elites=elites or max(population // 10, 1),
        parents=parents or None,
        centre=mean,
        initial_scale=step if scatter else 0,
        mutation_rate=mutation_rate,
        mutation_scale=mutation_scale,
        mutate=mutate,
        reverse_children=reverse_children,
        patience=patience or None,
        seed=seed,
    )
