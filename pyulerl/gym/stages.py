"""The two stages: the compressor on collected frames, and then the controller on reward."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pyulerl.checks import Floats, Frames
from pyulerl.compression import CompressorSearch, Interleaved
from pyulerl.errors import InputError
from pyulerl.evolution import Optimiser, Stage, Validation
from pyulerl.gym.config import GymConfig
from pyulerl.gym.episodes import Player, Weights
from pyulerl.gym.run import CONTROLLER, TEST_SEEDS, weights_of
from pyulerl.gym.workers import Workers
from pyulerl.hardware import Compute

# Each use of randomness has its own stream.
_FRAMES, _COMPRESSOR, _CONTROLLER, _EPISODES, _INTERLEAVING = range(5)
_VALIDATION_EVERY = 5


class Stages:
    def __init__(self, config: GymConfig, workers: Workers, compute: Compute) -> None:
        self._config, self._workers = config, workers
        networks = config.networks
        self._compressors = CompressorSearch(config.compressor, networks.compressor, networks.activation, compute)

    def compressor(self) -> Stage:
        config = self._config
        at_random = [None] * config.compressor.episodes
        return self._compressors.stage(lambda: self._frames(at_random, 0), config.stream(_COMPRESSOR))

    def controller(self, compressor: Floats) -> Stage:
        config, settings = self._config, self._config.controller
        search = settings.begin(
            0.0, np.full(config.controller_size, settings.initial_range), config.stream(_CONTROLLER)
        )
        optimiser: Optimiser = (
            Interleaved(search, compressor, settings.interleave_every, self._improve)
            if settings.interleave_every
            else search
        )

        def mean_reward(genomes: Floats, generation: int, episodes: int = settings.episodes) -> NDArray[np.float64]:
            """All get the same episodes, which are new in each generation."""
            seeds = self._seeds(episodes, _EPISODES, generation)
            calls = [
                (weights_of(config, compressor, genome), seed, config.episode) for genome in genomes for seed in seeds
            ]
            rewards = np.reshape([outcome.reward for outcome in self._workers.map(Player.score, calls)], (-1, episodes))
            means: NDArray[np.float64] = rewards.mean(axis=1)
            return means

        validation = Validation(_VALIDATION_EVERY, lambda nominee: mean_reward(nominee, 0, settings.judged_episodes))
        return Stage(optimiser, mean_reward, config.generations, CONTROLLER, validation=validation)

    def _improve(self, compressor: Floats, ranked: Floats, generation: int) -> Floats:
        config = self._config
        frames = self._frames([Weights(compressor, best) for best in ranked[-config.compressor.episodes :]], generation)
        seed = config.stream(_INTERLEAVING, generation)
        return self._compressors.improved(compressor, frames, config.controller.compressor_step, seed)

    def _frames(self, players: Sequence[Weights | None], generation: int) -> Frames:
        """Different frames from an episode of each player."""
        count, seeds = self._config.compressor.frames, self._seeds(len(players), _FRAMES, generation)
        seen = np.concatenate(
            self._workers.map(Player.collect, [(*call, count) for call in zip(players, seeds, strict=True)])
        )
        different = np.stack(list({frame.tobytes(): frame for frame in seen}.values()))
        if len(different) < 2 and generation == 0:
            raise InputError(
                f"in the {self._config.plane} plane, every frame of {self._config.env} looks the same; "
                "train on the other plane, or with a larger networks.size"
            )
        frames: Frames = np.random.default_rng(seeds).permutation(
            different if len(different) > 1 else different[[0, 0]]
        )[:count]
        return frames

    def _seeds(self, count: int, *purpose: int) -> list[int]:
        seeds: list[int] = (
            np.random.default_rng(self._config.stream(*purpose)).integers(TEST_SEEDS, 2**31, size=count).tolist()
        )
        return seeds
