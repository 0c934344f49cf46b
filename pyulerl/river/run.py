"""A stored river run."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyulerl.base.hardware import Compute
from pyulerl.base.settings import changed
from pyulerl.river.config import RiverConfig
from pyulerl.river.game import TEST_WORLDS, Episode, Game, completion, robustness_seeds
from pyulerl.river.world import World
from pyulerl.runs.run import Run

STAGE = "animat"


def game_of(config: RiverConfig, **changes: int | None) -> Game:
    return Game(config.strategy, changed(config.rules, changes), config.network or None)


class RiverRun(Run[RiverConfig]):
    """Its `champion` has 44, 9 or 53 weights, by strategy."""

    @property
    def game(self) -> Game:
        """The run's strategy under its own rules."""
        return game_of(self.config)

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
