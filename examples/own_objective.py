"""Your objectives: one for the driver, of what its trials measured, and one for the compressor, of its features.

From this folder: pyulerl race train --set controller.fitness=own_objective:in_the_middle
"""

import numpy as np

from pyulerl import race


def in_the_middle(measures: dict[str, np.ndarray]) -> np.ndarray:
    return measures["distance_m"] / (1 + measures["mean_offset_m"] / 2) - 500 * measures["off_road"]


def varied(features: np.ndarray) -> np.ndarray:
    """(networks, frames, features) -> how much their directions, which the controller gets, vary over frames."""
    directions = features / (np.linalg.norm(features, axis=2, keepdims=True) + 1e-9)
    return directions.std(axis=1).sum(axis=1)


if __name__ == "__main__":
    run = race.train(seed=1, generations=80, compressor={"fitness": varied}, controller={"fitness": in_the_middle})
    found = race.evaluate(run.compressor, run.champion, measures=True)
    print(f"{run.path}: at a mean {found['mean_offset_m']:.2f} m from the axis, it covers {found['distance_m']:.0f}")
