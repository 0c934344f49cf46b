"""Your optimiser in our loop: any object with `ask` and `tell`. Here it is pycma (pip install cma)."""

import cma
import numpy as np

from pyulerl import race
from pyulerl.evolution import Champions, Stage, evolve


class Pycma:
    def __init__(self, size: int) -> None:
        self.strategy = cma.CMAEvolutionStrategy(np.zeros(size), 0.5, {"popsize": 32, "seed": 1, "verbose": -9})

    def ask(self) -> list[np.ndarray]:
        self.asked = self.strategy.ask()
        return self.asked

    def tell(self, fitness: np.ndarray) -> None:
        self.strategy.tell(self.asked, (-fitness).tolist())  # pycma minimises


run = race.train(seed=1, generations=1)  # only for its compressor
champions, optimiser = Champions(), Pycma(len(run.champion))
stage = Stage(optimiser, lambda genomes, _: race.evaluate(run.compressor, genomes), generations=40)
for generation in evolve(stage, champions):
    print(f"generation {generation.number}: best fitness {champions.best:.0f}")
