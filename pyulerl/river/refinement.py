"""What may follow a search that has succeeded: rounds of stages for shorter and surer paths."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from pyulerl import _core
from pyulerl.base.checks import Floats
from pyulerl.base.hardware import Compute
from pyulerl.evolution import Champions, Stage, Validation
from pyulerl.evolution.wrappers import Decoded
from pyulerl.river.config import RiverConfig
from pyulerl.river.run import STAGE, game_of
from pyulerl.river.world import Kind

# Each use of randomness has its own stream. The search has the first two.
_TABLE, _FILTER, _SEARCHED, _HARD = range(2, 6)
_NETWORK, _TAPS = _core.NETWORK_WEIGHTS, _core.FILTER_WEIGHTS
_VALIDATION_EVERY, _VALIDATION_LENGTH = 20, 30
_HARD_EACH_ROUND, _HARD_EACH_GENERATION = 100, 48

_HIDDEN = 4
# The loads, and the kinds underfoot, with which an animat that picks stones up chooses its moves.
_WALKING = [0, 1, 1], [Kind.GRASS, Kind.GRASS, Kind.STONE]
# The entries of a decision table that can matter: desires where an animat can stand, and the two actions.
_USED = np.zeros((2, len(Kind), len(Kind)), bool)
_USED[:, [Kind.GRASS, Kind.STONE], 1:] = _USED[0, Kind.STONE, 0] = _USED[1, Kind.WATER, 0] = True


def _with_part(genome: Floats, part: slice, values: Floats) -> Floats:
    genomes = np.tile(genome, (len(values), 1))
    genomes[:, part] = values
    return genomes


def _answering(genome: Floats) -> Callable[[Floats], Floats]:
    """From the desires wanted without a stone and with one, to `genome` with output weights that give them."""
    inputs, outputs = np.split(genome[:_NETWORK].astype(float), [-_HIDDEN * len(Kind)])
    inputs, desires = inputs.reshape(-1, _HIDDEN), outputs.reshape(_HIDDEN, len(Kind))[:, 1:]
    hidden = np.tanh(inputs[_WALKING[1]] + np.outer(_WALKING[0], inputs[-1]))
    inverse = np.linalg.pinv(hidden, 1e-4)

    def decode(wanted: Floats) -> Floats:
        genomes = np.tile(genome, (len(wanted), 1))
        layers = genomes[:, inputs.size : _NETWORK].reshape(-1, _HIDDEN, len(Kind))
        layers[..., 1:] = desires + inverse @ (wanted.reshape(len(wanted), 2, -1)[:, _WALKING[0]] - hidden @ desires)
        return genomes

    return decode


class Refinement:
    """The fitness is minus the mean age, with failures charged. Each generation has new worlds, the same for all.

    A good animat fails in under one world of 1,000, which is too rare for a generation to see. So the worlds in which
    earlier champions failed are kept: others fail in them about a hundred times as often as in new ones.
    """

    def __init__(self, config: RiverConfig, compute: Compute) -> None:
        self._config, self._settings, self._game, self._compute = config, config.refine, game_of(config), compute
        self._hard = np.zeros(0, np.uint64)

    def stages(self, champions: Mapping[str, Champions]) -> Iterator[Stage]:
        settings, game, champion = self._settings, self._game, champions[STAGE].genomes[-1]
        for turn in range(1, settings.rounds + 1):
            kinds = []
            if game.has_network and settings.table_generations and turn <= settings.table_rounds:
                kinds.append(self._table_stage)
            if game.has_filter and settings.filter_generations:
                kinds.append(self._filter_stage)
            for kind in kinds:
                stage = kind(champion, turn)
                yield stage
                champion = champions[stage.name].genomes[-1]

    def _table_stage(self, champion: Floats, turn: int) -> Stage:
        """Most changes to the weights leave the table as it is, so it is quicker to evolve the table's own entries."""
        centre: NDArray[np.number]
        if self._settings.table_encoding == "answers":
            centre, decode = self._game.table(champion)[:, Kind.GRASS, 1:].ravel(), _answering(champion)
        else:
            centre, decode = champion[:_NETWORK], lambda networks: _with_part(champion, slice(_NETWORK), networks)
        search = self._settings.table_search
        optimiser = Decoded(
            search.begin(centre, search.mutation_scale, self._config.stream(_TABLE, turn), scatter=False), decode
        )
        return self._stage(
            f"table-{turn}", optimiser, self._settings.table_generations, self._settings.table_worlds, _TABLE, turn
        )

    def _filter_stage(self, champion: Floats, turn: int) -> Stage:
        """All nine taps, in steps that shrink by the round. A very negative tap leaves flat patches to get stuck in."""
        settings = self._settings
        if turn > 1 and settings.searched_worlds:
            seeds = self._seeds(settings.searched_worlds, _SEARCHED, turn)
            failed = seeds[self._game.ages(champion, seeds, self._compute)[0] == 0]
            self._hard = np.append(self._hard, failed[:_HARD_EACH_ROUND])
        seed, lowest = self._config.stream(_FILTER, turn), np.float32(settings.lowest_tap)
        strategy = settings.filter_search.begin(champion[-_TAPS:], settings.filter_step / turn, seed)
        optimiser = Decoded(strategy, lambda taps: _with_part(champion, slice(-_TAPS, None), np.maximum(taps, lowest)))
        return self._stage(
            f"filter-{turn}", optimiser, settings.filter_generations, settings.filter_worlds, _FILTER, turn
        )

    def _stage(self, name: str, optimiser: Decoded, generations: int, worlds: int, stream: int, turn: int) -> Stage:
        settings = self._settings

        def fitness(genomes: Floats, generation: int) -> NDArray[np.float64]:
            rng = np.random.default_rng(self._config.stream(_HARD, stream, turn, generation))
            fresh, hard = (
                self._seeds(worlds, stream, turn, generation),
                rng.permutation(self._hard)[:_HARD_EACH_GENERATION],
            )
            return self._score(genomes, fresh, hard, turn * settings.failure_age)

        def validated(nominee: Floats) -> NDArray[np.float64]:
            return self._score(
                nominee,
                self._seeds(_VALIDATION_LENGTH * worlds, stream, turn, 0),
                self._hard,
                settings.judged_failure_age,
            )

        return Stage(optimiser, fitness, generations, name, validation=Validation(_VALIDATION_EVERY, validated))

    def _score(
        self, genomes: Floats, fresh: NDArray[np.uint64], hard: NDArray[np.uint64], failure_age: float
    ) -> NDArray[np.float64]:
        game = self._game
        # Networks with the same answers wherever one is used behave alike, so only one of them plays.
        filters = genomes[:, game.has_network * _NETWORK :]
        behaviours = np.hstack([[game.table(genome)[_USED] for genome in genomes], filters])
        _, players, played_by = np.unique(behaviours, axis=0, return_index=True, return_inverse=True)
        played = game.ages(genomes[players], np.append(fresh, hard), self._compute)[played_by.ravel()]
        ages, hard_ages = np.split(played, [len(fresh)], axis=1)
        costs: NDArray[np.float64] = np.where(ages > 0, ages, failure_age).mean(axis=1)
        costs += self._settings.hard_cost * (hard_ages == 0).sum(axis=1) / max(len(hard), 1)
        return -costs

    def _seeds(self, count: int, *purpose: int) -> NDArray[np.uint64]:
        return self._config.stream(*purpose).generate_state(count, np.uint64).astype(np.uint64)
