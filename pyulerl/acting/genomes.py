"""The named parts of an agent's genome, and the stored runs that have them.

A stage's genome is a controller, followed by a compressor if the stage changes that too. Otherwise its compressor is
the one that the stages before it left. For an agent without one, the controller is all its genes.
"""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import numpy as np

from pyulerl.acting.compression import COMPRESSOR
from pyulerl.acting.config import ActingConfig
from pyulerl.base.checks import Floats
from pyulerl.evolution import Champions
from pyulerl.runs.run import Run

ActingConfigType = TypeVar("ActingConfigType", bound=ActingConfig)


class GenomeParts(NamedTuple):
    """Either may be empty."""

    controller: Floats
    compressor: Floats

    @property
    def whole(self) -> Floats:
        return np.concatenate(self)

    def after(self, genome: Floats, moves_compressor: bool) -> "GenomeParts":
        if not moves_compressor:
            return GenomeParts(genome, self.compressor)
        return GenomeParts(*np.split(genome, [len(genome) - len(self.compressor)]))


def parts_before(config: ActingConfig, champions: Mapping[str, Champions], stage: str | None = None) -> GenomeParts:
    """What a stage starts from; or without one, the final champion."""
    compressor = champions[COMPRESSOR].genomes[-1] if COMPRESSOR in champions else config.start_from.compressor
    parts = GenomeParts(np.array(config.start_from.controller, np.float32), np.array(compressor, np.float32))
    for name, settings in config.stages.items():
        if name == stage:
            break
        parts = parts.after(champions[name].genomes[-1], settings.moves_compressor)
    return parts


class ActingRun(Run[ActingConfigType]):
    def history(self) -> list[tuple[str, int]]:
        """Every champion so far that can act."""
        return [(stage, index) for stage, index in super().history() if stage != COMPRESSOR]

    def parts(self, index: int = -1) -> GenomeParts:
        """Of one of the champions in `history`; by default the latest."""
        whole = self.genome(index)
        return parts_before(self.config, self.champions, self.history()[index][0]).after(whole, True)

    @property
    def champion(self) -> Floats:
        """The champion's controller."""
        return self.parts().controller

    @property
    def compressor(self) -> Floats:
        """The champion's."""
        return self.parts().compressor

    def _genome_at(self, stage: str, index: int) -> Floats:
        before = parts_before(self.config, self.champions, stage)
        return before.after(self.champions[stage].genomes[index], self.config.stages[stage].moves_compressor).whole
