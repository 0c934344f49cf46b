"""A driver that acts on frames from anywhere."""

from numpy.typing import ArrayLike

from pyulerl import _core, _steps, checks
from pyulerl.mpcnn import FRAME, activation_code


class Policy:
    """`policy(frame) -> (steer, pedal)`, once every 0.2 s. It remembers earlier frames until `reset`."""

    def __init__(self, compressor: ArrayLike, controller: ArrayLike, activation: str = "tanh") -> None:
        self._compressor = checks.floats("compressor", compressor, (_core.COMPRESSOR_WEIGHTS,), batch=False).copy()
        self._controller = checks.floats("controller", controller, (_core.CONTROLLER_WEIGHTS,), batch=False).copy()
        self._activation = activation_code(activation)
        self.reset()

    def reset(self) -> None:
        self._driver = _steps.Driver(self._compressor, self._controller, self._activation)

    def __call__(self, frame: ArrayLike) -> tuple[float, float]:
        """(64, 64) uint8 -> steering (-1 is full left) and pedal (-1 is full brake)."""
        return self._driver.step(checks.frames("frame", frame, FRAME, batch=False))
