"""Between a Gymnasium environment's spaces and the native networks: pictures to planes, and outputs to actions."""

import math
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike, NDArray

from pyulerl import _core
from pyulerl.base.checks import Floats, Frames
from pyulerl.base.errors import InputError
from pyulerl.base.settings import Settings, Weights


class Spaces(Settings, frozen=True, kw_only=True):
    """What an environment shows and takes. It is read from the environment, so that a run opens without it.

    Attributes:
        frame, brightest: the shape of an observation that is a picture, and its value for white.
        axes: a letter for each of its axes: y, x, c for colour, and t for time, or r where the newest comes first.
        choices, first_choice: of a Discrete action; `choices` is 0 for any other.
        action, low, high: the shape of a Box action, and its bounds as flat lists.
    """

    frame: tuple[int, ...] = ()
    axes: str = ""
    brightest: float = 255.0
    choices: Annotated[int, Meta(ge=0, le=_core.MOST_UNITS)] = 0
    first_choice: int = 0
    action: tuple[int, ...] = ()
    low: Annotated[Weights, Meta(max_length=_core.MOST_UNITS)] = ()
    high: Weights = ()

    def __post_init__(self) -> None:
        if (self.low or self.high) and not len(self.low) == len(self.high) == math.prod(self.action):
            raise InputError(f"an action of shape {self.action} does not fit its bounds")

    @property
    def outputs(self) -> int:
        return self.choices or len(self.low)

    def picture_of(self, observation: ArrayLike) -> Frames:
        """As (rows, columns, channels) bytes. Of a stack, the newest frame: the controller has its own memory."""
        pixels = np.asarray(observation)
        if pixels.shape != self.frame:
            raise InputError(f"an observation must have shape {self.frame}, not {pixels.shape}")
        if self.axes != "yxc":
            pixels = pixels[tuple({"t": -1, "r": 0}.get(axis, slice(None)) for axis in self.axes)]
            pixels = (
                pixels[..., None] if pixels.ndim == 2 else pixels.transpose(1, 2, 0) if "cy" in self.axes else pixels
            )
        if pixels.dtype != np.uint8 or self.brightest != 255:
            pixels = (np.nan_to_num(pixels * (255 / self.brightest)).clip(0, 255) + 0.5).astype(np.uint8)
        return pixels


class Adapter:
    def __init__(self, spaces: Spaces, plane: str, size: int) -> None:
        self._spaces, self._saturation, self._size = spaces, plane == "saturation", size
        self._low, self._high = np.array(spaces.low), np.array(spaces.high)

    def plane(self, observation: ArrayLike) -> Frames:
        """What the compressor gets. A picture with one channel is only resized."""
        return _core.reduce(self._spaces.picture_of(observation), self._saturation, self._size)

    def planes(self, observations: NDArray[Any]) -> Frames:
        return self.plane(observations[0]) if len(observations) == 1 else np.stack([*map(self.plane, observations)])

    def actions(self, outputs: Floats) -> NDArray[Any]:
        """The choices with the highest outputs; or for a Box, the outputs stretched to its bounds."""
        spaces = self._spaces
        if spaces.choices:
            choices: NDArray[Any] = spaces.first_choice + outputs.argmax(axis=1)
            return choices
        stretched = self._low + (0.5 + 0.5 * outputs) * (self._high - self._low)
        actions: Floats = np.minimum(stretched, self._high).astype(np.float32).reshape(-1, *spaces.action)
        return actions
