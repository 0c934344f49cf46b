"""Test and watch any policy. For one from Stable-Baselines3, see ppo_on_the_race.py."""

import numpy as np

import pyulerl
from pyulerl import race


def away_from_the_grass(frame: np.ndarray) -> tuple[float, float]:
    grass = frame[34:] > 76
    return 3 * (grass[:, :32].mean() - grass[:, 32:].mean()), 0.25


if __name__ == "__main__":
    run = race.train(seed=1, generations=20)
    pyulerl.view(run, away_from_the_grass, record="both.gif", speed=8)
    trials = race.trials(away_from_the_grass, "test-2", seconds=60, trials=3)
    print(f"both.gif races it against {run.path}; its shortest trial is {min(t['distance_m'] for t in trials):.0f}")
