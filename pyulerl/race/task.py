"""The race's method: evolve the compressor on a few frames, and then go on by driving."""

import contextlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pyulerl.acting.genomes import parts_before
from pyulerl.acting.stages import ActingTask, for_agent
from pyulerl.base.checks import Arrays
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.base.settings import Values, merged
from pyulerl.base.tables import Table, spread_table
from pyulerl.cuda import race as on_gpu
from pyulerl.evolution import Champions
from pyulerl.race.config import BEST_IN_TORCS, BEST_WARM_UP, RECIPES, RaceConfig
from pyulerl.race.driver import agent_for
from pyulerl.race.evaluation import open_simulator
from pyulerl.race.objective import RaceObjective
from pyulerl.race.run import RaceRun
from pyulerl.runs import launching
from pyulerl.runs.tasks import Results
from pyulerl.simulators.trials import Rules, Starts, both_ways, results_of, trajectory
from pyulerl.tracks.track import Track

# In format 1 there was one size of compressor, and it came last in a flat `start_from`.
_FORMAT_1_COMPRESSOR = 993


class RaceTask(ActingTask[RaceConfig, RaceRun]):
    name, agent_settings = "race", ("driver",)
    recipes, config_type, run_type = RECIPES, RaceConfig, RaceRun

    def self_contained(self, table: Values, beside: Path) -> Values:
        if "track" in table:
            table = table | {"track": [Track.load(track, beside=beside).portable for track in table["track"]]}
        return super().self_contained(table, beside)

    def recipe(self, name: str, chosen: Values) -> Values:
        if (name, chosen.get("sim")) != ("best", "torcs"):
            return for_agent(RECIPES[name], chosen, {})
        recipe = merged(
            RECIPES[name],
            BEST_IN_TORCS,
            {"warm_up": [] if chosen.get("start_from", {}).get("controller") else [BEST_WARM_UP]},
        )
        smaller = BEST_IN_TORCS["controller"]["initial_range"] / BEST_WARM_UP["initial_range"]
        return for_agent(recipe, chosen, {"initial_range": round(smaller, 6)})

    def upgraded(self, table: Values) -> Values:
        if not (isinstance(flat := table.get("start_from"), list) and "trial" in table):
            return table
        return table | {
            "start_from": {"controller": flat[:-_FORMAT_1_COMPRESSOR], "compressor": flat[-_FORMAT_1_COMPRESSOR:]}
        }

    def completed(self, config: RaceConfig) -> RaceConfig:
        self.check_with(config, agent_for(config.driver, config.agent))
        return config

    def check_ready(self, config: RaceConfig, compute: Compute) -> None:
        if compute.on_gpu and not config.has_compressor:
            raise InputError(f"the agent {config.agent} runs on the CPU; leave out the device cuda")
        if compute.on_gpu:
            on_gpu.module_for(config.driver.shape.sizes)
        if config.sim == "torcs" and compute.scheduler is None:
            from pyulerl import torcs

            if problem := torcs.readiness():
                raise InputError(problem)

    def objective(self, config: RaceConfig, compute: Compute) -> RaceObjective:
        return RaceObjective(config, compute)

    def conclude(
        self, config: RaceConfig, champions: Mapping[str, Champions], compute: Compute
    ) -> tuple[Results, Arrays]:
        tracks, genome = both_ways([Track.load(config.track[0])]), parts_before(config, champions).whole
        with contextlib.closing(open_simulator(config.sim, tracks, Rules())) as simulator:
            trials = simulator.record(agent_for(config.driver, config.agent), genome[None], Starts.on_each(2))
        worse = int(trials[1].outcome["fitness"] < trials[0].outcome["fitness"])
        results = results_of(trials[worse].outcome) | {"side": ("plain", "mirrored")[worse]}
        return results, trajectory(trials[worse], tracks[worse])

    def evaluate(self, run: RaceRun, compute: Compute) -> list[Results]:
        return run.trials(threads=compute.threads, device=compute.device)

    def describe(self, summary: Mapping[str, Any]) -> str:
        return "fitness {fitness:.1f}, {distance_m:.1f} m in 25 s, top speed {top_speed_kmh:.0f} km/h".format(**summary)

    def tabulate(self, summaries: Sequence[Mapping[str, Any]]) -> Table:
        return spread_table(summaries, ["fitness", "distance_m", "top_speed_kmh", "off_road"])

    def add_figures(self, page: Any, runs: Sequence[RaceRun]) -> None:
        from pyulerl.race import figures

        figures.add_to(page, runs)

    def viewer(self, run: RaceRun) -> str:
        return "pyulerl.viewer.race_view:RaceView"


TASK = RaceTask()


def train(recipe: str | None = None, **settings: Any) -> Any:
    """Evolves a driver and returns its run. The arguments are those of `pyulerl.train`."""
    return launching.train(settings.pop("task", "race"), recipe, **settings)
