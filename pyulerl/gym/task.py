"""The method on a Gymnasium environment, which is named by its id or given as a function that makes it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from pyulerl.acting.config import LAST
from pyulerl.acting.genomes import parts_before
from pyulerl.acting.stages import ActingTask, for_agent
from pyulerl.base.checks import Arrays, PathLike
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.base.settings import Values
from pyulerl.base.tables import number
from pyulerl.evolution import Champions
from pyulerl.gym import options
from pyulerl.gym.config import BEST_ON_NUMBERS, RECIPES, GymConfig
from pyulerl.gym.copies import agent_of, copies
from pyulerl.gym.objective import GymObjective
from pyulerl.gym.run import Factory, GymRun
from pyulerl.runs import launching
from pyulerl.runs.finding import newest
from pyulerl.runs.tasks import Results


class GymTask(ActingTask[GymConfig, GymRun]):
    name, agent_settings = "gym", ("networks", "plane")
    keeps_statistics = True
    recipes, config_type, run_type = RECIPES, GymConfig, GymRun

    def self_contained(self, table: Values, beside: Path) -> Values:
        if isinstance(table.get("options"), dict):
            table = table | {"options": options.stored(table["options"])}
        if "env" in table:
            table = {"from_factory": table["env"].is_given} | table
        return super().self_contained(table, beside)

    def recipe(self, name: str, chosen: Values) -> Values:
        if (name, chosen.get("agent")) == ("best", "vector-rnn"):
            return BEST_ON_NUMBERS
        return for_agent(RECIPES[name], chosen, {})

    def upgraded(self, table: Values) -> Values:
        """Format 1 told the axes of a picture from their lengths."""
        spaces = table.get("spaces", {})
        if not isinstance(spaces, dict) or "axes" in spaces or not (frame := spaces.get("frame")):
            return table
        return table | {
            "spaces": spaces | {"axes": "yx" if len(frame) == 2 else "yxc" if frame[2] in (1, 3, 4) else "cyx"}
        }

    def completed(self, config: GymConfig) -> GymConfig:
        if not config.env:
            raise InputError("name an environment, such as CarRacing-v3")
        config = msgspec.structs.replace(config, registered_by_caller=False)
        with copies(config, 1, is_new=True) as workers:
            ((spaces, is_callers),) = workers.map("describe", [(config.has_compressor,)])
            config = msgspec.structs.replace(config, spaces=spaces, registered_by_caller=is_callers)
            self.check_with(config, agent_of(config, workers))
        return config

    def check_ready(self, config: GymConfig, compute: Compute) -> None:
        if compute.on_gpu:
            raise InputError("environments run on the CPU, and take nearly all the time; leave out the device cuda")

    def objective(self, config: GymConfig, compute: Compute) -> GymObjective:
        return GymObjective(config, compute)

    def conclude(
        self, config: GymConfig, champions: Mapping[str, Champions], compute: Compute
    ) -> tuple[Results, Arrays]:
        with copies(config, 1) as workers:
            return {"fitness": champions[LAST].best}, workers.map(
                "record", [(parts_before(config, champions).whole, 0)]
            )[0]

    def evaluate(self, run: GymRun, compute: Compute) -> list[Results]:
        self.check_ready(run.config, compute)
        return run.episodes(threads=compute.threads)

    def describe(self, summary: Mapping[str, Any]) -> str:
        return f"fitness {number(summary['fitness'])} in the episodes that picked it"

    def add_figures(self, page: Any, runs: Sequence[GymRun]) -> None:
        from pyulerl.gym import figures

        figures.add_to(page, runs)

    def viewer(self, run: GymRun) -> str:
        return "pyulerl.viewer.gym_view:GymView" if run.config.spaces.axes else super().viewer(run)


TASK = GymTask()


def train(env: str | Factory, recipe: str | None = None, **settings: Any) -> Any:
    """Evolves an agent for an environment, and returns its run.

    Args:
        env: a Gymnasium id; or a function that returns a new environment, which is called in each worker process.
        **settings: as for `pyulerl.train`. `options` are the arguments of `gymnasium.make`, or of the function.
    """
    if not (isinstance(env, str) or callable(env)):
        raise InputError(f"env must be an id, or a function that makes the environment, not {type(env).__name__}")
    return launching.train(settings.pop("task", "gym"), recipe, env=env, **settings)


def resume(path: PathLike | None, env: Factory, **settings: Any) -> Any:
    """Like `pyulerl.resume`, for a run that was trained with the function `env`."""
    return launching.resume(newest("gym") if path is None else path, env=env, **settings)
