"""Copies of a run's environment, each in a worker process. This process never imports the environment."""

import contextlib
import functools
import math
import pickle
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyulerl.base.checks import Floats
from pyulerl.base.errors import InputError
from pyulerl.base.parts import resolve
from pyulerl.base.workers import Workers
from pyulerl.gym.config import EpisodeLimits, GymConfig
from pyulerl.simulators.rollout import Agent

RECORDED_SIDE = 320
_SIDE_BY_SIDE = 16


class Outcome(NamedTuple):
    """`ending` is terminated, truncated, step limit or no progress. `env_seconds` were spent inside the environment."""

    reward: float
    steps: int
    ending: str
    env_seconds: float
    totals: NDArray[np.float64]


def _host(config: GymConfig, is_new: bool) -> Any:
    return resolve("pyulerl.gym.host:Host")(config, is_new)


def copies(config: GymConfig, count: int, *, is_new: bool = False) -> Workers:
    """At most `count`. Their methods are those of `host.Host`."""
    if config.from_factory and not config.env.is_given:
        raise InputError(
            f"this run's environment came from the Python function {config.env}, which a run does not store; pass it "
            "as env= to pyulerl.resume or run.episodes"
        )
    config.env.check_trusted()
    config.agent.load()
    return Workers(f"the process of {config.env}", [functools.partial(_host, config, is_new)] * count)


def agent_of(config: GymConfig, workers: Workers | None = None) -> Agent:
    """Only an agent that takes the spaces needs the environment."""

    def spaces(_: str) -> Any:
        with contextlib.nullcontext(workers) if workers else copies(config, 1) as some:
            return pickle.loads(some.map("pickled_spaces", [()])[0])

    return Agent(config.agent, spaces, config.offered_to_agent)


def played(
    workers: Workers, config: GymConfig, genomes: Sequence[Floats], seeds: Sequence[int], limits: EpisodeLimits
) -> list[Outcome]:
    """An episode for each genome and its seed.

    On numbers, a call of the agent costs more than a step, so a worker plays several side by side. How many depends on
    the workers, and only our own agents are sure to give the same bits in any batch.
    """
    alone = config.agent.is_users or config.spaces.axes
    size = 1 if alone else min(math.ceil(len(seeds) / len(workers)), _SIDE_BY_SIDE)
    calls = ((np.array(genomes[at : at + size]), seeds[at : at + size], limits) for at in range(0, len(seeds), size))
    return [outcome for some in workers.map("score", calls) for outcome in some]
