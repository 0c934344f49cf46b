"""Interleaved training, as the paper proposes it: the compressor goes on evolving on what the population sees."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl import checks
from pyulerl.checks import Floats, Frames
from pyulerl.evolution import CMAES, Champions, CoSyNE, Stage, evolve
from pyulerl.evolution.optimiser import Arrays
from pyulerl.hardware import Compute
from pyulerl.race.compression import compressor_fitness, with_mirrors
from pyulerl.race.config import Driving, RaceConfig
from pyulerl.race.driver import Drivers
from pyulerl.race.search import compressor_ranges, optimiser_of
from pyulerl.race.simulator import render
from pyulerl.race.track import Track
from pyulerl.race.trials import Course

_GENERATIONS_EACH_TIME = 10
_COLLECTORS = 8


class Interleaved:
    """An optimiser of controllers whose genomes each end in the compressor of the moment."""

    def __init__(
        self,
        controllers: CoSyNE | CMAES,
        compressor: Floats,
        config: RaceConfig,
        stage: Driving,
        stream: int,
        compute: Compute,
    ) -> None:
        self._controllers, self._compressor = controllers, compressor
        self._config, self._stage, self._stream, self._compute = config, stage, stream, compute
        self._generation = 0

    def ask(self) -> Floats:
        controllers = self._controllers.ask()
        return np.hstack([controllers, np.tile(self._compressor, (len(controllers), 1))])

    def tell(self, fitness: ArrayLike) -> None:
        self._generation += 1
        if self._generation % self._stage.interleave_every == 0:
            self._evolve_compressor(self._controllers.ask()[np.argsort(fitness, kind="stable")[-_COLLECTORS:]])
        self._controllers.tell(fitness)

    def state(self) -> Arrays:
        return self._controllers.state() | {"compressor": self._compressor, "told": np.array(self._generation)}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self._controllers.restore(state)
        self._compressor = checks.floats("compressor", state["compressor"], self._compressor.shape, batch=False)
        self._generation = int(state["told"])

    def _evolve_compressor(self, collectors: Floats) -> None:
        """Small steps from the present one, so that the controllers can follow."""
        config = self._config
        for_frames, for_search = config.stream(self._stream, 2, self._generation).spawn(2)
        frames = self._collect(collectors, np.random.default_rng(for_frames))
        steps = self._stage.compressor_step * compressor_ranges(config.compressor)
        optimiser, champions = optimiser_of(config.compressor, self._compressor, steps, for_search), Champions()

        def fitness(genomes: Floats, _: int = 0) -> Floats:
            return compressor_fitness(config, genomes, frames, self._compute)

        champions.offer(0, float(fitness(self._compressor[None])[0]), self._compressor)
        for _ in evolve(Stage(optimiser, fitness, _GENERATIONS_EACH_TIME), champions):
            pass
        self._compressor = champions.genomes[-1]

    def _collect(self, controllers: Floats, rng: np.random.Generator) -> Frames:
        """Frames from random moments of these controllers' trials in the built-in simulator."""
        config = self._config
        track = Track.load(config.track[rng.integers(len(config.track))])
        drivers = Drivers(self._compressor, controllers, config.driver)
        outcomes, moments = Course([track], rules=config.trial.rules()).run(drivers, self._compute, record=True)
        seen = rng.choice(
            moments[np.arange(moments.shape[-1]) < outcomes["steps"][..., None]], config.compressor.frames
        )
        places = np.stack(
            [seen["distance_m"], seen["left_m"], np.arctan2(seen["heading_sin"], seen["heading_cos"])], axis=1
        )
        return with_mirrors(
            config, render(track, places, tilt=np.stack([seen["pitch"], seen["roll"]], axis=1), threads=1)
        )
