"""Our optimiser on your function of a NumPy batch. Here CoSyNE evolves a linear policy for Gymnasium's CartPole."""

import gymnasium
import numpy as np

from pyulerl.evolution import CoSyNE


def steps_survived(genomes: np.ndarray, seed: int) -> np.ndarray:
    envs = gymnasium.make_vec("CartPole-v1", len(genomes))
    states, alive, steps = envs.reset(seed=seed)[0], np.ones(len(genomes), bool), np.zeros(len(genomes))
    while alive.any():
        states, _, fallen, time_up, _ = envs.step(((states * genomes).sum(axis=1) > 0).astype(int))
        steps += alive
        alive &= ~(fallen | time_up)
    return steps


optimiser = CoSyNE(4, population=20, seed=1)
for generation in range(10):
    genomes = optimiser.ask()
    fitness = steps_survived(genomes.repeat(10, axis=0), seed=generation).reshape(-1, 10).mean(axis=1)
    optimiser.tell(fitness)

tested = steps_survived(np.tile(genomes[fitness.argmax()], (100, 1)), seed=1000).mean()
print(f"475 steps count as solved; in 100 new episodes the best policy averages {tested:.0f}")
