"""Whole trials in TORCS, run natively on several servers at once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike

from pyulerl import _core, checks
from pyulerl.checks import Floats
from pyulerl.hardware import Compute
from pyulerl.race.driver import Drivers
from pyulerl.race.track import Track
from pyulerl.race.trials import START_LINE, Records, Rules, check_recording
from pyulerl.torcs.client import TIMEOUT_SECONDS, parse_address
from pyulerl.torcs.process import TorcsError
from pyulerl.torcs.server import Server

ATTEMPTS = 3
# TORCS is known to leak, and to corrupt its heap, over very many races.
RECYCLE_AFTER_TRIALS = 5000


class TorcsCourse:
    """Like `race.trials.Course`, with a server for each thread and track; or with the user's one `server`.

    Attributes:
        missed_ticks: (drivers, starts) of the last `run`.
        views: after a `run` that recorded, what the camera saw: (drivers, starts, steps + 1, 64, 64, 3) uint8.
        poses: likewise TORCS's own x, y and yaw, where the server sends them.
    """

    def __init__(
        self,
        tracks: Sequence[Track | str],
        places: ArrayLike = START_LINE,
        rules: Rules | None = None,
        *,
        server: str | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> None:
        self.tracks, self._rules, self._timeout = tracks, rules or Rules(), timeout
        self.start_at(places)
        self._foreign = None if server is None else parse_address(server)
        self._servers: dict[tuple[int, int], Server] = {}
        self._image = ""
        self._trials_served = 0

    def start_at(self, places: ArrayLike, quirks: Floats | None = None) -> None:
        """TORCS's car is as it is, so `quirks` have no effect."""
        self._places = checks.floats("places", places, (3,)).reshape(-1, 3)

    def length(self, track: int = 0) -> float:
        """In metres; for TORCS's own tracks, only after a `run`."""
        known = self.tracks[track]
        return known.length if isinstance(known, Track) else self._servers[0, track].length

    def run(self, drivers: Drivers, compute: Compute, *, record: bool = False) -> tuple[Records, Records]:
        shape = len(drivers), len(self.tracks) * len(self._places)
        steps = self._rules.steps + 1 if record else 0
        check_recording(shape[0] * shape[1] * steps, _core.FRAME_SIZE**2 * 3)
        outcomes, moments = np.zeros(shape, _core.OUTCOME), np.zeros((*shape, steps), _core.MOMENT)
        self.missed_ticks = np.zeros(shape, np.int32)
        self.views = np.zeros((*shape, steps, _core.FRAME_SIZE, _core.FRAME_SIZE, 3), np.uint8)
        self.poses = np.zeros((*shape, steps, 3), np.float32)
        image = "raw-rgb" if record else "raw-saturation"
        if image != self._image or self._trials_served > RECYCLE_AFTER_TRIALS * len(self._servers):
            self.close()
        self._image = image
        self._trials_served += outcomes.size

        # A trial whose server failed has no outcome yet. It is run again on a new server, never scored.
        failures = np.zeros(outcomes.size, int)
        while len(waiting := np.flatnonzero(outcomes["steps"] == 0)):
            addresses = self._addresses(min(compute.threads, len(waiting)))
            arrays = outcomes, self.missed_ticks, moments, self.views, self.poses
            for worker, trial, problem in _core.run_scr_trials(
                addresses, self._timeout, waiting, self._places, drivers.native(), self._rules.native(), *arrays
            ):
                failures[trial] += 1
                self._replace(worker, trial % shape[1] // len(self._places), problem, failures[trial])
        return outcomes, moments

    def close(self) -> None:
        while self._servers:
            self._servers.popitem()[1].close()
        self._trials_served = 0

    def _addresses(self, workers: int) -> list[list[tuple[str, int]]]:
        if self._foreign:
            return [[self._foreign] * len(self.tracks)]
        wanted = [(worker, track) for worker in range(workers) for track in range(len(self.tracks))]

        def start(key: tuple[int, int]) -> None:
            self._servers[key] = Server(self.tracks[key[1]], image=self._image)

        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(start, [key for key in wanted if key not in self._servers]))
        return [
            [parse_address(self._servers[worker, track].address) for track in range(len(self.tracks))]
            for worker in range(workers)
        ]

    def _replace(self, worker: int, track: int, problem: str, failures: int) -> None:
        if self._foreign:
            raise TorcsError("the server at {}:{}: {}".format(*self._foreign, problem))
        server = self._servers.pop((worker, track))
        server.close()
        if failures >= ATTEMPTS:
            raise TorcsError(f"TORCS failed {failures} times in one trial, last on port {server.port}: {problem}")
