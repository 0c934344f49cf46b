"""The river's stages: a search for the top score, and then, if the recipe asks, for shorter and surer paths.

Whatever an optimiser works on, the genomes that are scored and stored are the strategy's plain weights.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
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
    genetic = SimpleGA(
        _NETWORK,
        population=24,
        elites=3,
        parents=4,
        centre=champion[:_NETWORK],
        initial_scale=0,
        mutate="each",
        mutation_rate=0.15,
        seed=config.stream(_TABLE, turn),
    )
    optimiser = Decoded(genetic, _replacing(champion, slice(_NETWORK)))
    exam = _AgeExam(config, optimiser, _TABLE, turn, config.refine.table_worlds, compute)
    return Stage(optimiser, exam.fitness, config.refine.table_generations, f"table-{turn}", judge=exam.judge)


def filter_stage(config: RiverConfig, champion: Floats, turn: int, compute: Compute) -> Stage:
    """All nine taps, free in sign and size. Later rounds take smaller steps, and look harder for rare failures."""
    refine, seed = config.refine, config.stream(_FILTER, turn)
    strategy = CMAES(_TAPS, population=16, mean=champion[-_TAPS:], step=refine.filter_step / turn, seed=seed)
    optimiser = Decoded(strategy, _replacing(champion, slice(-_TAPS, None)))
    exam = _AgeExam(config, optimiser, _FILTER, turn, turn * refine.filter_worlds, compute)
    return Stage(optimiser, exam.fitness, refine.filter_generations, f"filter-{turn}", judge=exam.judge)


@dataclass
class _AgeExam:
    """The fitness is minus the mean age, with failures charged. Each generation has new worlds, the same for all."""

    config: RiverConfig
    optimiser: Decoded
    stream: int
    turn: int
    worlds: int
    compute: Compute

    def fitness(self, genomes: Floats, generation: int) -> NDArray[np.float64]:
        return self._sit(genomes, generation, self.worlds, self.turn * self.config.refine.failure_age)

    def judge(self, genomes: Floats, fitness: NDArray[np.float64], generation: int) -> Nominee | None:
        if generation % _JUDGE_EVERY != 0 and generation != 1:
            return None
        inner = self.optimiser.optimiser
        nominee = self.optimiser.decode(inner.mean[None]) if isinstance(inner, CMAES) else genomes[[fitness.argmax()]]
        (score,) = self._sit(nominee, 0, _JUDGE_LENGTH * self.worlds, self.config.refine.judged_failure_age)
        return Nominee(nominee[0], float(score), evaluations=1)

    def _sit(self, genomes: Floats, number: int, worlds: int, failure_age: float) -> NDArray[np.float64]:
        game = game_of(self.config)
        # Networks with the same answers wherever one is used behave alike, so only one of them plays.
        filters = genomes[:, game.has_network * _NETWORK :]
        behaviours = np.hstack([[game.table(genome)[_USED] for genome in genomes], filters])
        _, players, played_by = np.unique(behaviours, axis=0, return_index=True, return_inverse=True)
        seeds = self.config.stream(self.stream, self.turn, number).generate_state(worlds, np.uint64).astype(np.uint64)
        ages = game.ages(genomes[players], seeds, self.compute)[played_by.ravel()]
        means: NDArray[np.float64] = -np.where(ages > 0, ages, failure_age).mean(axis=1)
        return means
