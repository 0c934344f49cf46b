"""The stages that are scored by driving."""

import contextlib
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pyulerl.checks import Floats
from pyulerl.compression import Interleaved
from pyulerl.evolution import Optimiser, Stage, Validation
from pyulerl.hardware import Compute
from pyulerl.race.compression import compressor_search, driven_frames
from pyulerl.race.config import Driving, RaceConfig, WarmUp
from pyulerl.race.courses import open_course
from pyulerl.race.driver import Drivers
from pyulerl.race.exam import Exam, home_tracks
from pyulerl.race.lineage import Inheritance

# Streams 0 and 1 are the compressor's. Within a stage's stream, 1 is the exam's.
_FIRST_STREAM, _SEARCH, _INTERLEAVING = 2, 0, 2
_COLLECTORS, _VALIDATION_EVERY = 8, 5


def _optimiser(config: RaceConfig, stage: Driving, start: Inheritance, stream: int, compute: Compute) -> Optimiser:
    size, compressors = config.driver.controller_size, compressor_search(config, compute)
    centre: NDArray[np.floating] = np.zeros(size) if start.controller is None else start.controller
    ranges = np.full(size, stage.initial_range)
    if stage.joint:
        centre = np.concatenate([centre, start.compressor])
        ranges = np.concatenate([ranges, stage.compressor_step * compressors.ranges])
    optimiser = stage.begin(centre, ranges, config.stream(stream, _SEARCH))

    def improve(compressor: Floats, ranked: Floats, generation: int) -> Floats:
        for_frames, for_search = config.stream(stream, _INTERLEAVING, generation).spawn(2)
        collectors = Drivers(compressor, ranked[-_COLLECTORS:], config.driver)
        frames = driven_frames(config, collectors, np.random.default_rng(for_frames), compute)
        return compressors.improved(compressor, frames, stage.compressor_step, for_search)

    return (
        Interleaved(optimiser, start.compressor, stage.interleave_every, improve)
        if stage.interleave_every
        else optimiser
    )


@contextlib.contextmanager
def driving_stage(config: RaceConfig, name: str, start: Inheritance, compute: Compute) -> Iterator[Stage]:
    settings = config.driving_stages[name]
    stream = _FIRST_STREAM + list(config.driving_stages).index(name)
    sim, generations = (
        ("builtin", settings.generations) if isinstance(settings, WarmUp) else (config.sim, config.generations)
    )
    optimiser = _optimiser(config, settings, start, stream, compute)
    with open_course(sim, home_tracks(config, sim), rules=config.trial.rules()) as home:
        exam = Exam(config, settings, home, stream, compute)

        def evaluate(genomes: Floats, generation: int) -> Floats:
            return exam.fitness(start.drivers(genomes), generation)

        validation = Validation(_VALIDATION_EVERY, lambda nominee: exam.final(start.drivers(nominee)))
        yield Stage(optimiser, evaluate, generations, name, validation=validation if settings.noisy else None)
