"""The one evolution loop."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pyulerl.checks import Floats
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


class Judge(NamedTuple):
    """Under a noisy fitness the best score is mostly luck, so a nominee takes a longer, fixed test to be champion.

    That happens in the first generation and then in `every` one. The nominee is the optimiser's `mean` if it has
    one, and else the generation's best. `score` takes it as (1, D).
    """

    every: int
    score: Callable[[Floats], ArrayLike]


@dataclass
class Stage:
    """One optimiser at work on one objective.

    Attributes:
        evaluate: (N, D) genomes and the generation's number, from 1 -> (N,) fitness.
        goal: a champion this fit ends the stage early.
        acts: whether genomes are scored by acting, and so count as evaluations.
        judge: without one, the champion is the genome with the best fitness ever seen.
    """

    optimiser: Optimiser
    evaluate: Callable[[Floats, int], ArrayLike]
    generations: int
    name: str = "search"
    goal: float = math.inf
    acts: bool = True
    judge: Judge | None = None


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
        if stage.judge is None:
            champions.offer(number, best, genomes[winner])
        elif number == 1 or number % stage.judge.every == 0:
            mean = getattr(stage.optimiser, "mean", None)
            nominee = genomes[winner] if mean is None else mean
            champions.offer(number, float(np.asarray(stage.judge.score(nominee[None])).item()), nominee)
            evaluations += 1
        stage.optimiser.tell(fitness)
        valid = fitness[fitness > -math.inf]
        yield Generation(number, evaluations, best, float(valid.sum()) / max(len(valid), 1), invalid)
