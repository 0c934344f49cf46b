"""A stored river run."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyulerl.checks import Floats
from pyulerl.config import changed
from pyulerl.errors import InputError
from pyulerl.hardware import Compute
from pyulerl.river.config import RiverConfig
from pyulerl.river.game import TEST_WORLDS, Episode, Game, completion, robustness_seeds
from pyulerl.river.world import World
from pyulerl.runs.run import Run

STAGE = "animat"


def game_of(config: RiverConfig, **changes: int | None) -> Game:
    return Game(config.strategy, changed(config.rules, changes), config.network or None)


class RiverRun(Run[RiverConfig]):
    CONFIG_TYPE = RiverConfig

    @property
    def champion(self) -> Floats:
        """44, 9 or 53 weights, by strategy."""
        return self.genome()

    @property
    def game(self) -> Game:
        """The run's strategy under its own rules."""
        return game_of(self.config)

    def genome_size(self, stage: str) -> int:
        return self.game.genome_size

    def genome(self, index: int = -1) -> Floats:
        """One of the champions in `history`; by default the latest."""
        if not self.history():
            raise InputError(f"{self.path} has no champion yet; resume it first")
        stage, at = self.history()[index]
        return self.champions[stage].genomes[at].copy()

    def play(self, world: World, index: int = -1) -> Episode:
        return self.game.play(world, self.genome(index))

    def test_ages(
        self,
        worlds: int = TEST_WORLDS,
        *,
        index: int = -1,
        threads: int | None = None,
        device: str = "cpu",
        **rules: int | None,
    ) -> NDArray[np.int32]:
        """The age at which each test world is solved, or 0; under the run's rules, or changes such as `width=4`."""
        return (
            game_of(self.config, **rules)
            .ages(self.genome(index), robustness_seeds(worlds), Compute.of(threads, device))
            .ravel()
        )

    def robustness(self, worlds: int = TEST_WORLDS, **settings: Any) -> dict[str, Any]:
        """`worlds`, `completion` and `mean_age`, from `test_ages` with the same arguments."""
        return completion(self.test_ages(worlds, **settings))
