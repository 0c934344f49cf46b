"""Drivers: their design and their weights."""

from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

from pyulerl import _core, _steps, checks
from pyulerl.checks import Floats, Frames
from pyulerl.config import Settings
from pyulerl.mpcnn import FRAME, activation_code


class Design(Settings, frozen=True, kw_only=True):
    """How a driver is built. The defaults are the paper's.

    Attributes:
        activation: of the compressor; with "relu" its last layer is linear.
        symmetric: the networks also run on the mirrored frame; steering is half the difference, the pedal the mean.
        senses_speed: the controller also gets a speed, estimated from the driver's own commands by 8 more weights.
        knows_engine: that estimate follows the car's power curve and air drag; otherwise it is linear.
        cleans: before the compressor, the sky becomes flat and the ground either bright or dark.
        raw_features: the controller gets the features as they are, not at unit length.
    """

    activation: Literal["tanh", "relu"] = "tanh"
    symmetric: bool = False
    senses_speed: bool = False
    knows_engine: bool = False
    cleans: bool = False
    raw_features: bool = False

    @property
    def controller_size(self) -> int:
        return _core.CONTROLLER_WEIGHTS + self.senses_speed * _core.SPEED_SENSE_WEIGHTS

    def native(self) -> _core.Design:
        return _core.Design(
            activation_code(self.activation),
            self.symmetric,
            self.senses_speed,
            self.knows_engine,
            self.cleans,
            self.raw_features,
        )

    def perceive(self, frames: ArrayLike) -> Frames:
        """(N, 64, 64) frames, or one, as the compressor gets them."""
        pixels = checks.frames("frames", frames, FRAME)
        return _core.perceive(self.native(), pixels).reshape(pixels.shape)


BEST_DESIGN = Design(symmetric=True, senses_speed=True, knows_engine=True)


@dataclass(frozen=True)
class Drivers:
    """A controller each, and one compressor for all or one each."""

    compressors: Floats
    controllers: Floats
    design: Design

    @classmethod
    def checked(
        cls,
        compressor: ArrayLike,
        controllers: ArrayLike,
        design: Design | None,
        *,
        batch: bool = True,
        device: str = "cpu",
    ) -> "Drivers":
        """Without a `design`, controllers of the `best` recipe's size have its design, and all others the paper's."""
        controllers = checks.as_array("controllers", controllers, device)
        design = design or (BEST_DESIGN if controllers.shape[-1:] == (BEST_DESIGN.controller_size,) else Design())
        compressors = checks.floats("compressor", compressor, (_core.COMPRESSOR_WEIGHTS,), batch=batch, device=device)
        genomes = checks.floats(
            "controllers" if batch else "controller", controllers, (design.controller_size,), batch=batch, device=device
        )
        if compressors.ndim == 2:
            compressors, genomes = checks.paired("compressor", compressors, 1, "controllers", genomes, 1)
        return cls(compressors, genomes, design)

    def __len__(self) -> int:
        return self.controllers.size // self.design.controller_size

    def native(self) -> _core.Drivers:
        return _core.Drivers(self.compressors, self.controllers, self.design.native())


class Policy:
    """`policy(frame) -> (steer, pedal)`, once every 0.2 s. It remembers earlier frames until `reset`."""

    def __init__(self, compressor: ArrayLike, controller: ArrayLike, design: Design | None = None) -> None:
        one = Drivers.checked(compressor, controller, design, batch=False)
        self._native = Drivers(one.compressors.copy(), one.controllers.copy(), one.design).native()
        self.reset()

    def reset(self) -> None:
        self._driver = _steps.Driver(self._native)

    def __call__(self, frame: ArrayLike) -> tuple[float, float]:
        """(64, 64) uint8 -> steering (-1 is full left) and pedal (-1 is full brake)."""
        return self._driver.step(checks.frames("frame", frame, FRAME, batch=False))
