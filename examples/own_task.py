"""Your task, as one module. This one shapes the slide on which a bead gets down soonest.

pyulerl train own_task.toml
"""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

import pyulerl
from pyulerl.evolution import Stage


def depths_of(config: Any, genomes: np.ndarray) -> np.ndarray:
    """A gene is the depth of one point between the two ends."""
    return np.pad(abs(genomes.astype(float)), ((0, 0), (1, 1)), constant_values=((0, 0), (0, config.drop_m)))


def seconds_on(config: Any, depths: np.ndarray) -> np.ndarray:
    speeds = np.sqrt(2 * 9.81 * depths)
    lengths = np.hypot(np.diff(depths), config.length_m / (config.points + 1))
    return (2 * lengths / (speeds[:, 1:] + speeds[:, :-1] + 1e-9)).sum(axis=1)


class Slide(pyulerl.Task):
    settings: ClassVar = {
        "length_m": 2.0,
        "drop_m": 1.0,
        "points": 12,
        "search": {"optimiser": "cma-es", "population": 16},
    }

    def stages(self, config: Any, champions: dict, compute: Any) -> Iterator[Stage]:
        optimiser = config.search.begin(np.full(config.points, config.drop_m), 0.3, config.stream(0))
        yield Stage(optimiser, lambda genomes, _: -seconds_on(config, depths_of(config, genomes)), config.generations)

    def conclude(self, config: Any, champions: dict, compute: Any) -> tuple[dict, dict]:
        depths = depths_of(config, champions["search"].genomes[-1][None])
        path = {"x": np.linspace(0, config.length_m, config.points + 2), "y": -depths[0]}
        return {"slide_ms": 1000 * seconds_on(config, depths)[0]}, path
