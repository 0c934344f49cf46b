"""The method on a Gymnasium environment, which is named by its id or given as a function that makes it."""

from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from pyulerl import tasks
from pyulerl.compression import COMPRESSOR
from pyulerl.config import Table
from pyulerl.errors import InputError
from pyulerl.evolution import Champions, Stage
from pyulerl.evolution.optimiser import Arrays
from pyulerl.gym.config import RECIPES, GymConfig
from pyulerl.gym.episodes import Player
from pyulerl.gym.run import CONTROLLER, GymRun, weights_of
from pyulerl.gym.stages import Stages
from pyulerl.gym.workers import Factory, Workers, name_of
from pyulerl.hardware import Compute
from pyulerl.reports import page
from pyulerl.runs.sets import RunSet
from pyulerl.runs.task import PathLike, Task


class GymTask(Task[GymConfig, GymRun]):
    NAME = "gym"
    RECIPES = RECIPES
    config_type = GymConfig
    run_type = GymRun

    def __init__(self, factory: Factory | None = None) -> None:
        self._factory = factory

    def self_contained(self, table: Table, beside: Path) -> Table:
        return table

    def configure(self, file: PathLike | None = None, **settings: Any) -> GymConfig:
        config = super().configure(file, **settings)
        if not config.env.strip():
            raise InputError("name an environment, such as CarRacing-v3")
        try:
            msgspec.toml.encode(config.options)
        except TypeError as error:
            raise InputError(f"options are stored as TOML, so other values belong in a factory: {error}") from None
        config = msgspec.structs.replace(
            config, env=config.env.strip(), options=msgspec.toml.decode(msgspec.toml.encode(config.options))
        )
        with Workers(config, self._factory, 1) as workers:
            return msgspec.structs.replace(config, spaces=workers.spaces())

    def check_ready(self, config: GymConfig, compute: Compute) -> None:
        if compute.on_gpu:
            raise InputError("environments run on the CPU, and take nearly all the time; leave out the device cuda")

    def stages(
        self, config: GymConfig, champions: Mapping[str, Champions], compute: Compute
    ) -> Generator[Stage, None, None]:
        with Workers(config, self._factory, compute.threads) as workers:
            stages = Stages(config, workers, compute)
            yield stages.compressor()
            yield stages.controller(champions[COMPRESSOR].genomes[-1])

    def last_stage(self, config: GymConfig) -> str:
        return CONTROLLER

    def conclude(
        self, config: GymConfig, champions: Mapping[str, Champions], compute: Compute
    ) -> tuple[dict[str, Any], Arrays]:
        weights = weights_of(config, champions[COMPRESSOR].genomes[-1], champions[CONTROLLER].genomes[-1])
        with Workers(config, self._factory, 1) as workers:
            return {"fitness": champions[CONTROLLER].best}, workers.map(Player.record, [(weights, 0)])[0]

    def describe(self, summary: Mapping[str, Any]) -> str:
        return "mean reward {fitness:.5g} in training's episodes".format(**summary)

    def tabulate(self, summaries: Sequence[Mapping[str, Any]]) -> page.Table:
        return page.spread_table(summaries, ["fitness"])


TASK = GymTask()


def train(env: str | Factory, recipe: str | None = None, **settings: Any) -> Any:
    """Evolves an agent for an environment with image observations and Box or Discrete actions, and returns its run.

    Args:
        env: a Gymnasium id; or a function that returns a new environment, which is called in each worker process.
        **settings: as for `race.train`. `options` are the arguments of `gymnasium.make`, or of the function.
    """
    if isinstance(env, str):
        return TASK.train(recipe, env=env, from_factory=False, **settings)
    if not callable(env):
        raise InputError(f"env must be an id, or a function that makes the environment, not {type(env).__name__}")
    if settings.get("runs") is not None:
        raise InputError(
            "a set of runs needs an id, such as my_module:MyEnv-v0; with a function, train each seed in turn"
        )
    return GymTask(env).train(recipe, env=name_of(env), from_factory=True, **settings)


def resume(
    path: PathLike | None,
    env: Factory,
    *,
    generations: int | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> GymRun | RunSet[GymRun]:
    """Like `pyulerl.resume`, for a run that was trained with the function `env`."""
    return GymTask(env).finish(tasks.load(path, task="gym"), generations, Compute.of(threads), progress)
