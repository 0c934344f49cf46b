"""What a worker does with its environment: episodes that are scored, collected from, or recorded."""

import io
import itertools
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import flatten

from pyulerl import _core
from pyulerl.base.checks import Arrays, Floats, Frames
from pyulerl.base.errors import Blame, InputError, Unsuited
from pyulerl.gym import options
from pyulerl.gym.config import EpisodeLimits, GymConfig
from pyulerl.gym.copies import RECORDED_SIDE, Outcome
from pyulerl.networks.adapters import Spaces
from pyulerl.networks.flattening import Inputs, holds_numbers
from pyulerl.simulators import environments
from pyulerl.simulators.gym_episode import GymEpisode, GymEpisodes
from pyulerl.simulators.rollout import Act, Agent, rollout

RECORDED_STEPS, RECORDED_BYTES, RECORDED_NUMBERS = 3000, 20_000_000, 64
# Random actions that changed at every step would cancel out, and see little of the world.
_MEAN_HOLD_STEPS = 10


class Host:
    """Unless the run `is_new`, the environment must still be the one that it was trained with."""

    def __init__(self, config: GymConfig, is_new: bool) -> None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        self._config, name = config, config.env
        self._envs: list[environments.Env] = []
        self._env, self._is_callers = self._make()
        self._envs.append(self._env)
        if is_new:
            return
        if self._is_callers != config.registered_by_caller:
            raise InputError(f"this program has registered {name} as another environment than the run was trained in")
        if environments.spaces_of(self._env, config.spaces.axes) != config.spaces:
            raise InputError(f"the spaces of {name} are no longer those that the run was trained with")
        self._adapter = config.offered_to_agent["adapter"]
        self._agent = Agent(config.agent, lambda _: self._spaces(), config.offered_to_agent)

    def pickled_spaces(self) -> bytes:
        """Some hold a lambda, as MiniGrid's do."""
        import cloudpickle

        pickled: bytes = cloudpickle.dumps(self._spaces())
        return pickled

    def describe(self, needs_pictures: bool) -> tuple[Spaces, bool]:
        """Its spaces, and whether its id has its meaning from the caller."""
        name, told, (seen, taken) = self._config.env, self._config.spaces, self._spaces()
        if told.axes and told.frame in ((), seen.shape):
            if told.axes not in (possible := environments.readings_of(self._env)):
                raise InputError(
                    f"spaces.axes must be one of {', '.join(possible) or 'none'} for {name}, not {told.axes!r}"
                )
            readings = [told.axes]
        else:
            with Blame(name, ChildProcessError):
                readings = environments.likely_readings(self._env)
        spaces = environments.spaces_of(self._env, readings[0] if len(readings) == 1 else "")
        if needs_pictures and not readings:
            raise Unsuited(
                f"{name} observes {environments.brief(seen)}, not a picture: a Box from 0 up, shaped (rows, columns), "
                f"with 1, 3 or 4 channels, or stacked, of 4 to {_core.LARGEST_PICTURE:,} pixels a side. Gymnasium's "
                "AddRenderObservation wrapper makes one, and the agent vector-rnn takes numbers",
                {"agent": "vector-rnn"},
            )
        if needs_pictures and len(readings) > 1:
            raise InputError(
                f"{name} observes {environments.brief(seen)}, which can be read in several ways; set spaces.axes to "
                f"{' or '.join(readings)}, where y and x are the picture's, c is colour, t is time with the newest "
                "frame last, and r with it first"
            )
        if needs_pictures and not spaces.outputs:
            raise InputError(
                f"{name} takes actions from {environments.brief(taken)}; the method needs a Discrete, or a Box of "
                f"floats, of at most {_core.MOST_UNITS} values. Gymnasium's TransformAction wrapper can make one, "
                "and the agent vector-rnn takes more kinds"
            )
        return spaces, self._is_callers

    def score(self, genomes: Floats, seeds: Sequence[int], limits: EpisodeLimits) -> list[Outcome]:
        while len(self._envs) < len(seeds):
            self._envs.append(self._make()[0])
        act = self._agent.policy(genomes)
        episodes = [self._episode(seed, limits, index) for index, seed in enumerate(seeds)]
        for _ in self._play(episodes, act):
            pass
        return [
            Outcome(each.total, each.steps, each.ending, each.env_seconds, totals)
            for each, totals in zip(episodes, self._agent.totals(act, len(seeds)), strict=True)
        ]

    def collect(self, genome: Floats | None, seed: int, count: int) -> Frames:
        """Up to `count` planes from random moments of an episode; without a `genome`, of one of random actions."""
        rng, kept, steps = np.random.default_rng([seed, 1]), [], itertools.count()
        act = self._random_policy(seed) if genome is None else self._agent.policy(genome[None])

        def watched(observations: Any, rows: Any) -> Any:
            if (step := next(steps)) < count:
                kept.append(self._adapter.plane(observations[0]))
            elif (slot := rng.integers(step + 1)) < count:
                kept[slot] = self._adapter.plane(observations[0])
            return act(observations, rows)

        for _ in self._play([self._episode(seed, self._config.episode)], watched):
            pass
        return np.stack(kept)

    def record(self, genome: Floats, seed: int) -> Arrays:
        """The start of an episode. Its pictures are PNG files laid end to end: each step's view, then its plane."""
        episode, act, spaces = (
            self._episode(seed, self._config.episode),
            self._agent.policy(genome[None]),
            self._config.spaces,
        )
        inputs = Inputs(self._env.observation_space) if holds_numbers(self._env.observation_space) else None
        files, size, columns = list[bytes](), 0, dict[str, list[Any]](reward=[], outputs=[], observation=[])

        def watched(observations: Any, rows: Any) -> Any:
            # Some environments draw each observation over the last, so it is used at once.
            if spaces.axes:
                files.extend(
                    [_png(spaces.picture_of(observations[0])[..., :3]), _png(self._adapter.plane(observations[0]))]
                )
            elif inputs:
                columns["observation"].append(inputs.of(observations, 1)[0, :RECORDED_NUMBERS].copy())
            return act(observations, rows)

        for _ in itertools.islice(self._play([episode], watched), RECORDED_STEPS):
            columns["reward"].append(episode.reward)
            columns["outputs"].append(act.outputs[0] if self._agent.architecture else self._as_numbers(episode.action))  # type: ignore[attr-defined]
            if (size := size + sum(map(len, files[-2:]))) > RECORDED_BYTES:
                break
        pictures = {
            "pictures": np.frombuffer(b"".join(files), np.uint8),
            "picture_starts": np.cumsum([0, *map(len, files)]),
        }
        return {name: np.array(rows) for name, rows in columns.items() if rows} | (pictures if files else {})

    def close(self) -> None:
        for env in self._envs:
            env.close()

    def _make(self) -> tuple[environments.Env, bool]:
        """Also whether its id has its meaning from the caller."""
        name, is_callers = self._config.env, self._config.registered_by_caller
        given, arguments = name.load() if name.is_given else None, options.arguments(self._config.options)
        with _EnvBlame(name, ChildProcessError):
            if given is None or isinstance(given, EnvSpec):
                return environments.make(name, arguments, given, is_callers)
            env = given(**arguments)
        if any(env.unwrapped is other.unwrapped for other in self._envs):
            raise InputError(f"{name} must make a new environment each time that it is called")
        return env, is_callers

    def _spaces(self) -> tuple[Any, Any]:
        return self._env.observation_space, self._env.action_space

    def _play(self, episodes: Sequence[GymEpisode], act: Act) -> Iterator[None]:
        return rollout(GymEpisodes(episodes, self._env), act, self._agent.blame)

    def _as_numbers(self, action: Any) -> Any:
        space = self._env.action_space
        return (
            np.array(flatten(space, action), np.float32)[:RECORDED_NUMBERS] if space.is_np_flattenable else np.zeros(0)
        )

    def _episode(self, seed: int, limits: EpisodeLimits, copy: int = 0) -> GymEpisode:
        return GymEpisode(self._envs[copy], self._config.env, seed, limits.steps, limits.patience)

    def _random_policy(self, seed: int) -> Act:
        def outputs(rng: np.random.Generator) -> Iterator[Floats]:
            while True:
                held = rng.uniform(-1, 1, (1, self._config.spaces.outputs)).astype(np.float32)
                yield from itertools.repeat(held, rng.geometric(1 / _MEAN_HOLD_STEPS))

        drawn = outputs(np.random.default_rng([seed, 0]))
        return lambda *_: self._adapter.actions(next(drawn))


class _EnvBlame(Blame):
    """Our own word on an id stands as it is."""

    def __exit__(self, kind: object, error: BaseException | None, trace: Any) -> None:
        if not isinstance(error, InputError):
            super().__exit__(kind, error, trace)


def _png(pixels: Frames) -> bytes:
    from PIL import Image

    image, file = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels), io.BytesIO()
    image.thumbnail((RECORDED_SIDE, RECORDED_SIDE))
    image.save(file, "png", compress_level=3)
    return file.getvalue()
