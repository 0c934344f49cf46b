"""Which driver a genome stands for.

A driving stage's genome is a controller, followed by a compressor if the stage changes that too. Otherwise its
compressor is the one that the stages before it left.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pyulerl import _core
from pyulerl.checks import Floats
from pyulerl.compression import COMPRESSOR
from pyulerl.evolution import Champions
from pyulerl.race.config import RaceConfig
from pyulerl.race.driver import Design, Drivers

LAST = "controller"


class Inheritance(NamedTuple):
    """What a stage starts from. The first driving stage has no controller."""

    compressor: Floats
    controller: Floats | None
    design: Design

    def drivers(self, genomes: Floats) -> Drivers:
        size = self.design.controller_size
        if genomes.shape[-1] == size:
            return Drivers(self.compressor, genomes, self.design)
        return Drivers(
            np.ascontiguousarray(genomes[..., size:]), np.ascontiguousarray(genomes[..., :size]), self.design
        )

    def after(self, genome: Floats) -> "Inheritance":
        champion = self.drivers(genome)
        return Inheritance(champion.compressors, champion.controllers, self.design)


def genome_size(config: RaceConfig, stage: str) -> int:
    if stage == COMPRESSOR:
        return _core.COMPRESSOR_WEIGHTS
    return config.driver.controller_size + config.driving_stages[stage].moves_compressor * _core.COMPRESSOR_WEIGHTS


def inheritance(config: RaceConfig, champions: Mapping[str, Champions], stage: str) -> Inheritance:
    first = np.array(config.start_from, np.float32) if config.start_from else champions[COMPRESSOR].genomes[-1]
    found = Inheritance(first, None, config.driver)
    if config.start_from:
        found = found.after(first)
    for name in config.driving_stages:
        if name == stage:
            break
        found = found.after(champions[name].genomes[-1])
    return found


def champion(config: RaceConfig, champions: Mapping[str, Champions], stage: str = LAST, index: int = -1) -> Drivers:
    return inheritance(config, champions, stage).drivers(champions[stage].genomes[index].copy())
