"""A stored run on a Gymnasium environment. Only playing makes the environment, or imports anything of it."""

import io
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
import numpy as np

from pyulerl.acting.genomes import ActingRun
from pyulerl.base import checks
from pyulerl.base.checks import Floats, Frames
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.gym.config import MAX_EPISODES, MAX_STEPS, EnvName, EpisodeLimits, GymConfig
from pyulerl.gym.copies import RECORDED_SIDE, agent_of, copies, played
from pyulerl.gym.objective import TEST_SEEDS
from pyulerl.networks.mpcnn import MPCNN, unit_length
from pyulerl.runs import files
from pyulerl.runs.stored import TRAJECTORY
from pyulerl.simulators import rollout

Factory = Callable[..., Any]
TEST_STEPS = 100_000


class Policy(rollout.Policy):
    """`policy(observation) -> action`. It remembers earlier observations until `reset`."""

    def __call__(self, observation: Any) -> Any:
        if self._agent.spaces is None:
            action = self._act(np.asarray(observation)[None], rollout.ONLY_ROW)[0]
            return action if action.ndim else action.item()
        from pyulerl.simulators.gym_episode import actions_in, batch_of

        seen, taken = self._agent.spaces
        with self._agent.blame:
            return actions_in(taken, self._act(batch_of(seen, [observation]), rollout.ONLY_ROW.copy()), 1)[0]


class Recording(NamedTuple):
    """One step of the champion's recorded episode.

    Attributes:
        view: the observation, (rows, columns) or with RGB last, shrunk to at most 320 pixels a side.
        plane, maps, features, outputs: the compressor's input, each of its layers, and the controller's two ends.
        total: the reward up to and including this step.
    """

    view: Frames
    plane: Frames
    maps: list[Floats]
    features: Floats
    outputs: Floats
    total: float


class GymRun(ActingRun[GymConfig]):
    def policy(self) -> Policy:
        """The champion with a fresh memory: `policy(observation) -> action`."""
        return Policy(agent_of(self.config), self.genome())

    def episodes(
        self,
        count: int = 10,
        *,
        seed: int = 0,
        steps: int = TEST_STEPS,
        env: Factory | None = None,
        threads: int | None = None,
    ) -> list[dict[str, Any]]:
        """The results of whole episodes, reset with `seed`, `seed + 1`, ..., which training never uses.

        `env` is the factory, for a run that was trained with one.
        """
        count = checks.whole("episodes", count, 1, MAX_EPISODES)
        seeds = range(checks.whole("seed", seed, 0, TEST_SEEDS - count), seed + count)
        genome, limits = self.genome(), EpisodeLimits(steps=checks.whole("steps", steps, 1, MAX_STEPS))
        config = self.config if env is None else msgspec.structs.replace(self.config, env=EnvName.of(env, trusted=True))
        with copies(config, Compute.of(threads).threads) as workers:
            outcomes = played(workers, config, [genome] * count, seeds, limits)
        return [
            {"seed": each, "reward": outcome.reward, "steps": outcome.steps, "ending": outcome.ending}
            for each, outcome in zip(seeds, outcomes, strict=True)
        ]

    def recording(self, step: int) -> Recording:
        """`step` counts the rows of `trajectory["reward"]`."""
        columns, networks = self.trajectory, self.config.networks
        step = checks.whole("step", step, 0, len(columns["reward"]) - 1)
        if "pictures" not in columns:
            raise InputError(f"{self.config.env} shows no pictures; its episode is in run.trajectory")
        with files.reading(self.path / TRAJECTORY):
            view, plane = map(self._picture, (2 * step, 2 * step + 1))
        maps = (
            MPCNN(self.compressor, networks.activation, networks.compressor).feature_maps(plane)
            if len(self.compressor)
            else []
        )
        features = unit_length(maps[-1].ravel()) if maps else np.zeros(0, np.float32)
        return Recording(
            view, plane, maps, features, columns["outputs"][step], float(columns["reward"][: step + 1].sum())
        )

    def _picture(self, index: int) -> Frames:
        from PIL import Image

        start, end = self.trajectory["picture_starts"][index : index + 2]
        with Image.open(io.BytesIO(self.trajectory["pictures"][start:end].tobytes()), formats=["png"]) as image:
            if max(image.size) > RECORDED_SIDE:
                raise ValueError("a picture claims to be too large")
            return np.asarray(image)
