"""Cars that an agent outside steps, each in a TORCS of its own."""

import contextlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from pyulerl import _core
from pyulerl.base import checks
from pyulerl.base.checks import Floats, Frames, Rows
from pyulerl.simulators.rollout import ONLY_ROW
from pyulerl.simulators.trials import START_LINE, Rules, checked_actions
from pyulerl.torcs.client import TIMEOUT_SECONDS, Client
from pyulerl.torcs.process import TorcsError
from pyulerl.torcs.server import Server
from pyulerl.tracks.track import Track

MAX_CARS = 64
# TORCS is known to leak, and to corrupt its heap, over very many races.
RECYCLE_AFTER_TRIALS = 5000


class Car:
    """A batch of one episode, on a server that starts when it is needed, or on the user's at `address`."""

    checked = staticmethod(checked_actions)

    def __init__(
        self, track: Track | str, image: str, address: str | None = None, timeout: float = TIMEOUT_SECONDS
    ) -> None:
        self._track, self._image, self._address, self._timeout = track, image, address, timeout
        self._opened, self._trials, self.sees = contextlib.ExitStack(), 0, "sensors" if image == "none" else "camera"
        self.length = track.length if isinstance(track, Track) else 0.0

    def begin(self, place: Sequence[float], rules: Rules) -> None:
        if not 0 < self._trials <= RECYCLE_AFTER_TRIALS:
            self.close()
            if (address := self._address) is None:
                server = self._opened.enter_context(Server(self._track, image=self._image))
                address, self.length = server.address, self.length or server.length
            self.client = self._opened.enter_context(Client(address, timeout=self._timeout))
        self._trials += 1
        with self.client.explained() as native:
            native.begin_trial(list(place), rules.native())

    def __len__(self) -> int:
        return 1

    def observe(self, rows: Rows) -> NDArray[Any]:
        with self.client.explained() as native:
            return (native.frame() if self.sees == "camera" else native.readings())[None]

    def step(self, rows: Rows, actions: Floats) -> Rows:
        with self.client.explained() as native:
            return rows if native.drive(actions) else rows[:0]

    def drive_natively(self, driver: _core.Networks) -> bool:
        """A few steps, between which it can be stopped. Gives whether the trial goes on."""
        with self.client.explained() as native:
            return native.drive_natively(driver, 25)

    def close(self) -> None:
        self._trials = 0
        self._opened.close()


class Cars:
    """Like the built-in simulator's. A server that fails is replaced at its car's next start."""

    def __init__(self, track: Track | str, count: int, rules: Rules, sees: str, threads: int) -> None:
        checks.whole("in TORCS, the number of environments", count, 1, MAX_CARS)
        self._pool, self._rules = ThreadPoolExecutor(threads), rules
        self._map = self._pool.map if min(count, threads) > 1 else map
        self._cars = [Car(track, "raw-rgb") for _ in range(count)]
        for car in self._cars:
            car.sees = sees
            car.begin(START_LINE, rules)
        self.length = self._cars[0].length

    def restart(self, index: int, place: Sequence[float] | None) -> None:
        try:
            self._cars[index].begin(place or START_LINE, self._rules)
        except TorcsError:
            self._cars[index].close()
            self._cars[index].begin(place or START_LINE, self._rules)

    def observe(self, rows: Rows) -> NDArray[Any]:
        return np.concatenate([self._cars[row].observe(ONLY_ROW) for row in rows])

    def drive(self, rows: Rows, actions: Floats) -> bool:
        if finite := bool(np.isfinite(actions).all()):
            list(
                self._map(
                    lambda row, action: self._cars[row].step(ONLY_ROW, action), rows, actions.reshape(len(rows), -1)
                )
            )
        return finite

    def progress(self) -> NDArray[np.float64]:
        now = np.concatenate([car.client.native.moment() for car in self._cars])
        return np.array([now["distance_m"], now["left_m"], 3.6 * now["speed"], now["damage"]], np.float64)

    def pictures(self) -> Frames:
        return np.stack([car.client.sensors()["rgb"] for car in self._cars])

    def close(self) -> None:
        self._pool.shutdown()
        for car in self._cars:
            car.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("an environment in TORCS cannot be copied or pickled, since its state lies in a TORCS process")
