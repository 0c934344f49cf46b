"""The river's method: one population of animats, until one of them gets the top score."""

from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pyulerl import tasks
from pyulerl.config import Table
from pyulerl.errors import InputError
from pyulerl.evolution import Champions, Stage
from pyulerl.evolution.optimiser import Arrays
from pyulerl.hardware import Compute
from pyulerl.reports import page
from pyulerl.river.config import RECIPES, RiverConfig
from pyulerl.river.game import completion, robustness_seeds
from pyulerl.river.refinement import Refinement
from pyulerl.river.run import STAGE, RiverRun, game_of
from pyulerl.river.search import search_stage
from pyulerl.river.statistics import TABLE_ROW
from pyulerl.runs.task import PathLike, Task


def _network_of(path: PathLike) -> list[float]:
    run = tasks.load(path, task="river")
    if not isinstance(run, RiverRun) or run.config.strategy != "s-sm":
        raise InputError(f"the network must come from a single s-sm run, and {path} is not one")
    weights: list[float] = run.champion.tolist()
    return weights


class RiverTask(Task[RiverConfig, RiverRun]):
    NAME = "river"
    RECIPES = RECIPES
    config_type = RiverConfig
    run_type = RiverRun

    def self_contained(self, table: Table, beside: Path) -> Table:
        match table.get("network"):
            case [str() | Path() as folder]:
                return table | {"network": _network_of(beside / folder)}
        return table

    def stages(
        self, config: RiverConfig, champions: Mapping[str, Champions], compute: Compute
    ) -> Generator[Stage, None, None]:
        yield search_stage(config, compute)
        if champions[STAGE].best >= game_of(config).top_score:
            yield from Refinement(config, compute).stages(champions)

    def last_stage(self, config: RiverConfig) -> str:
        return STAGE

    def conclude(
        self, config: RiverConfig, champions: Mapping[str, Champions], compute: Compute
    ) -> tuple[dict[str, Any], Arrays]:
        game, genome, seeds = game_of(config), list(champions.values())[-1].genomes[-1], robustness_seeds()
        search = champions[STAGE]
        solved = search.best >= game.top_score
        results: dict[str, Any] = {
            "generations": search.generations[-1] if solved else config.generations,
            "solved": solved,
        }
        results |= {"fitness": search.best, **completion(game.ages(genome, seeds, compute))}
        worlds = list(game.play(game.world(int(seeds[0])), genome).worlds())
        x, y, carrying = np.array([(*world.position, world.carrying) for world in worlds]).T
        return results, {"x": x, "y": y, "carrying": carrying, "grid": worlds[0].grid}

    def describe(self, summary: Mapping[str, Any]) -> str:
        outcome = "solved" if summary["solved"] else f"not solved (best score {summary['fitness']:.0f})"
        return f"{outcome}, {describe_completion(summary)}"

    def tabulate(self, summaries: Sequence[Mapping[str, Any]]) -> page.Table:
        rows = [[name, page.number(statistic(summaries))] for name, statistic in TABLE_ROW.items()]
        return page.Table(
            f"Over {len(summaries)} runs; all but the first row count those that succeeded", ["figure", "value"], rows
        )


def describe_completion(result: Mapping[str, Any]) -> str:
    age = "" if result["mean_age"] is None else f" at mean age {result['mean_age']:.2f}"
    return f"completes {result['completion']:.2%} of {result['worlds']:,} test worlds{age}"


TASK = RiverTask()
