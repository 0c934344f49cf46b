"""The race's method: evolve the compressor on a few frames, then the controller on driving."""

from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyulerl import _core
from pyulerl.checks import Floats
from pyulerl.config import Table
from pyulerl.evolution import Champions, CoSyNE, Stage
from pyulerl.evolution.optimiser import Arrays
from pyulerl.hardware import Compute
from pyulerl.mpcnn import MPCNN, spread
from pyulerl.race.compression import collect_frames
from pyulerl.race.config import RECIPES, RaceConfig, Search
from pyulerl.race.run import RaceRun
from pyulerl.race.track import Track
from pyulerl.race.trials import Course, Rules, paper_fitness, trajectory
from pyulerl.runs.task import Task

# Each use of randomness has its own stream.
_FRAMES, _COMPRESSOR, _CONTROLLER = range(3)


def _cosyne(search: Search, dimensions: int, initial_range: ArrayLike, seed: np.random.SeedSequence) -> CoSyNE:
    return CoSyNE(
        dimensions,
        population=search.population,
        initial_range=initial_range,
        mutation_rate=search.mutation_rate,
        mutation_scale=search.mutation_scale,
        mutate=search.mutate,
        seed=seed,
    )


def _compressor_stage(config: RaceConfig, tracks: Sequence[Track], compute: Compute) -> Stage:
    settings = config.compressor
    frames = collect_frames(tracks, settings, config.stream(_FRAMES))
    in_first_layer = np.arange(_core.COMPRESSOR_WEIGHTS) < _core.FIRST_LAYER_WEIGHTS
    ranges = np.where(in_first_layer, settings.first_layer_range, settings.initial_range)

    def evaluate(genomes: Floats, _: int) -> Floats:
        return spread(MPCNN(genomes, settings.activation)(frames, threads=compute.threads, device=compute.device))

    optimiser = _cosyne(settings, len(ranges), ranges, config.stream(_COMPRESSOR))
    return Stage(optimiser, evaluate, settings.generations, "compressor", acts=False)


def _controller_stage(config: RaceConfig, tracks: Sequence[Track], compressor: Floats, compute: Compute) -> Stage:
    course = Course.both_ways(
        tracks, Rules(config.trial.seconds, config.trial.stop_on_damage, config.trial.stall_seconds)
    )

    def evaluate(genomes: Floats, _: int) -> Floats:
        return paper_fitness(course.run(compressor, genomes, config.compressor.activation, compute)[0])

    search = config.controller
    optimiser = _cosyne(search, _core.CONTROLLER_WEIGHTS, search.initial_range, config.stream(_CONTROLLER))
    return Stage(optimiser, evaluate, config.generations, "controller")


class RaceTask(Task[RaceConfig, RaceRun]):
    NAME = "race"
    RECIPES = RECIPES
    config_type = RaceConfig
    run_type = RaceRun

    def self_contained(self, table: Table, beside: Path) -> Table:
        if "track" not in table:
            return table
        return table | {"track": [Track.load(track, beside=beside).portable for track in table["track"]]}

    def stages(
        self, config: RaceConfig, champions: Mapping[str, Champions], compute: Compute
    ) -> Generator[Stage, None, None]:
        tracks = [Track.load(track) for track in config.track]
        yield _compressor_stage(config, tracks, compute)
        yield _controller_stage(config, tracks, champions["compressor"].genomes[-1], compute)

    def last_stage(self, config: RaceConfig) -> str:
        return "controller"

    def conclude(
        self, config: RaceConfig, champions: Mapping[str, Champions], compute: Compute
    ) -> tuple[dict[str, Any], Arrays]:
        track = Track.load(config.track[0])
        compressor, controller = (champions[stage].genomes[-1] for stage in ("compressor", "controller"))
        outcomes, moments = Course.both_ways([track]).run(
            compressor, controller, config.compressor.activation, compute, record=True
        )
        worse = outcomes[0, outcomes[0]["fitness"].argmin()]
        results = {
            name: float(worse[name]) for name in ("fitness", "distance_m", "top_speed_kmh", "damage", "off_road")
        }
        return results, trajectory(track, moments[0, 0])

    def describe(self, summary: Mapping[str, Any]) -> str:
        return "fitness {fitness:.1f}, {distance_m:.1f} m in 25 s, top speed {top_speed_kmh:.0f} km/h".format(**summary)

    def describe_set(self, summaries: Sequence[Mapping[str, Any]]) -> str:
        lines = [f"{len(summaries):>4} runs     {'mean':>8}{'median':>8}{'sd':>8}{'worst':>8}{'best':>8}"]
        for key in ("fitness", "distance_m", "top_speed_kmh"):
            values = np.array([summary[key] for summary in summaries])
            figures = values.mean(), np.median(values), values.std(ddof=len(values) > 1), values.min(), values.max()
            lines.append(f"{key:14}" + "".join(f"{figure:8.1f}" for figure in figures))
        return "\n".join(lines)


TASK = RaceTask()
