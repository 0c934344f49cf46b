"""The one builder of stages in which an agent acts in a simulator."""

import contextlib
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pyulerl.acting.compression import CompressorSearch, Interleaved, followed_by, scored_by
from pyulerl.acting.config import LAST, ActingConfig, StartFrom
from pyulerl.acting.genomes import ActingConfigType, GenomeParts, parts_before
from pyulerl.acting.statistics import WithStatistics
from pyulerl.base.checks import Floats, Frames
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.base.parts import AgentName
from pyulerl.base.settings import Values, merged, values_of
from pyulerl.evolution import Champions, Stage, Validation
from pyulerl.evolution.optimiser import Resumable
from pyulerl.runs.finding import load_one
from pyulerl.runs.tasks import RunType, Task
from pyulerl.simulators.rollout import Agent, Measures

_COMPRESSOR_STREAM = 1
VALIDATION = 0
TOTALS = "totals"


class Objective(ABC):
    """What a task's simulator makes of whole genomes, in each of a run's stages."""

    agent: Agent

    @abstractmethod
    def first_frames(self) -> Frames:
        """For the compressor's own stage."""

    @abstractmethod
    def frames_seen(self, stage: str, ranked: Floats, generation: int) -> tuple[Frames, np.random.SeedSequence]:
        """By the best of these genomes, which come last; and a stream for evolving a compressor on them."""

    @abstractmethod
    def measures(self, stage: str, genomes: Floats, generation: int) -> Measures:
        """Each (N,), with the task's own "fitness" among them. The generation VALIDATION is a longer, fixed test.

        For an agent with statistics there are also the TOTALS of all the episodes.
        """

    @abstractmethod
    def is_noisy(self, stage: str) -> bool: ...

    @abstractmethod
    def search_stream(self, stage: str) -> np.random.SeedSequence: ...

    @abstractmethod
    def close(self) -> None: ...


def _compressor_search(config: ActingConfig, agent: Agent, compute: Compute) -> CompressorSearch:
    return CompressorSearch(config.compression, agent.architecture.shape, agent.architecture.activation, compute)


def _optimiser(config: ActingConfig, name: str, agent: Agent, start: GenomeParts, stream: Any) -> Resumable:
    settings = config.stages[name]
    first = start.controller if len(start.controller) else np.append(agent.mean, agent.statistics)
    (mean, statistics), step = np.split(first, [len(agent.step)]), settings.initial_range * agent.step
    if settings.joint:
        ranges = _compressor_search(config, agent, Compute(1)).ranges
        mean, step = np.append(mean, start.compressor), np.append(step, settings.compressor_step * ranges)
    optimiser: Resumable = settings.begin(mean, step, stream)
    return WithStatistics(optimiser, agent, statistics) if len(statistics) else optimiser


def _stage(config: ActingConfig, name: str, objective: Objective, start: GenomeParts, compute: Compute) -> Stage:
    settings, agent = config.stages[name], objective.agent
    optimiser = _optimiser(config, name, agent, start, objective.search_stream(name))

    def fitness(genomes: Floats, generation: int = VALIDATION) -> NDArray[Any]:
        whole = genomes if settings.moves_compressor else followed_by(genomes, start.compressor)
        measures = objective.measures(name, whole, generation)
        totals = measures.pop(TOTALS, None)
        if isinstance(optimiser, WithStatistics) and totals is not None and generation != VALIDATION:
            optimiser.totals = totals
        return scored_by(settings.fitness, measures, len(genomes)) if settings.fitness else measures["fitness"]

    def improve(ranked: Floats, generation: int) -> Floats:
        frames, stream = objective.frames_seen(name, ranked, generation)
        search = _compressor_search(config, agent, compute)
        return search.improved(ranked[0, len(agent.step) :], frames, settings.compressor_step, stream)

    if settings.interleave_every:
        optimiser = Interleaved(optimiser, start.compressor, settings.interleave_every, improve)
    validation = Validation(settings.validate_every, fitness) if objective.is_noisy(name) else None
    return Stage(optimiser, fitness, config.generations_of(name), name, validation=validation)


class ActingTask(Task[ActingConfigType, RunType], ABC):
    """A compressor on frames, if the agent has one; then any warm-ups; then the last stage.

    Attributes:
        agent_settings: the keys that `start_from` takes over from a run, since its weights depend on them.
        keeps_statistics: whether its objective gives TOTALS.
    """

    name: ClassVar[str]
    agent_settings: ClassVar[tuple[str, ...]]
    keeps_statistics: ClassVar[bool] = False
    main_stage = LAST

    @abstractmethod
    def objective(self, config: ActingConfigType, compute: Compute) -> Objective: ...

    def stages(self, config: ActingConfigType, champions: Mapping[str, Champions], compute: Compute) -> Iterator[Stage]:
        with contextlib.closing(self.objective(config, compute)) as objective:
            if objective.agent.architecture and not config.start_from.compressor:
                search = _compressor_search(config, objective.agent, compute)
                yield search.stage(objective.first_frames, config.stream(_COMPRESSOR_STREAM))
            for name in config.stages:
                yield _stage(config, name, objective, parts_before(config, champions, name), compute)

    def self_contained(self, table: Values, beside: Path) -> Values:
        source = table.get("start_from", {})
        if isinstance(source, str | os.PathLike):
            run = load_one(source, self.name, "start_from", beside)
            own = {key: value for key, value in values_of(run.config).items() if key in ("agent", *self.agent_settings)}
            if "agent" not in table and run.config.agent.is_users and not run.config.agent.trusted:
                raise InputError(f"{run.path} has the agent {run.config.agent}; to import that, name it with --agent")
            return merged(own, table) | {
                "start_from": {name: part.tolist() for name, part in run.parts()._asdict().items()}
            }
        if not isinstance(source, dict):
            raise InputError("start_from is a run, or weights by name: a table with controller and compressor")
        return table

    def check_with(self, config: ActingConfigType, agent: Agent) -> None:
        """Refuses now what would otherwise fail only when its stage begins."""
        if len(agent.statistics) and not self.keeps_statistics:
            raise InputError(f"the agent {agent.name} has statistics, which the task {self.name} does not keep")
        controller = len(agent.step) + len(agent.statistics)
        sizes = {"controller": controller, "compressor": agent.size - controller}
        for name in StartFrom.__struct_fields__:
            if (given := len(getattr(config.start_from, name))) not in (0, sizes[name]):
                raise InputError(f"start_from has a {name} of {given:,} weights, and this agent's has {sizes[name]:,}")
        searches: Values = {"compressor": config.compression} if agent.architecture else {}
        for name, settings in (searches | config.stages).items():
            if settings.fitness and not callable(settings.fitness.load()):
                raise InputError(f"the objective {settings.fitness} is not a function")
            if not agent.architecture and settings.moves_compressor:
                raise InputError(f"the agent {agent.name} has no compressor, so the stage {name} cannot move one")
            try:
                settings.check(
                    np.ones(
                        sizes["compressor"] if name in searches else agent.size if settings.joint else len(agent.step)
                    )
                )
            except InputError as error:
                raise type(error)(f"in the stage {name}, {error}") from error.__cause__


def for_agent(recipe: Values, chosen: Values, stage_changes: Values) -> Values:
    """Recipes are for the default agent. Any other has no compressor, and brings its own first steps."""
    if chosen.get("agent", AgentName("cnn-rnn")) == "cnn-rnn":
        return recipe

    def plain(stage: Values, changes: Values) -> Values:
        return {
            key: value for key, value in stage.items() if key not in ("joint", "compressor_step", "initial_range")
        } | changes

    stages: Sequence[Values] = recipe.get("warm_up", [])
    rest = {key: value for key, value in recipe.items() if key != "compressor"}
    return rest | {"warm_up": [plain(stage, {}) for stage in stages], LAST: plain(recipe.get(LAST, {}), stage_changes)}
