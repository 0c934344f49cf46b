"""Your optimiser: anything with `ask` and `tell`. Here it is pycma (pip install cma).

From this folder: pyulerl river train --set search.optimiser=own_optimiser:Pycma
"""

import cma
import numpy as np

from pyulerl import race


class Pycma:
    def __init__(self, mean: np.ndarray, step: np.ndarray, population: int, seed: int) -> None:
        # By default pycma draws from NumPy's global stream, which other code may also use.
        rng = np.random.default_rng(seed)
        options = {"randn": lambda *shape: rng.standard_normal(shape), "seed": np.nan, "verbose": -9}
        self.strategy = cma.CMAEvolutionStrategy(mean, 1, options | {"popsize": population, "CMA_stds": step})

    def ask(self) -> list[np.ndarray]:
        self.asked = self.strategy.ask()
        return self.asked

    def tell(self, fitness: np.ndarray) -> None:
        self.strategy.tell(self.asked, (-fitness).tolist())  # pycma minimises


if __name__ == "__main__":
    run = race.train(seed=1, generations=60, controller={"optimiser": Pycma, "joint": False, "initial_range": 0.5})
    print(f"{run.path}: the fitness is {run.summary['fitness']:.0f}")
