"""A stored river run."""

from typing import Any

import msgspec

from pyulerl.checks import Floats
from pyulerl.hardware import Compute
from pyulerl.river.config import RiverConfig
from pyulerl.river.game import TEST_WORLDS, Episode, Game, completion, robustness_seeds
from pyulerl.river.world import World
from pyulerl.runs.run import Run

STAGE = "animat"


def game_of(config: RiverConfig, **changes: int | None) -> Game:
    rules = msgspec.structs.asdict(config.rules) | {name: value for name, value in changes.items() if value is not None}
    return Game.of(config.strategy, "paper", config.network or None, rules)


class RiverRun(Run[RiverConfig]):
    CONFIG_TYPE = RiverConfig

    @property
    def champion(self) -> Floats:
        """44, 9 or 53 weights, by strategy."""
        return self.champion_of(STAGE)

    @property
    def game(self) -> Game:
        """The run's strategy under its own rules."""
        return game_of(self.config)

    def genome_size(self, stage: str) -> int:
        return self.game.genome_size

    def play(self, world: World) -> Episode:
        return self.game.play(world, self.champion)

    def robustness(
        self, worlds: int = TEST_WORLDS, *, threads: int | None = None, device: str = "cpu", **rules: int | None
    ) -> dict[str, Any]:
        """The champion on the test worlds, under the run's rules or changes to them such as `width=4`."""
        game = game_of(self.config, **rules)
        return completion(game.ages(self.champion, robustness_seeds(worlds), Compute.of(threads, device)))
