"""One episode of a Gymnasium environment, as a batch for the general rollout."""

import math
import time
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate

from pyulerl.base import checks
from pyulerl.base.checks import Rows
from pyulerl.base.errors import Blame, InputError
from pyulerl.simulators.environments import brief


def batch_of_one(space: gymnasium.Space[Any], observation: Any) -> Any:
    if isinstance(space, Box):
        return np.asarray(observation)[None]
    empty: Any = create_empty_array(space, 1)
    return concatenate(space, [observation], empty)


def only_action(space: gymnasium.Space[Any], actions: Any) -> Any:
    """From a batch of one. It is clipped to a Box, and refused if it lies outside any other space."""
    if space.shape is None:
        action = next(iterate(batch_space(space, 1), actions))
    elif (array := checks.as_array("the actions", actions)).shape != (1, *space.shape):
        raise InputError(f"the actions must have shape {(1, *space.shape)}, one for each row, not {array.shape}")
    elif isinstance(space, Box):
        if not np.isfinite(array).all():
            raise InputError("an action is NaN or infinite")
        return np.minimum(np.maximum(array[0], space.low), space.high).astype(space.dtype, copy=False)
    elif isinstance(space, Discrete) and (value := array.item()) in range(space.start, space.start + space.n):
        return int(value)
    else:
        action = array[0].astype(space.dtype) if (array == array.round()).all() else array[0]
    if action not in space:
        raise InputError(f"the action {action!s:.80} is not in {brief(space)}")
    return action


def _number_in(reward: Any) -> float:
    """Some environments give an array of one."""
    array = np.asarray(reward)
    return float(array.item()) if array.size == 1 and array.dtype.kind in "fiub" else math.nan


class GymEpisode:
    """It is cut short after `steps`, or after `patience` steps without a positive reward, unless that is 0.

    Attributes:
        ending: terminated, truncated, step limit or no progress.
        env_seconds: spent inside the environment.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], name: str, seed: int, steps: int, patience: int) -> None:
        self._env, self._name, self._limit, self._patience = env, name, steps, patience
        self._seen, self._taken, self._blame = env.observation_space, env.action_space, Blame(name, ChildProcessError)
        self.total, self.reward, self.steps, self._rewarded, self.ending = 0.0, 0.0, 0, 0, ""
        began = time.perf_counter()
        with self._blame:
            self.observation, _ = env.reset(seed=seed)
        self.env_seconds = time.perf_counter() - began

    def __len__(self) -> int:
        return 1

    def observe(self, rows: Rows) -> Any:
        return batch_of_one(self._seen, self.observation)

    def checked(self, actions: Any, count: int) -> Any:
        return only_action(self._taken, actions)

    def step(self, rows: Rows, actions: Any) -> Rows:
        self.action, began = actions, time.perf_counter()
        with self._blame:
            self.observation, paid, terminated, truncated, _ = self._env.step(actions)
        self.env_seconds += time.perf_counter() - began
        if not math.isfinite(reward := paid if type(paid) is float else _number_in(paid)):
            raise ChildProcessError(f"{self._name} gave a reward of {paid!s:.80}")
        self.steps, self.reward, self.total = self.steps + 1, reward, self.total + reward
        self._rewarded = self.steps if reward > 0 else self._rewarded
        if terminated or truncated:
            self.ending = "terminated" if terminated else "truncated"
        elif self.steps >= self._limit:
            self.ending = "step limit"
        elif 0 < self._patience <= self.steps - self._rewarded:
            self.ending = "no progress"
        return rows[:0] if self.ending else rows
