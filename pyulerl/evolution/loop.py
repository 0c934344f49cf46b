"""The one evolution loop."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pyulerl.base.checks import Arrays, Floats
from pyulerl.evolution.optimiser import Optimiser, checked_fitness


@dataclass
class Champions:
    """Each genome that was the best so far, in order, with the generation that found it and its fitness."""

    generations: list[int] = field(default_factory=list)
    fitness: list[float] = field(default_factory=list)
    genomes: list[Floats] = field(default_factory=list)

    @property
    def best(self) -> float:
        return self.fitness[-1] if self.fitness else -math.inf

    def offer(self, generation: int, fitness: float, genome: ArrayLike) -> None:
        if fitness > self.best:
            self.generations.append(generation)
            self.fitness.append(fitness)
            self.genomes.append(np.array(genome, np.float32))

    def until(self, generation: int) -> "Champions":
        count = sum(found <= generation for found in self.generations)
        return Champions(self.generations[:count], self.fitness[:count], self.genomes[:count])


class Validation:
    """Under a noisy fitness the best score is mostly luck, so nominees take a longer, fixed test to be champion.

    That happens in the first generation, in `every` one after it, and in the last. The nominees are the best sample
    since the test before, and the optimiser's `mean` if it has one. `score` takes them as (N, D).
    """

    def __init__(self, every: int, score: Callable[[Floats], ArrayLike]) -> None:
        self._every, self._score = every, score
        self._nominee, self._fitness = np.zeros(0, np.float32), -math.inf

    def is_scheduled(self, generation: int) -> bool:
        return generation == 1 or generation % self._every == 0

    def nominate(self, fitness: float, genome: Floats) -> None:
        if fitness >= self._fitness:
            self._nominee, self._fitness = np.array(genome, np.float32), fitness

    def hold(self, generation: int, mean: Floats | None, champions: Champions) -> int:
        """Gives the number of nominees. A tie goes to the sample, which has at least scored in training."""
        nominees = np.array([self._nominee] if mean is None else [self._nominee, mean], np.float32)
        scores = checked_fitness(self._score(nominees), len(nominees))[0]
        champions.offer(generation, float(scores.max()), nominees[scores.argmax()])
        self._fitness = -math.inf
        return len(nominees)

    def state(self) -> Arrays:
        return {"nominee": self._nominee, "nominee_fitness": np.array(self._fitness)}

    def restore(self, state: Arrays) -> None:
        """A checkpoint of format 1 has no nominee."""
        if "nominee" in state:
            self._nominee, self._fitness = state.pop("nominee"), float(state.pop("nominee_fitness"))


@dataclass
class Stage:
    """One optimiser at work on one objective.

    Attributes:
        evaluate: (N, D) genomes and the generation's number, from 1 -> (N,) fitness.
        goal: a champion this fit ends the stage early.
        acts: whether genomes are scored by acting, and so count as evaluations.
        validation: without one, the champion is the genome with the best fitness ever seen.
    """

    optimiser: Optimiser
    evaluate: Callable[[Floats, int], ArrayLike]
    generations: int
    name: str = "search"
    goal: float = math.inf
    acts: bool = True
    validation: Validation | None = None

    def is_provisional(self, generation: int) -> bool:
        """Whether this generation is validated only because it is the last, as it would not be in a longer stage."""
        return generation == self.generations and not (
            self.validation is None or self.validation.is_scheduled(generation)
        )


class Generation(NamedTuple):
    """`invalid` counts this generation's NaN scores. Its `mean` leaves out those, and -inf."""

    number: int
    evaluations: int
    best: float
    mean: float
    invalid: int


def evolve(stage: Stage, champions: Champions, done: int = 0) -> Iterator[Generation]:
    """Runs the generations after the first `done`, adding to `champions`. Each yield is a safe point to save at."""
    for number in range(done + 1, stage.generations + 1):
        if champions.best >= stage.goal:
            return
        genomes = np.asarray(stage.optimiser.ask())
        fitness, invalid = checked_fitness(stage.evaluate(genomes, number), len(genomes))
        winner = fitness.argmax()
        best = float(fitness[winner])
        evaluations = len(fitness)
        if stage.validation is None:
            champions.offer(number, best, genomes[winner])
        else:
            stage.validation.nominate(best, genomes[winner])
            if stage.validation.is_scheduled(number) or number == stage.generations:
                evaluations += stage.validation.hold(number, getattr(stage.optimiser, "mean", None), champions)
        stage.optimiser.tell(fitness)
        valid = fitness[fitness > -math.inf]
        yield Generation(number, evaluations, best, float(valid.sum()) / max(len(valid), 1), invalid)
