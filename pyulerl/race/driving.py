"""The stages that are scored by driving."""

import contextlib
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pyulerl.checks import Floats
from pyulerl.evolution import CMAES, Optimiser, Stage
from pyulerl.evolution.loop import Nominee
from pyulerl.hardware import Compute
from pyulerl.race.config import Driving, RaceConfig, WarmUp
from pyulerl.race.courses import open_course
from pyulerl.race.exam import Exam, home_tracks
from pyulerl.race.interleaving import Interleaved
from pyulerl.race.lineage import Inheritance
from pyulerl.race.search import compressor_ranges, optimiser_of

# Streams 0 and 1 are the compressor's. Within a stage's stream, 1 is the exam's and 2 is interleaving's.
_FIRST_STREAM, _SEARCH = 2, 0
_JUDGE_EVERY = 5


def _optimiser(config: RaceConfig, stage: Driving, start: Inheritance, stream: int, compute: Compute) -> Optimiser:
    size = config.driver.controller_size
    centre: NDArray[np.floating] = np.zeros(size) if start.controller is None else start.controller
    ranges = np.full(size, stage.initial_range)
    if stage.joint:
        centre = np.concatenate([centre, start.compressor])
        ranges = np.concatenate([ranges, stage.compressor_step * compressor_ranges(config.compressor)])
    optimiser = optimiser_of(stage, centre, ranges, config.stream(stream, _SEARCH))
    return (
        Interleaved(optimiser, start.compressor, config, stage, stream, compute)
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

        def judge(genomes: Floats, fitness: NDArray[np.float64], generation: int) -> Nominee | None:
            """With random starts the best score is mostly luck, so one nominee sits a longer, fixed exam."""
            if generation % _JUDGE_EVERY != 0 and generation != 1:
                return None
            genome = optimiser.mean if isinstance(optimiser, CMAES) else genomes[fitness.argmax()]
            return Nominee(genome, float(exam.final(start.drivers(genome))[0]), evaluations=1)

        yield Stage(optimiser, evaluate, generations, name, judge=judge if settings.noisy else None)
