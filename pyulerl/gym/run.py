"""A stored run on a Gymnasium environment. Only `episodes` makes the environment, or imports anything of it."""

import io
from typing import Any, NamedTuple

import numpy as np

from pyulerl import checks
from pyulerl.checks import Floats, Frames
from pyulerl.compression import COMPRESSOR
from pyulerl.gym.agent import Policy
from pyulerl.gym.config import MAX_EPISODES, MAX_STEPS, Episode, GymConfig
from pyulerl.gym.episodes import RECORDED_SIDE, Player, Weights
from pyulerl.gym.workers import Factory, Workers
from pyulerl.hardware import Compute
from pyulerl.mpcnn import MPCNN, unit_length
from pyulerl.runs import files
from pyulerl.runs.run import TRAJECTORY, Run

CONTROLLER = "controller"
# Training resets the environment only with seeds from this one up.
TEST_SEEDS = 1_000_000
TEST_STEPS = 100_000


def weights_of(config: GymConfig, compressor: Floats, genome: Floats) -> Weights:
    """A genome is a controller, followed by its own compressor if training is interleaved."""
    controller, own = np.split(genome, [config.controller_size])
    return Weights(own if len(own) else compressor, controller)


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


class GymRun(Run[GymConfig]):
    CONFIG_TYPE = GymConfig

    @property
    def compressor(self) -> Floats:
        return self._weights().compressor

    @property
    def champion(self) -> Floats:
        """The champion's controller."""
        return self._weights().controller

    def genome_size(self, stage: str) -> int:
        config = self.config
        if stage == COMPRESSOR:
            return config.networks.weights
        return config.controller_size + bool(config.controller.interleave_every) * config.networks.weights

    def policy(self) -> Policy:
        """The champion with a fresh memory: `policy(observation) -> action`."""
        return Policy(self.config, *self._weights())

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
        weights, limits = self._weights(), Episode(steps=checks.whole("steps", steps, 1, MAX_STEPS))
        with Workers(self.config, env, Compute.of(threads).threads) as workers:
            outcomes = workers.map(Player.score, [(weights, each, limits) for each in seeds])
        return [
            {"seed": each, "reward": outcome.reward, "steps": outcome.steps, "ending": outcome.ending}
            for each, outcome in zip(seeds, outcomes, strict=True)
        ]

    def recording(self, step: int) -> Recording:
        """`step` counts the rows of `trajectory["reward"]`."""
        columns, networks = self.trajectory, self.config.networks
        step = checks.whole("step", step, 0, len(columns["reward"]) - 1)
        with files.reading(self.path / TRAJECTORY):
            view, plane = map(self._picture, (2 * step, 2 * step + 1))
        maps = MPCNN(self.compressor, networks.activation, networks.compressor).feature_maps(plane)
        total = float(columns["reward"][: step + 1].sum())
        return Recording(view, plane, maps, unit_length(maps[-1].ravel()), columns["outputs"][step], total)

    def _picture(self, index: int) -> Frames:
        from PIL import Image

        start, end = self.trajectory["picture_starts"][index : index + 2]
        with Image.open(io.BytesIO(self.trajectory["pictures"][start:end].tobytes()), formats=["png"]) as image:
            if max(image.size) > RECORDED_SIDE:
                raise ValueError("a picture claims to be too large")
            return np.asarray(image)

    def _weights(self) -> Weights:
        genome = self.champion_of(CONTROLLER)
        return weights_of(self.config, self.champion_of(COMPRESSOR), genome)
