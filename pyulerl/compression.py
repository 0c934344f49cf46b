"""Evolving a compressor without labels, to tell frames apart: on its own, or interleaved with the controllers."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl import checks
from pyulerl.checks import Floats, Frames
from pyulerl.config import Generations, Scale, Table
from pyulerl.evolution import CMAES, Champions, CoSyNE, Stage, evolve
from pyulerl.evolution.optimiser import Arrays
from pyulerl.evolution.search import Search
from pyulerl.hardware import Compute
from pyulerl.mpcnn import MPCNN, Shape, spread

COMPRESSOR = "compressor"
_GENERATIONS_EACH_TIME = 10


class Compression(Search, frozen=True, kw_only=True):
    initial_range: Scale = 0.14
    mutation_scale: Scale = 0.05
    first_layer_range: Scale = 0.43
    generations: Generations = 100


# What the `best` recipes change in it.
QUICK_COMPRESSION: Table = {
    "optimiser": "diagonal-cma-es",
    "population": 48,
    "generations": 40,
    "initial_range": 0.08,
    "first_layer_range": 0.25,
}


@dataclass(frozen=True)
class CompressorSearch:
    settings: Compression
    shape: Shape
    activation: str
    compute: Compute

    @property
    def ranges(self) -> NDArray[np.float64]:
        in_first_layer = np.arange(self.shape.weights) < self.shape.layer_weights[0]
        return np.where(in_first_layer, self.settings.first_layer_range, self.settings.initial_range)

    def fitness(self, genomes: Floats, frames: Frames) -> Floats:
        networks = MPCNN(genomes, self.activation, self.shape)
        return spread(networks(frames, threads=self.compute.threads, device=self.compute.device))

    def stage(self, collect: Callable[[], Frames], seed: np.random.SeedSequence) -> Stage:
        """The frames are collected once, and not at all if the stage is over already."""
        frames, optimiser = functools.cache(collect), self.settings.begin(0.0, self.ranges, seed)
        return Stage(
            optimiser,
            lambda genomes, _: self.fitness(genomes, frames()),
            self.settings.generations,
            COMPRESSOR,
            acts=False,
        )

    def improved(self, compressor: Floats, frames: Frames, step: float, seed: np.random.SeedSequence) -> Floats:
        """A few generations of small steps, so that the controllers can follow."""
        optimiser, champions = self.settings.begin(compressor, step * self.ranges, seed), Champions()
        champions.offer(0, float(self.fitness(compressor[None], frames)[0]), compressor)
        for _ in evolve(
            Stage(optimiser, lambda genomes, _: self.fitness(genomes, frames), _GENERATIONS_EACH_TIME), champions
        ):
            pass
        return champions.genomes[-1]


class Interleaved:
    """An optimiser of controllers whose genomes each end in the compressor of the moment.

    As the paper proposes, the compressor goes on evolving on what the population sees. After `every` generations,
    `improve` makes the next compressor from the present one, the controllers from worst to best, and the
    generation's number.
    """

    def __init__(
        self,
        controllers: CoSyNE | CMAES,
        compressor: Floats,
        every: int,
        improve: Callable[[Floats, Floats, int], Floats],
    ) -> None:
        self._controllers, self._compressor, self._every, self._improve = controllers, compressor, every, improve
        self._generation = 0

    @property
    def mean(self) -> Floats | None:
        return np.append(self._controllers.mean, self._compressor) if isinstance(self._controllers, CMAES) else None

    def ask(self) -> Floats:
        controllers = self._controllers.ask()
        return np.hstack([controllers, np.tile(self._compressor, (len(controllers), 1))])

    def tell(self, fitness: ArrayLike) -> None:
        self._generation += 1
        if self._generation % self._every == 0:
            ranked = self._controllers.ask()[np.argsort(fitness, kind="stable")]
            self._compressor = self._improve(self._compressor, ranked, self._generation)
        self._controllers.tell(fitness)

    def state(self) -> Arrays:
        return self._controllers.state() | {"compressor": self._compressor, "told": np.array(self._generation)}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self._controllers.restore(state)
        self._compressor = checks.floats("compressor", state["compressor"], self._compressor.shape, batch=False)
        self._generation = int(state["told"])
