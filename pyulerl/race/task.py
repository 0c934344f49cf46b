"""The race's method: evolve the compressor on a few frames, and then go on by driving."""

from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

import pyulerl
from pyulerl import tasks
from pyulerl.config import Table, merged
from pyulerl.errors import InputError
from pyulerl.evolution import Champions, Stage
from pyulerl.evolution.optimiser import Arrays
from pyulerl.hardware import Compute
from pyulerl.race import lineage
from pyulerl.race.compression import compressor_stage
from pyulerl.race.config import BEST_IN_TORCS, BEST_WARM_UP, RECIPES, RaceConfig
from pyulerl.race.courses import open_course
from pyulerl.race.driving import driving_stage
from pyulerl.race.run import RaceRun
from pyulerl.race.track import Track
from pyulerl.race.trials import both_ways, results_of, trajectory
from pyulerl.reports import page
from pyulerl.runs.task import Task


def _champion_of(path: Path) -> Table:
    run = tasks.load(path, task="race")
    if not isinstance(run, RaceRun):
        raise InputError(f"{path} is a set of runs; start from one of them")
    return {"start_from": np.append(run.champion, run.compressor).tolist(), "driver": msgspec.to_builtins(run.design)}


class RaceTask(Task[RaceConfig, RaceRun]):
    NAME = "race"
    RECIPES = RECIPES
    config_type = RaceConfig
    run_type = RaceRun

    def self_contained(self, table: Table, beside: Path) -> Table:
        if "track" in table:
            table = table | {"track": [Track.load(track, beside=beside).portable for track in table["track"]]}
        match table.get("start_from"):
            case [str() | Path() as folder]:
                found = _champion_of(beside / folder)
                table = merged(found, table) | {"start_from": found["start_from"]}
        return table

    def recipe(self, name: str, chosen: Table) -> Table:
        if (name, chosen.get("sim")) != ("best", "torcs"):
            return RECIPES[name]
        return merged(RECIPES[name], BEST_IN_TORCS, {"warm_up": [] if chosen.get("start_from") else [BEST_WARM_UP]})

    def missing_here(self, config: RaceConfig) -> str | None:
        return pyulerl.torcs.readiness() if config.sim == "torcs" else None

    def stages(
        self, config: RaceConfig, champions: Mapping[str, Champions], compute: Compute
    ) -> Generator[Stage, None, None]:
        if not config.start_from:
            yield compressor_stage(config, compute)
        for name in config.driving_stages:
            with driving_stage(config, name, lineage.inheritance(config, champions, name), compute) as stage:
                yield stage

    def last_stage(self, config: RaceConfig) -> str:
        return lineage.LAST

    def conclude(
        self, config: RaceConfig, champions: Mapping[str, Champions], compute: Compute
    ) -> tuple[dict[str, Any], Arrays]:
        track = Track.load(config.track[0])
        with open_course(config.sim, both_ways([track])) as course:
            outcomes, moments = course.run(lineage.champion(config, champions), compute, record=True)
        return results_of(outcomes[0, outcomes[0]["fitness"].argmin()]), trajectory(moments[0, 0], track)

    def describe(self, summary: Mapping[str, Any]) -> str:
        return "fitness {fitness:.1f}, {distance_m:.1f} m in 25 s, top speed {top_speed_kmh:.0f} km/h".format(**summary)

    def tabulate(self, summaries: Sequence[Mapping[str, Any]]) -> page.Table:
        return page.spread_table(summaries, ["fitness", "distance_m", "top_speed_kmh", "off_road"])


TASK = RaceTask()
