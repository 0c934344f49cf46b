"""A plain function of a batch of genomes, as a task."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from pyulerl.acting.compression import scored_by
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.base.parts import ObjectiveName
from pyulerl.base.settings import Config, Generations, Idle, Values, Weights, merged
from pyulerl.evolution import Champions, Search, Stage
from pyulerl.evolution.optimisers.cma_es import MAX_FULL_DIMENSIONS
from pyulerl.runs import launching
from pyulerl.runs.run import Run
from pyulerl.runs.tasks import Results, Task


class FunctionConfig(Config, frozen=True, kw_only=True):
    """`mean` and `step` are where the search begins, and its first scale: one number, or one for each dimension."""

    generations: Generations = 100
    function: ObjectiveName = ObjectiveName("")
    dimensions: Annotated[int, Meta(ge=0, le=10_000_000)] = 0
    mean: Weights = (0.0,)
    step: Weights = (0.5,)
    search: Search = Search()

    @property
    def label(self) -> str:
        return self.function.rpartition(":")[2]

    def idle(self) -> Idle:
        return self.search.idle("search")


class FunctionTask(Task[FunctionConfig, Run[FunctionConfig]]):
    config_type = FunctionConfig

    def recipe(self, name: str, chosen: Values) -> Values:
        genes = max(given, 1) if isinstance(given := chosen.get("dimensions"), int) else 1
        optimiser = "cma-es" if genes <= MAX_FULL_DIMENSIONS else "diagonal-cma-es"
        return {"search": {"optimiser": optimiser, "population": max(16, 4 + int(3 * math.log(genes)))}}

    def completed(self, config: FunctionConfig) -> FunctionConfig:
        if not (config.function and config.dimensions and callable(config.function.load())):
            raise InputError("this task needs a function, and the number of its dimensions")
        for name, values in ("mean", config.mean), ("step", config.step):
            if len(values) not in (1, config.dimensions):
                raise InputError(f"{name} is one number, or {config.dimensions:,}, not {len(values):,}")
        config.search.check(np.ones(config.dimensions))
        return config

    def check_ready(self, config: FunctionConfig, compute: Compute) -> None:
        if compute.on_gpu:
            raise InputError("a function computes where it likes; leave out the device cuda")

    def stages(self, config: FunctionConfig, champions: Mapping[str, Champions], compute: Compute) -> Iterator[Stage]:
        optimiser = config.search.begin(np.broadcast_to(config.mean, config.dimensions), config.step, config.stream(0))
        yield Stage(optimiser, lambda genomes, _: _score(config, genomes), config.generations)

    def evaluate(self, run: Run[FunctionConfig], compute: Compute) -> list[Results]:
        return [{"fitness": float(_score(run.config, run.champion[None])[0])}]


def _score(config: FunctionConfig, genomes: Any) -> Any:
    return scored_by(config.function, genomes.astype(np.float64), len(genomes))


TASK = FunctionTask()


def maximise(
    function: Callable[..., Any] | str,
    dimensions: int,
    *,
    optimiser: Any = None,
    population: int | None = None,
    **settings: Any,
) -> Any:
    """Searches for the genome that `function` scores highest, and returns the run, whose `champion` that is.

    Args:
        function: (N, dimensions) -> (N,).
        optimiser: by default CMA-ES, or above 3,000 dimensions its diagonal form.
        **settings: `mean`, `step`, and any argument of `pyulerl.train`.
    """
    search = {
        key: value for key, value in {"optimiser": optimiser, "population": population}.items() if value is not None
    }
    return launching.train("function", function=function, dimensions=dimensions, **merged(settings, {"search": search}))
