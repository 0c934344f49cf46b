"""Cars that an agent outside steps, each in a TORCS of its own."""

import contextlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from pyulerl import checks
from pyulerl.checks import Floats, Frames
from pyulerl.race.track import Track
from pyulerl.torcs.client import Client, Sensors
from pyulerl.torcs.course import RECYCLE_AFTER_TRIALS
from pyulerl.torcs.process import TorcsError
from pyulerl.torcs.server import Server

MAX_CARS = 64


class _Car:
    def __init__(self, track: Track | str) -> None:
        self._track, self._opened = track, contextlib.ExitStack()
        self._open()

    def _open(self) -> None:
        self.close()
        server = self._opened.enter_context(Server(self._track, image="raw-rgb"))
        self._client, self.length, self._races = self._opened.enter_context(Client(server.address)), server.length, 0

    def reset(self, place: Sequence[float]) -> None:
        """A TORCS that is old, or has failed, is replaced."""
        if self._races >= RECYCLE_AFTER_TRIALS:
            self._open()
        try:
            self.sensors: Sensors = self._client.reset(place)
        except TorcsError:
            self._open()
            self.sensors = self._client.reset(place)
        self.start, self._races = self.sensors, self._races + 1

    def step(self, command: Floats) -> None:
        self.sensors = self._client.step(*command.tolist())

    def close(self) -> None:
        self._opened.close()


class TorcsCars:
    """Like `envs.race.BuiltInCars`."""

    def __init__(self, track: Track | str, count: int, threads: int) -> None:
        checks.whole("in TORCS, the number of environments", count, 1, MAX_CARS)
        self._pool, self._cars = ThreadPoolExecutor(threads), [_Car(track) for _ in range(count)]
        self._map, self.length = self._pool.map if min(count, threads) > 1 else map, self._cars[0].length

    def place(self, index: int, place: Sequence[float]) -> None:
        self._cars[index].reset(place)

    def drive(self, commands: Floats) -> bool:
        if finite := bool(np.isfinite(commands).all()):
            list(self._map(_Car.step, self._cars, commands.reshape(-1, 2)))
        return finite

    def sensors(self) -> NDArray[np.float64]:
        readings = [(car.sensors, car.start) for car in self._cars]
        rows = [
            (
                now["distRaced"] - start["distRaced"],
                now["trackPos"] * Track.ROAD_EDGE_M,
                now["speedX"],
                now["damage"] - start["damage"],
            )
            for now, start in readings
        ]
        return np.array(rows).T.copy()

    def frames(self) -> Frames:
        return np.stack([car.sensors["frame"] for car in self._cars])[..., None]

    def pictures(self) -> Frames:
        return np.stack([car.sensors["rgb"] for car in self._cars])

    def close(self) -> None:
        self._pool.shutdown()
        for car in self._cars:
            car.close()
