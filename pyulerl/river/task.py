"""The river's method: one population of animats, until one of them gets the top score."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pyulerl import _core
from pyulerl.base.checks import Arrays
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.base.settings import Values
from pyulerl.base.tables import Table, number
from pyulerl.evolution import Champions, Stage
from pyulerl.river.config import RECIPES, RiverConfig
from pyulerl.river.game import completion, robustness_seeds
from pyulerl.river.refinement import Refinement
from pyulerl.river.run import STAGE, RiverRun, game_of
from pyulerl.river.search import search_stage
from pyulerl.river.statistics import TABLE_ROW
from pyulerl.runs import launching
from pyulerl.runs.finding import load_one
from pyulerl.runs.tasks import Results, Task


class RiverTask(Task[RiverConfig, RiverRun]):
    recipes, config_type, run_type, main_stage = RECIPES, RiverConfig, RiverRun, STAGE

    def self_contained(self, table: Values, beside: Path) -> Values:
        match table.get("network"):
            case [str() | os.PathLike() as source]:
                run = load_one(source, "river", "network", beside)
                if run.config.strategy != "s-sm":
                    raise InputError(f"the network must come from a single s-sm run, and {run.path} is not one")
                return table | {"network": run.champion.tolist()}
        return table

    def completed(self, config: RiverConfig) -> RiverConfig:
        for search in config.search, config.refine.table_search, config.refine.filter_search:
            search.check(np.ones(_core.NETWORK_WEIGHTS + _core.FILTER_WEIGHTS))
        return config

    def stages(self, config: RiverConfig, champions: Mapping[str, Champions], compute: Compute) -> Iterator[Stage]:
        yield search_stage(config, compute)
        if champions[STAGE].best >= game_of(config).top_score:
            yield from Refinement(config, compute).stages(champions)

    def conclude(
        self, config: RiverConfig, champions: Mapping[str, Champions], compute: Compute
    ) -> tuple[Results, Arrays]:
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

    def tabulate(self, summaries: Sequence[Mapping[str, Any]]) -> Table:
        rows = [[name, statistic(summaries)] for name, statistic in TABLE_ROW.items()]
        return Table(
            f"Over {len(summaries)} runs; all but the first row count those that succeeded", ["figure", "value"], rows
        )

    def evaluate(self, run: RiverRun, compute: Compute) -> list[Results]:
        return [run.robustness(threads=compute.threads, device=compute.device)]

    def add_figures(self, page: Any, runs: Sequence[RiverRun]) -> None:
        from pyulerl.river import figures

        figures.add_to(page, runs)

    def viewer(self, run: RiverRun) -> str:
        return "pyulerl.viewer.river_view:RiverView"


def describe_completion(result: Mapping[str, Any]) -> str:
    age = "" if result["mean_age"] is None else f" at mean age {result['mean_age']:.2f}"
    return f"completes {number(100 * result['completion'])}% of {result['worlds']:,} test worlds{age}"


TASK = RiverTask()


def train(recipe: str | None = None, **settings: Any) -> Any:
    """Evolves an animat and returns its run. The arguments are those of `pyulerl.train`."""
    return launching.train(settings.pop("task", "river"), recipe, **settings)
