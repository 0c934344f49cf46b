"""Episodes of a Gymnasium environment, as a batch for the general rollout."""

import math
import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate

from pyulerl.base import checks
from pyulerl.base.checks import Rows
from pyulerl.base.errors import Blame, InputError
from pyulerl.simulators.environments import brief


def batch_of(space: gymnasium.Space[Any], observations: Sequence[Any]) -> Any:
    if isinstance(space, Box):
        return np.asarray(observations[0])[None] if len(observations) == 1 else np.array(observations)
    empty: Any = create_empty_array(space, len(observations))
    return concatenate(space, observations, empty)


def actions_in(space: gymnasium.Space[Any], batch: Any, count: int) -> Sequence[Any]:
    """They are clipped to a Box, and refused if they lie outside any other space."""
    if space.shape is None:
        actions = list(iterate(batch_space(space, count), batch))
    elif (array := checks.as_array("the actions", batch)).shape != (count, *space.shape):
        raise InputError(f"the actions must have shape {(count, *space.shape)}, one for each row, not {array.shape}")
    elif isinstance(space, Box):
        if not np.isfinite(array).all():
            raise InputError("an action is NaN or infinite")
        return list(np.minimum(np.maximum(array, space.low), space.high).astype(space.dtype, copy=False))
    elif isinstance(space, Discrete) and all(
        map(range(space.start, space.start + space.n).__contains__, values := array.tolist())
    ):
        return list(map(int, values))
    else:
        actions = list(array.astype(space.dtype) if (array == array.round()).all() else array)
    for action in actions:
        if action not in space:
            raise InputError(f"the action {action!s:.80} is not in {brief(space)}")
    return actions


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
        self._blame = Blame(name, ChildProcessError)
        self.total, self.reward, self.steps, self._rewarded, self.ending = 0.0, 0.0, 0, 0, ""
        began = time.perf_counter()
        with self._blame:
            self.observation, _ = env.reset(seed=seed)
        self.env_seconds = time.perf_counter() - began

    def step(self, action: Any) -> bool:
        """Whether it goes on."""
        self.action, began = action, time.perf_counter()
        with self._blame:
            self.observation, paid, terminated, truncated, _ = self._env.step(action)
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
        return not self.ending


class GymEpisodes:
    """Side by side, each in a copy of `env`."""

    def __init__(self, episodes: Sequence[GymEpisode], env: gymnasium.Env[Any, Any]) -> None:
        self._episodes, self._seen, self._taken = episodes, env.observation_space, env.action_space

    def __len__(self) -> int:
        return len(self._episodes)

    def observe(self, rows: Rows) -> Any:
        return batch_of(self._seen, [self._episodes[row].observation for row in rows.tolist()])

    def checked(self, actions: Any, count: int) -> Any:
        return actions_in(self._taken, actions, count)

    def step(self, rows: Rows, actions: Any) -> Rows:
        going = [self._episodes[row].step(action) for row, action in zip(rows.tolist(), actions, strict=True)]
        return rows if all(going) else rows[going]
