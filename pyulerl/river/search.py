"""The river's first stage: a search for the top score.

Whatever an optimiser works on, the genomes that are scored and stored are the strategy's plain weights.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl import _core
from pyulerl.checks import Floats
from pyulerl.evolution import CMAES, SimpleGA, Stage
from pyulerl.evolution.optimiser import Arrays
from pyulerl.hardware import Compute
from pyulerl.river.config import RiverConfig
from pyulerl.river.run import STAGE, game_of

# Each use of randomness has its own stream; those of refinement follow.
_SEARCH, _WORLDS = range(2)
_NETWORK, _TAPS = _core.NETWORK_WEIGHTS, _core.FILTER_WEIGHTS
# A filter whose taps sum to 1 saturates near its sources, and the animat then finds no slope.
_FILTER_SUM = 0.85
_CORNER_EDGE_CENTRE = [0, 1, 0, 1, 4, 1, 0, 1, 0]


class Decoded:
    """An optimiser whose genes stand for weights."""

    def __init__(self, optimiser: SimpleGA | CMAES, decode: Callable[[Floats], Floats]) -> None:
        self.optimiser, self.decode = optimiser, decode

    @property
    def mean(self) -> Floats | None:
        return self.decode(self.optimiser.mean[None])[0] if isinstance(self.optimiser, CMAES) else None

    def ask(self) -> Floats:
        return self.decode(self.optimiser.ask())

    def tell(self, fitness: ArrayLike) -> None:
        self.optimiser.tell(fitness)

    def state(self) -> Arrays:
        return self.optimiser.state()

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self.optimiser.restore(state)


def _normalising(symmetric: bool) -> Callable[[Floats], Floats]:
    def decode(genomes: Floats) -> Floats:
        taps = abs(genomes[:, -_TAPS:][:, _CORNER_EDGE_CENTRE if symmetric else slice(None)])
        genomes[:, -_TAPS:] = _FILTER_SUM * taps / np.maximum(taps.sum(axis=1, keepdims=True), 1e-20)
        return genomes

    return decode


def search_stage(config: RiverConfig, compute: Compute) -> Stage:
    game, search = game_of(config), config.search
    in_network = np.arange(game.genome_size) < game.has_network * _NETWORK
    genetic = SimpleGA(
        game.genome_size,
        population=search.population,
        elites=search.elites,
        parents=search.parents or None,
        initial_scale=np.where(in_network, search.initial_scale, search.filter_initial_scale),
        mutation_rate=search.mutation_rate,
        mutation_scale=np.where(in_network, search.mutation_scale, search.filter_mutation_scale),
        mutate=search.mutate,
        reverse_children=search.reverse_children,
        patience=search.patience or None,
        seed=config.stream(_SEARCH),
    )
    seed = int(config.stream(_WORLDS).generate_state(1, np.uint64)[0])

    def evaluate(genomes: Floats, generation: int) -> NDArray[np.float64]:
        # The GA looks only at who is an elite or a parent. At -inf, the others also stay out of the log's mean.
        scores = game.score(genomes, seed, generation * len(genomes), compute, max(search.elites, search.parents))
        return np.where(scores < 0, -np.inf, scores)

    encoded = game.has_filter and search.filter_encoding != "plain"
    optimiser = Decoded(genetic, _normalising(search.filter_encoding == "symmetric")) if encoded else genetic
    return Stage(optimiser, evaluate, config.generations, STAGE, goal=game.top_score)
