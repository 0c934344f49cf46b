"""Our evaluator in your loop. Here the loop is EvoTorch's (pip install evotorch)."""

import torch
from evotorch import Problem
from evotorch.algorithms import SNES

from pyulerl import race

run = race.train(seed=1, generations=1)  # only for its compressor


def fitness(genomes: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(race.evaluate(run.compressor, genomes.numpy()))


size = len(run.champion)
problem = Problem("max", fitness, solution_length=size, initial_bounds=(-0.1, 0.1), vectorized=True, seed=1)
search = SNES(problem, popsize=32, stdev_init=0.5)
for generation in range(1, 61):
    search.step()
    print(f"generation {generation}: best fitness {search.status['best_eval']:.0f}")
