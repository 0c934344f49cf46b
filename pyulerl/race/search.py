"""Makes the optimiser that a stage's settings name."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl import _core
from pyulerl.evolution import CMAES, CoSyNE
from pyulerl.race.config import Compressor, Search


def compressor_ranges(settings: Compressor) -> NDArray[np.float64]:
    in_first_layer = np.arange(_core.COMPRESSOR_WEIGHTS) < _core.FIRST_LAYER_WEIGHTS
    return np.where(in_first_layer, settings.first_layer_range, settings.initial_range)


def optimiser_of(
    search: Search, centre: ArrayLike, ranges: NDArray[np.float64], seed: np.random.SeedSequence
) -> CoSyNE | CMAES:
    if search.optimiser == "cosyne":
        return CoSyNE(
            len(ranges),
            population=search.population,
            centre=centre,
            initial_range=ranges,
            mutation_rate=search.mutation_rate,
            mutation_scale=search.mutation_scale,
            mutate=search.mutate,
            seed=seed,
        )
    diagonal = search.optimiser == "diagonal-cma-es"
    return CMAES(
        len(ranges),
        population=search.population,
        mean=centre,
        step=ranges,
        diagonal=diagonal,
        mirrored=search.mirrored,
        seed=seed,
    )
