"""What a worker does with its environment: episodes that are scored, collected from, or recorded."""

import io
import itertools
import math
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyulerl.checks import Floats, Frames
from pyulerl.evolution.optimiser import Arrays
from pyulerl.gym.agent import Policy, picture_of, plane_of
from pyulerl.gym.config import Episode, GymConfig

if TYPE_CHECKING:
    import gymnasium

RECORDED_STEPS, RECORDED_BYTES, RECORDED_SIDE = 3000, 20_000_000, 320
# Random actions that changed at every step would cancel out, and see little of the world.
_MEAN_HOLD_STEPS = 10


class Weights(NamedTuple):
    compressor: Floats
    controller: Floats


class Outcome(NamedTuple):
    """`ending` is terminated, truncated, step limit or no progress. `env_seconds` were spent inside the environment."""

    reward: float
    steps: int
    ending: str
    env_seconds: float


class Moment(NamedTuple):
    """What was seen, what the controller made of it, and the reward that followed."""

    observation: Any
    plane: Frames
    outputs: Floats
    reward: float


class Player:
    def __init__(self, env: "gymnasium.Env[Any, Any]", config: GymConfig) -> None:
        self._env, self._config = env, config

    def score(self, weights: Weights, seed: int, limits: Episode) -> Outcome:
        for _ in self._play(weights, seed, limits):
            pass
        return self._outcome

    def collect(self, weights: Weights | None, seed: int, count: int) -> Frames:
        """Up to `count` planes from random moments of an episode; without `weights`, of one of random actions."""
        rng, kept = np.random.default_rng([seed, 1]), []
        for step, moment in enumerate(self._play(weights, seed, self._config.episode)):
            if step < count:
                kept.append(moment.plane)
            elif (slot := rng.integers(step + 1)) < count:
                kept[slot] = moment.plane
        return np.stack(kept)

    def record(self, weights: Weights, seed: int) -> Arrays:
        """The start of an episode. Its pictures are PNG files laid end to end: each step's view, then its plane."""
        files, size, outputs, rewards = [], 0, [], []
        for moment in itertools.islice(self._play(weights, seed, self._config.episode, copies=True), RECORDED_STEPS):
            files += [_png(picture_of(moment.observation, self._config.spaces)[..., :3]), _png(moment.plane)]
            outputs.append(moment.outputs)
            rewards.append(moment.reward)
            if (size := size + len(files[-1]) + len(files[-2])) > RECORDED_BYTES:
                break
        return {
            "reward": np.array(rewards),
            "outputs": np.array(outputs),
            "pictures": np.frombuffer(b"".join(files), np.uint8),
            "picture_starts": np.cumsum([0, *map(len, files)]),
        }

    def _play(self, weights: Weights | None, seed: int, limits: Episode, copies: bool = False) -> Iterator[Moment]:
        """Some environments draw each observation over the last, so only `copies` are sure to last."""
        env, config, clock = self._env, self._config, time.perf_counter
        policy = Policy(config, *weights or (np.zeros(config.networks.weights), np.zeros(config.controller_size)))
        random = _random_outputs(config.spaces.outputs, seed)
        began = clock()
        observation, _ = env.reset(seed=seed)
        total, rewarded, inside = 0.0, 0, clock() - began
        for step in itertools.count(1):
            seen, plane = np.array(observation) if copies else None, plane_of(observation, config)
            outputs = policy.outputs(plane) if weights else next(random)
            action, began = policy.action(outputs), clock()
            observation, paid, terminated, truncated, _ = env.step(action)
            inside += clock() - began
            if not math.isfinite(reward := float(paid)):
                raise ChildProcessError(f"{config.env} gave a reward of {reward}")
            total, rewarded = total + reward, step if reward > 0 else rewarded
            yield Moment(seen, plane, outputs, reward)
            if terminated or truncated or step >= limits.steps or 0 < limits.patience <= step - rewarded:
                ours = "step limit" if step >= limits.steps else "no progress"
                self._outcome = Outcome(
                    total, step, "terminated" if terminated else "truncated" if truncated else ours, inside
                )
                return


def _random_outputs(count: int, seed: int) -> Iterator[Floats]:
    rng = np.random.default_rng([seed, 0])
    while True:
        yield from itertools.repeat(rng.uniform(-1, 1, count).astype(np.float32), rng.geometric(1 / _MEAN_HOLD_STEPS))


def _png(pixels: Frames) -> bytes:
    from PIL import Image

    image, file = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels), io.BytesIO()
    image.thumbnail((RECORDED_SIDE, RECORDED_SIDE))
    image.save(file, "png", compress_level=3)
    return file.getvalue()
