"""The river's stages: a search for the top score, and then, if the recipe asks, for shorter and surer paths.

Whatever an optimiser works on, the genomes that are scored and stored are the strategy's plain weights.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl import _core
from pyulerl.checks import Floats
from pyulerl.evolution import CMAES, SimpleGA, Stage
from pyulerl.evolution.loop import Nominee
from pyulerl.evolution.optimiser import Arrays
from pyulerl.hardware import Compute
from pyulerl.river.config import RiverConfig
from pyulerl.river.run import STAGE, game_of
from pyulerl.river.world import Kind

# Each use of randomness has its own stream.
_SEARCH, _WORLDS, _TABLE, _FILTER = range(4)
_NETWORK, _TAPS = _core.NETWORK_WEIGHTS, _core.FILTER_WEIGHTS
# A filter whose taps sum to 1 saturates near its sources, and the animat then finds no slope.
_FILTER_SUM = 0.85
_CORNER_EDGE_CENTRE = [0, 1, 0, 1, 4, 1, 0, 1, 0]
_JUDGE_EVERY, _JUDGE_LENGTH = 20, 50

# The entries of a decision table that can matter: desires where an animat can stand, and the two actions.
_USED = np.zeros((2, len(Kind), len(Kind)), bool)
_USED[:, [Kind.GRASS, Kind.STONE], 1:] = _USED[0, Kind.STONE, 0] = _USED[1, Kind.WATER, 0] = True


class Decoded:
    """An optimiser whose genes stand for weights."""

    def __init__(self, optimiser: SimpleGA | CMAES, decode: Callable[[Floats], Floats]) -> None:
        self.optimiser, self.decode = optimiser, decode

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


def _replacing(genome: Floats, part: slice) -> Callable[[Floats], Floats]:
    def decode(parts: Floats) -> Floats:
        genomes = np.tile(genome, (len(parts), 1))
        genomes[:, part] = parts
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


def table_stage(config: RiverConfig, champion: Floats, turn: int, compute: Compute) -> Stage:
    """Most changes to a network leave its table as it is, so this takes large steps."""
    settings = {
        "population": 24,
        "elites": 3,
        "parents": 4,
        "mutate": "each",
        "mutation_rate": 0.15,
        "initial_scale": 0,
    }
    genetic = SimpleGA(_NETWORK, centre=champion[:_NETWORK], seed=config.stream(_TABLE, turn), **settings)  # type: ignore[arg-type]
    optimiser, refine = Decoded(genetic, _replacing(champion, slice(_NETWORK))), config.refine
    return _refining(
        config, f"table-{turn}", (_TABLE, turn), optimiser, refine.table_generations, refine.table_worlds, compute
    )


def filter_stage(config: RiverConfig, champion: Floats, turn: int, compute: Compute) -> Stage:
    """All nine taps, free in sign and size. Later rounds take smaller steps, and look harder for rare failures."""
    strategy = CMAES(
        _TAPS,
        population=16,
        mean=champion[-_TAPS:],
        step=config.refine.filter_step / turn,
        seed=config.stream(_FILTER, turn),
    )
    optimiser, refine = Decoded(strategy, _replacing(champion, slice(-_TAPS, None))), config.refine
    return _refining(
        config,
        f"filter-{turn}",
        (_FILTER, turn),
        optimiser,
        refine.filter_generations,
        turn * refine.filter_worlds,
        compute,
    )


def _refining(
    config: RiverConfig,
    name: str,
    stream: tuple[int, int],
    optimiser: Decoded,
    generations: int,
    worlds: int,
    compute: Compute,
) -> Stage:
    """The fitness is minus the mean age, with failures charged. Each generation has new worlds, the same for all."""
    game, inner = game_of(config), optimiser.optimiser

    def fitness(
        genomes: Floats, number: int, count: int = worlds, failure: float = stream[1] * config.refine.failure_age
    ) -> NDArray[np.float64]:
        # Networks with the same answers wherever one is used behave alike, so only one of them plays.
        behaviours = [
            game.table(genome)[_USED].tobytes() + genome[game.has_network * _NETWORK :].tobytes() for genome in genomes
        ]
        _, players, played_by = np.unique(behaviours, return_index=True, return_inverse=True)
        seeds = config.stream(*stream, number).generate_state(count, np.uint64).astype(np.uint64)
        ages = game.ages(genomes[players], seeds, compute)[played_by]
        means: NDArray[np.float64] = -np.where(ages > 0, ages, failure).mean(axis=1)
        return means

    def judge(genomes: Floats, scores: NDArray[np.float64], generation: int) -> Nominee | None:
        if generation % _JUDGE_EVERY != 0 and generation != 1:
            return None
        genome = optimiser.decode(inner.mean[None])[0] if isinstance(inner, CMAES) else genomes[scores.argmax()]
        return Nominee(
            genome,
            float(fitness(genome[None], 0, _JUDGE_LENGTH * worlds, config.refine.judged_failure_age)[0]),
            evaluations=1,
        )

    return Stage(optimiser, fitness, generations, name, judge=judge)
