"""Only a function of a batch of vectors. This one spreads 12 points in a unit square as far apart as it can."""

import numpy as np

import pyulerl


def least_distance(genomes: np.ndarray) -> np.ndarray:
    x, y = np.sin(genomes.reshape(-1, 2, 12)).transpose(1, 0, 2) / 2
    first, second = np.triu_indices(12, 1)
    return np.hypot(x[:, first] - x[:, second], y[:, first] - y[:, second]).min(axis=1)


if __name__ == "__main__":
    run = pyulerl.maximise(least_distance, 24, population=64, generations=600, seed=1)
    print(f"{run.path}: in thousandths, the best possible is 389, and this is {1000 * run.summary['fitness']:.0f}")
