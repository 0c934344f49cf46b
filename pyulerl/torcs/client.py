"""A client for any SCR server."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from pyulerl import _core
from pyulerl.base import checks
from pyulerl.base.errors import InputError
from pyulerl.torcs.process import TorcsError

Sensors = dict[str, Any]

TIMEOUT_SECONDS = 10.0


def parse_address(address: str) -> tuple[str, int]:
    match = re.fullmatch(r"\[?([\w.:%-]+?)\]?:([0-9]{1,5})", str(address).strip(), re.ASCII)
    if match is None or not 0 < int(match[2]) < 65536:
        raise InputError(f"a server is HOST:PORT, such as localhost:3101, not {address!r}")
    return match[1], int(match[2])


class Client(contextlib.AbstractContextManager["Client"]):
    """Drives the car of the server at "HOST:PORT": ours, a vision fork, or the plain SCR server, which has no frames.

    `reset` and `step` return SCR's sensors by name, as numbers or arrays. Where the server sends an image they also
    hold "frame", its (64, 64) uint8 saturation with the top row first, and "rgb" if it came in colour.
    """

    def __init__(self, address: str, *, timeout: float = TIMEOUT_SECONDS) -> None:
        self.address = address
        self.native = _core.ScrClient(*parse_address(address), checks.real("timeout", timeout, 0.01, 3600))

    def reset(self, place: ArrayLike | None = None) -> Sensors:
        """Starts a new race. Our own server can start it at a `place`: m along the axis, m left of it, rad left."""
        start = None if place is None else checks.floats("place", place, (3,), batch=False).clip(-1e6, 1e6).tolist()
        with self.explained():
            self.native.reset(start)
        return self.sensors()

    def step(self, steer: float, pedal: float, seconds: float = 0.2) -> Sensors:
        """Holds a command for `seconds`. Steering is -1 full left, the pedal -1 full brake. Gears shift themselves."""
        steer, pedal = checks.floats("steer and pedal", (steer, pedal), (2,), batch=False).clip(-1, 1).tolist()
        with self.explained():
            self.native.step(steer, pedal, checks.real("seconds", seconds, 0.02, 60))
        return self.sensors()

    @property
    def missed_ticks(self) -> int:
        """Since `reset`: the ticks that a server which does not wait has run without an action from us."""
        return self.native.missed_ticks()

    def close(self) -> None:
        self.native.leave()

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextlib.contextmanager
    def explained(self) -> Iterator[_core.ScrClient]:
        try:
            yield self.native
        except _core.ServerError as error:
            raise TorcsError(f"the server at {self.address}: {error}", may_pass=True) from None

    def __reduce__(self) -> NoReturn:
        raise TypeError("a TORCS client cannot be copied or pickled, since its state lies in a TORCS process")

    def sensors(self) -> Sensors:
        groups = self.native.sensors()
        return {name: float(values[0]) if np.shape(values) == (1,) else values for name, values in groups.items()}
