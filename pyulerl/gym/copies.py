"""Copies of a run's environment, each in a worker process. This process never imports the environment."""

import functools
from typing import Any, NamedTuple

from pyulerl.base.errors import InputError
from pyulerl.base.parts import resolve
from pyulerl.base.workers import Workers
from pyulerl.gym.config import GymConfig
from pyulerl.simulators.rollout import Agent

RECORDED_SIDE = 320


class Outcome(NamedTuple):
    """`ending` is terminated, truncated, step limit or no progress. `env_seconds` were spent inside the environment."""

    reward: float
    steps: int
    ending: str
    env_seconds: float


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
    """Only a user's agent needs the environment, for its spaces."""

    def spaces(_: str) -> Any:
        if workers:
            return workers.map("gymnasium_spaces", [()])[0]
        with copies(config, 1) as own:
            return own.map("gymnasium_spaces", [()])[0]

    return Agent(config.agent, spaces, config.offered_to_agent)
