"""Whole trials in TORCS, on several servers at once."""

import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from pyulerl import _core
from pyulerl.base.checks import Floats
from pyulerl.base.hardware import Compute
from pyulerl.simulators.rollout import Agent, rollout
from pyulerl.simulators.trials import Recorded, Records, Rules, Starts
from pyulerl.torcs.cars import Car
from pyulerl.torcs.client import TIMEOUT_SECONDS, parse_address
from pyulerl.torcs.process import TorcsError
from pyulerl.tracks.track import Track

ATTEMPTS = 3
_OUTCOME = np.dtype([*_core.OUTCOME.descr, ("missed_ticks", np.int32)])
_Result = TypeVar("_Result")


class TorcsSimulator:
    """With a server for each thread and track; or with the user's one `server`. Its car has no variations."""

    def __init__(
        self, tracks: Sequence[Track | str], rules: Rules, server: str | None = None, timeout: float = TIMEOUT_SECONDS
    ) -> None:
        self._tracks, self._rules, self._address, self._timeout = tracks, rules, server, timeout
        if server is not None:
            parse_address(server)
        self._cars: dict[tuple[int, int], Car] = {}
        self._image, self._stopped = "", threading.Event()

    def run(self, agent: Agent, genomes: Floats, starts: Starts, compute: Compute) -> Records:
        def drive(car: Car, genome: Floats) -> tuple[Any, ...]:
            if (networks := agent.networks(genome)) is None:
                steps: Iterator[object] = rollout(car, agent.policy(genome), agent.blame)
            else:
                steps = iter(functools.partial(car.drive_natively, networks.native()), False)
            for _ in steps:
                if self._stopped.is_set():
                    break
            return (*car.client.native.outcome().item(), car.client.missed_ticks)

        image = "raw-saturation" if agent.sees == "camera" else "none"
        threads = 1 if self._address else min(compute.threads, agent.at_once)
        return np.array(self._each(drive, agent, genomes, starts, image, threads), _OUTCOME).reshape(len(genomes), -1)

    def record(self, agent: Agent, genomes: Floats, starts: Starts) -> list[Recorded]:
        def drive(car: Car, genome: Floats) -> Recorded:
            def moment() -> tuple[Any, ...]:
                sensors = car.client.sensors()
                return car.client.native.moment()[0], sensors["rgb"], sensors["pose"][[0, 1, 3]]

            rows = [moment(), *(moment() for _ in rollout(car, agent.policy(genome), agent.blame))]
            return Recorded(car.client.native.outcome()[0], *map(np.array, zip(*rows, strict=True)))

        return self._each(drive, agent, genomes, starts, "raw-rgb", 1)

    def length(self, track: int) -> float:
        return next(car.length for (_, on), car in self._cars.items() if on == track)

    def close(self) -> None:
        while self._cars:
            self._cars.popitem()[1].close()

    def _each(
        self,
        drive: Callable[[Car, Floats], _Result],
        agent: Agent,
        genomes: Floats,
        starts: Starts,
        image: str,
        threads: int,
    ) -> list[_Result]:
        if image != self._image:
            self.close()
        self._image, count = image, len(genomes) * len(starts.tracks)
        waiting, results = iter(range(count)), dict[int, _Result]()

        def work(worker: int) -> None:
            try:
                while not self._stopped.is_set() and (trial := next(waiting, None)) is not None:
                    driver, start = divmod(trial, len(starts.tracks))
                    car = self._car(worker, int(starts.tracks[start]), agent.sees)
                    results[trial] = self._attempt(
                        drive, car, genomes[driver : driver + 1], starts.places[start].tolist()
                    )
            except BaseException:
                self._stopped.set()
                raise

        self._stopped.clear()
        with ThreadPoolExecutor(max(threads - 1, 1)) as pool:
            try:
                helpers = [pool.submit(work, worker) for worker in range(1, min(threads, count))]
                work(0)
                for helper in helpers:
                    helper.result()
            finally:
                self._stopped.set()
        return [results[trial] for trial in range(count)]

    def _car(self, worker: int, track: int, sees: str) -> Car:
        if (worker, track) not in self._cars:
            self._cars[worker, track] = Car(self._tracks[track], self._image, self._address, self._timeout)
        self._cars[worker, track].sees = sees
        return self._cars[worker, track]

    def _attempt(
        self, drive: Callable[[Car, Floats], _Result], car: Car, genome: Floats, place: list[float]
    ) -> _Result:
        """A trial whose server fails is run again on a new one, and never scored."""
        for failures in range(1, ATTEMPTS + 1):
            try:
                car.begin(place, self._rules)
                return drive(car, genome)
            except TorcsError as error:
                car.close()
                if self._address or self._stopped.is_set() or not error.may_pass:
                    raise
                problem = f"TORCS failed {failures} times in one trial; last, {error}"
        raise TorcsError(problem)
