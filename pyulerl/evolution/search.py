"""The settings that name an optimiser."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl.config import Population, Probability, Scale, Settings
from pyulerl.evolution.cmaes import CMAES
from pyulerl.evolution.cosyne import CoSyNE


class Search(Settings, frozen=True, kw_only=True):
    """`initial_range` is half the width of CoSyNE's first weights, or CMA-ES's first step."""

    optimiser: Literal["cosyne", "cma-es", "diagonal-cma-es"] = "cosyne"
    population: Population = 100
    initial_range: Scale = 1.0
    mutation_rate: Probability = 0.8
    mutation_scale: Scale = 0.3
    mutate: Literal["one", "each"] = "one"
    mirrored: bool = False
    learning_rate: Probability = 1.0

    def begin(self, centre: ArrayLike, ranges: NDArray[np.float64], seed: np.random.SeedSequence) -> CoSyNE | CMAES:
        """`ranges` takes the place of `initial_range`, with a value for each gene."""
        if self.optimiser == "cosyne":
            return CoSyNE(
                len(ranges),
                population=self.population,
                centre=centre,
                initial_range=ranges,
                mutation_rate=self.mutation_rate,
                mutation_scale=self.mutation_scale,
                mutate=self.mutate,
                seed=seed,
            )
        diagonal = self.optimiser == "diagonal-cma-es"
        return CMAES(
            len(ranges),
            population=self.population,
            mean=centre,
            step=ranges,
            diagonal=diagonal,
            mirrored=self.mirrored,
            learning_rate=self.learning_rate,
            seed=seed,
        )
