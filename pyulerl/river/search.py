"""The river's first stage: a search for the top score.

Whatever an optimiser works on, the genomes that are scored and stored are the strategy's plain weights.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from pyulerl import _core
from pyulerl.base.checks import Floats
from pyulerl.base.hardware import Compute
from pyulerl.evolution import Stage
from pyulerl.evolution.wrappers import Decoded
from pyulerl.river.config import RiverConfig
from pyulerl.river.run import STAGE, game_of

# Each use of randomness has its own stream; those of refinement follow.
_SEARCH, _WORLDS = range(2)
_NETWORK, _TAPS = _core.NETWORK_WEIGHTS, _core.FILTER_WEIGHTS
# A filter whose taps sum to 1 saturates near its sources, and the animat then finds no slope.
_FILTER_SUM = 0.85
_CORNER_EDGE_CENTRE = [0, 1, 0, 1, 4, 1, 0, 1, 0]


def _normalising(symmetric: bool) -> Callable[[Floats], Floats]:
    def decode(genomes: Floats) -> Floats:
        taps = abs(genomes[:, -_TAPS:][:, _CORNER_EDGE_CENTRE if symmetric else slice(None)])
        genomes[:, -_TAPS:] = _FILTER_SUM * taps / np.maximum(taps.sum(axis=1, keepdims=True), 1e-20)
        return genomes

    return decode


def search_stage(config: RiverConfig, compute: Compute) -> Stage:
    game, search = game_of(config), config.search
    in_network = np.arange(game.genome_size) < game.has_network * _NETWORK
    step = np.where(in_network, search.initial_scale, search.filter_initial_scale)
    mutation_scale = np.where(in_network, search.mutation_scale, search.filter_mutation_scale)
    optimiser = search.begin(0.0, step, config.stream(_SEARCH), mutation_scale=mutation_scale)
    seed = int(config.stream(_WORLDS).generate_state(1, np.uint64)[0])

    def evaluate(genomes: Floats, generation: int) -> NDArray[np.float64]:
        # Those that the optimiser has no use for are dropped early. At -inf, they also stay out of the log's mean.
        scores = game.score(genomes, seed, generation * len(genomes), compute, optimiser.ranked)
        return np.where(scores < 0, -np.inf, scores)

    if game.has_filter and search.filter_encoding != "plain":
        optimiser = Decoded(optimiser, _normalising(search.filter_encoding == "symmetric"))
    return Stage(optimiser, evaluate, config.generations, STAGE, goal=game.top_score)
