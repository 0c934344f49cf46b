"""An agent: from an environment's observation, through the two networks, to its action."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyulerl import _core, checks
from pyulerl.checks import Floats, Frames
from pyulerl.errors import InputError
from pyulerl.gym.config import GymConfig, Spaces
from pyulerl.mpcnn import activation_code

CHANNELS = (1, 3, 4)


def picture_of(observation: ArrayLike, spaces: Spaces) -> Frames:
    """An observation as (rows, columns, channels) bytes."""
    pixels = np.asarray(observation)
    if pixels.shape != spaces.frame:
        raise InputError(f"an observation must have shape {spaces.frame}, not {pixels.shape}")
    if pixels.dtype != np.uint8 or spaces.brightest != 255:
        pixels = (np.nan_to_num(pixels * (255 / spaces.brightest)).clip(0, 255) + 0.5).astype(np.uint8)
    if pixels.ndim == 2:
        return pixels[..., None]
    return pixels if pixels.shape[2] in CHANNELS else pixels.transpose(1, 2, 0)


def plane_of(observation: ArrayLike, config: GymConfig) -> Frames:
    """What the compressor gets. A picture with one channel is only resized."""
    return _core.reduce(picture_of(observation, config.spaces), config.plane == "saturation", config.networks.size)


class Policy:
    """`policy(observation) -> action`. It remembers earlier observations until `reset`."""

    def __init__(self, config: GymConfig, compressor: ArrayLike, controller: ArrayLike) -> None:
        self._config, networks, spaces = config, config.networks, config.spaces
        self._native = _core.Agent(
            networks.native(),
            activation_code(networks.activation),
            checks.floats("compressor", compressor, (networks.weights,), batch=False).tolist(),
            checks.floats("controller", controller, (config.controller_size,), batch=False).tolist(),
            networks.hidden,
            spaces.outputs,
        )
        self._low, self._high = np.array(spaces.low), np.array(spaces.high)

    def reset(self) -> None:
        self._native.reset()

    def __call__(self, observation: ArrayLike) -> Any:
        return self.action(self.outputs(plane_of(observation, self._config)))

    def outputs(self, plane: Frames) -> Floats:
        """One step of the networks. Each output lies between -1 and 1."""
        return self._native.step(plane)

    def action(self, outputs: Floats) -> Any:
        """The choice with the highest output; or for a Box, the outputs stretched to its bounds."""
        spaces = self._config.spaces
        if spaces.choices:
            return spaces.first_choice + int(outputs.argmax())
        stretched = self._low + (0.5 + 0.5 * outputs) * (self._high - self._low)
        return np.minimum(stretched, self._high).astype(np.float32).reshape(spaces.action)
