"""Gymnasium's two interfaces, single and vector, over one batch of simulations."""

import dataclasses
import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from pyulerl.base import checks
from pyulerl.base.checks import Frames
from pyulerl.base.errors import InputError

MAX_ENVIRONMENTS = 10_000
RENDER_MODES = ["rgb_array", "human"]
Columns = dict[str, NDArray[Any]]


class Batch(ABC):
    """Simulations that are stepped together. Every array that it returns is new, with a row for each."""

    observation_space: gymnasium.Space[Any]
    action_space: gymnasium.Space[Any]
    step_limit: int
    # The option that sets `step_limit`.
    LIMIT_OPTION: ClassVar[str]

    @abstractmethod
    def __init__(self, count: int, **options: Any) -> None: ...

    @abstractmethod
    def begin(self, index: int, rng: np.random.Generator) -> None: ...

    @abstractmethod
    def step(self, actions: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """(N, 2) actions -> the rewards, and which have terminated. After a refusal, nothing has changed."""

    @abstractmethod
    def observe(self) -> tuple[Frames, Columns]:
        """The observations and the info."""

    def observe_one(self) -> tuple[Frames, dict[str, Any]]:
        """Of a batch of one, without its axis. A step is so quick that a batch may need a shorter way to these two."""
        observations, info = self.observe()
        return observations[0], {name: column.item() for name, column in info.items()}

    def step_one(self, action: NDArray[Any]) -> tuple[float, bool]:
        rewards, terminated = self.step(action)
        return rewards.item(), terminated.item()

    @abstractmethod
    def pictures(self) -> Sequence[Frames]:
        """For people, as (rows, columns, 3)."""

    def close(self) -> None:  # noqa: B027 (most hold nothing)
        pass


class _Shared:
    BATCH: ClassVar[type[Batch]]
    metadata: dict[str, Any]
    _spec: EnvSpec | None = None

    def _open(self, count: int, render_mode: str | None, options: dict[str, Any]) -> None:
        self.render_mode = render_mode and checks.choice("render_mode", render_mode, RENDER_MODES)
        self._screen: Any = None
        self._batch = self.BATCH(count, **options)
        self._begun, self._limit_was_given = False, options.get(self.BATCH.LIMIT_OPTION) is not None
        self._step_limit: float = self._batch.step_limit

    def _limit_steps(self, max_episode_steps: int | None) -> None:
        """Gymnasium's limit takes the place of the default one, and -1 is none. A limit in the options holds too."""
        if max_episode_steps is not None:
            limit = (
                math.inf if max_episode_steps == -1 else checks.whole("max_episode_steps", max_episode_steps, 1, 2**62)
            )
            self._step_limit = min(limit, self._step_limit) if self._limit_was_given else limit

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """`gymnasium.make` sets this, and tells an environment of its `max_episode_steps` in no other way.

        A registered limit would not do, since it would cut short the episodes that our own options make longer.
        """
        maker = sys._getframe(1)
        if maker.f_code is gymnasium.make.__code__:
            asked = maker.f_locals["max_episode_steps"]
            self._limit_steps(maker.f_locals["env_spec"].max_episode_steps if asked is None else asked)
        limit = None if self._step_limit == math.inf else int(self._step_limit)
        self._spec = spec and dataclasses.replace(spec, max_episode_steps=limit)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_screen": None}

    def _check_begun(self) -> None:
        if not self._begun:
            raise gymnasium.error.ResetNeeded("call reset() first")

    def _show(self) -> None:
        from pyulerl.viewer.window import Screen

        self._screen = self._screen or Screen(self.metadata["render_fps"])
        self._screen.show(self._batch.pictures())

    def _pictures(self) -> Sequence[Frames] | None:
        if self.render_mode is None:
            gymnasium.logger.warn('render() needs an environment that was made with render_mode="rgb_array"')
            return None
        self._check_begun()
        return self._batch.pictures() if self.render_mode == "rgb_array" else None

    def _release(self) -> None:
        self._batch.close()
        if self._screen:
            self._screen.close()
        self._screen, self._begun = None, False


class Single(_Shared, gymnasium.Env[Frames, Any]):
    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self._open(1, render_mode, options)
        self.observation_space, self.action_space = self._batch.observation_space, self._batch.action_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Frames, dict[str, Any]]:
        _refuse(options)
        super().reset(seed=seed)
        self._batch.begin(0, self.np_random)
        self._steps, self._begun, self._terminated = 0, True, False
        return self._observe()

    def step(self, action: Any) -> tuple[Frames, float, bool, bool, dict[str, Any]]:
        if not self._begun or self._terminated:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset()")
        reward, self._terminated = self._batch.step_one(_shaped(action, (2,)))
        self._steps += 1
        observation, info = self._observe()
        return observation, reward, self._terminated, self._steps >= self._step_limit, info

    def render(self) -> Any:
        pictures = self._pictures()
        return None if pictures is None else pictures[0]

    def close(self) -> None:
        self._release()

    def _observe(self) -> tuple[Frames, dict[str, Any]]:
        if self.render_mode == "human":
            self._show()
        return self._batch.observe_one()


class Vector(_Shared, VectorEnv[Frames, Any, NDArray[Any]]):
    """Equal step for step to `SyncVectorEnv` over the single ones: one that has ended is reset by its next step."""

    def __init__(
        self, num_envs: int = 1, render_mode: str | None = None, max_episode_steps: int | None = None, **options: Any
    ) -> None:
        self.num_envs = count = checks.whole("num_envs", num_envs, 1, MAX_ENVIRONMENTS)
        self._open(count, render_mode, options)
        self.metadata = self.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.single_observation_space, self.single_action_space = (
            self._batch.observation_space,
            self._batch.action_space,
        )
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self._limit_steps(max_episode_steps)
        self._rngs: dict[int, np.random.Generator] = {}
        self._steps, self._ended, self._all = np.zeros(count, int), np.zeros(count, bool), np.ones(count, bool)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Frames, Columns]:
        """One `seed` stands for `seed`, `seed + 1`, ... With the option `reset_mask`, only some begin anew."""
        others, count = dict(options or {}), self.num_envs
        chosen = np.asarray(others.pop("reset_mask", self._all))
        _refuse(others)
        seeds = (
            [None] * count
            if seed is None
            else range(seed, seed + count)
            if isinstance(seed, int | np.integer)
            else seed
        )
        if chosen.shape != (count,) or chosen.dtype != bool or len(seeds) != count:
            raise InputError(f"a list of seeds, or a reset_mask of booleans, needs {count} entries")
        if not chosen.all():
            self._check_begun()
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        indices = np.flatnonzero(chosen)
        for index in indices.tolist():
            if seeds[index] is not None or index not in self._rngs:
                self._rngs[index] = seeding.np_random(seeds[index])[0]
        self._begin(indices)
        self._begun, self._ended = True, self._ended & ~chosen
        return self._observe(chosen)

    def step(self, actions: Any) -> tuple[Frames, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], Columns]:
        self._check_begun()
        rewards, terminated = self._batch.step(_shaped(actions, (self.num_envs, 2)))
        self._steps += 1
        if len(ended := self._ended.nonzero()[0]):
            self._begin(ended)
            rewards[ended], terminated[ended] = 0, False
        truncated = self._steps >= self._step_limit
        self._ended = terminated | truncated
        observations, info = self._observe(self._all)
        return observations, rewards, terminated, truncated, info

    def render(self) -> Any:
        pictures = self._pictures()
        return None if pictures is None else tuple(pictures)

    def close_extras(self, **_: Any) -> None:
        self._release()

    def _begin(self, indices: NDArray[np.intp]) -> None:
        for index in indices.tolist():
            self._batch.begin(index, self._rngs[index])
        self._steps[indices] = 0

    def _observe(self, reported: NDArray[np.bool_]) -> tuple[Frames, Columns]:
        if self.render_mode == "human":
            self._show()
        observations, info = self._batch.observe()
        for name in list(info):
            info[f"_{name}"] = reported.copy()
            if reported is not self._all:
                info[name] = np.where(reported, info[name], 0)
        return observations, info


def _shaped(actions: Any, shape: tuple[int, ...]) -> NDArray[Any]:
    array = actions if type(actions) is np.ndarray else checks.as_array("the action", actions)
    if array.shape != shape:
        raise InputError(f"the action must have shape {shape}, not {array.shape}")
    return array


def _refuse(options: dict[str, Any] | None) -> None:
    if options:
        raise InputError(f"reset() has no option {next(iter(options))!r}; options go to gymnasium.make")
