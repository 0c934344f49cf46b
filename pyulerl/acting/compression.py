"""Evolving a compressor without labels, on frames alone: in a stage of its own, or between the controllers'."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl.base import checks
from pyulerl.base.checks import Arrays, Floats, Frames
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.base.parts import ObjectiveName
from pyulerl.base.settings import Generations, Scale, Values
from pyulerl.evolution import Champions, Search, Stage, evolve
from pyulerl.evolution.optimiser import Resumable, checked_fitness
from pyulerl.evolution.wrappers import Decoded
from pyulerl.networks.mpcnn import MPCNN, Shape, spread

COMPRESSOR = "compressor"
_GENERATIONS_EACH_TIME = 10


class Compression(Search, frozen=True, kw_only=True):
    initial_range: Scale = 0.14
    mutation_scale: Scale = 0.05
    first_layer_range: Scale = 0.43
    generations: Generations = 100
    fitness: ObjectiveName = ObjectiveName("")


# What the `best` recipes change in it.
QUICK_COMPRESSION: Values = {
    "optimiser": "diagonal-cma-es",
    "population": 48,
    "generations": 40,
    "initial_range": 0.08,
    "first_layer_range": 0.25,
}


def scored_by(objective: ObjectiveName, argument: Any, count: int) -> NDArray[Any]:
    """A user's fitness. NaN is left for the loop to count and to rank last."""
    function = objective.load()
    with objective.blame:
        fitness = checks.as_array("fitness", function(argument))
        if (checked_fitness(fitness, count)[0] == np.inf).any():
            raise InputError("a fitness is infinite")
    return fitness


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

    def fitness(self, genomes: Floats, frames: Frames) -> NDArray[Any]:
        networks = MPCNN(genomes, self.activation, self.shape)
        features = networks(frames, threads=self.compute.threads, device=self.compute.device)
        return scored_by(self.settings.fitness, features, len(genomes)) if self.settings.fitness else spread(features)

    def stage(self, collect: Callable[[], Frames], stream: np.random.SeedSequence) -> Stage:
        """The frames are collected once, and not at all if the stage is over already."""
        frames, optimiser = functools.cache(collect), self.settings.begin(0.0, self.ranges, stream)
        generations = self.settings.generations
        return Stage(optimiser, lambda genomes, _: self.fitness(genomes, frames()), generations, COMPRESSOR, acts=False)

    def improved(self, compressor: Floats, frames: Frames, step: float, stream: np.random.SeedSequence) -> Floats:
        """A few generations of small steps, so that the controllers can follow."""
        optimiser, champions = self.settings.begin(compressor, step * self.ranges, stream), Champions()
        champions.offer(0, float(self.fitness(compressor[None], frames)[0]), compressor)
        stage = Stage(optimiser, lambda genomes, _: self.fitness(genomes, frames), _GENERATIONS_EACH_TIME)
        for _ in evolve(stage, champions):
            pass
        return champions.genomes[-1]


def followed_by(genomes: Floats, part: Floats) -> Floats:
    return np.hstack([genomes, np.broadcast_to(part, (len(genomes), len(part)))])


class Interleaved(Decoded):
    """An optimiser of controllers whose genomes each end in the compressor of the moment.

    As the paper proposes, the compressor goes on evolving on what the population sees. After `every` generations,
    `improve` makes the next compressor from the whole genomes, worst first, and the generation's number.
    """

    def __init__(
        self, controllers: Resumable, compressor: Floats, every: int, improve: Callable[[Floats, int], Floats]
    ) -> None:
        super().__init__(controllers, lambda genomes: followed_by(genomes, self._compressor))
        self._compressor, self._every, self._improve, self._generation = compressor, every, improve, 0

    def tell(self, fitness: ArrayLike) -> None:
        self._generation += 1
        if self._generation % self._every == 0:
            ranked = self._decode(self._asked[np.argsort(fitness, kind="stable")])
            self._compressor = self._improve(ranked, self._generation)
        super().tell(fitness)

    def state(self) -> Arrays:
        return super().state() | {"compressor": self._compressor, "told": np.array(self._generation)}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        super().restore(state)
        self._compressor = checks.floats("compressor", state["compressor"], self._compressor.shape, batch=False)
        self._generation = int(state["told"])
