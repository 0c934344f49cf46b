"""The built-in simulator of the race: fused with the networks that its kernels know, or a step at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyulerl import _core
from pyulerl.base import cuda
from pyulerl.base.checks import Floats, Frames, Rows
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.cuda import race as on_gpu
from pyulerl.networks.recurrent import Networks
from pyulerl.simulators.camera import COLOURS
from pyulerl.simulators.rollout import Act, Agent, rollout
from pyulerl.simulators.trials import Recorded, Records, Rules, Starts, checked_actions
from pyulerl.tracks.track import Circuit, Track


class Cars:
    """A car at each of these native starts. They see the "camera" or their "sensors"."""

    checked = staticmethod(checked_actions)

    def __init__(self, circuit: Circuit, starts: Records, rules: Rules, sees: str, threads: int = 1) -> None:
        self._arguments = circuit, starts, rules, sees, threads
        self._circuit, self._count, self._has_camera = circuit, len(starts), sees == "camera"
        self._native = _core.Cars(circuit.segments, starts, rules.native(), threads)
        self.drive, self.progress = self._native.drive, self._native.progress
        self.moments, self.outcomes = self._native.moments, self._native.outcomes

    def __len__(self) -> int:
        return self._count

    def observe(self, rows: Rows) -> NDArray[Any]:
        return self._native.frames(rows, False) if self._has_camera else self._native.sensors(rows)

    def step(self, rows: Rows, actions: Floats) -> Rows:
        self.drive(rows, actions)
        return self._native.running(rows)

    def restart(self, index: int, place: Sequence[float] | None) -> None:
        """Without a place, where it first started."""
        self._native.restart(
            index, self._arguments[1][index : index + 1] if place is None else self._circuit.locate(place)
        )

    def pictures(self) -> Frames:
        pictures: Frames = COLOURS[self._native.frames(np.arange(self._count), True)[..., 0]]
        return pictures

    def close(self) -> None:
        pass

    def __reduce__(self) -> tuple[Any, ...]:
        return Cars, self._arguments, self._native.state

    def __setstate__(self, state: bytes) -> None:
        self._native.state = state


class BuiltInSimulator:
    """`fuses=False` sends every agent through the general rollout, which gives the same bits."""

    def __init__(self, tracks: Sequence[Track], rules: Rules, *, fuses: bool = True) -> None:
        self._circuit, self._rules, self._fuses = Circuit(tracks), rules, fuses

    def run(self, agent: Agent, genomes: Floats, starts: Starts, compute: Compute) -> Records:
        if self._fuses and (networks := agent.networks(genomes)) is not None:
            if not compute.on_gpu:
                return self.run_fused(networks, starts, compute)
            with cuda.on_card():
                outcomes: Records = self.run_on_gpu(networks, starts).view(_core.OUTCOME)[..., 0]
                return outcomes
        if compute.on_gpu:
            raise InputError(f"the agent {agent.name} runs on the CPU; leave out the device cuda")
        batches = []
        for cars, act in self._batches(agent, genomes, starts, compute.threads):
            for _ in rollout(cars, act, agent.blame):
                pass
            batches.append(cars.outcomes())
        return np.concatenate(batches).reshape(len(genomes), -1)

    def run_fused(self, drivers: Networks, starts: Starts, compute: Compute, *, shortcuts: bool = True) -> Records:
        course = self._circuit.segments, self._located(starts)
        return _core.run_trials(*course, drivers.native(), self._rules.native(), compute.threads, shortcuts)

    def run_on_gpu(self, drivers: Networks, starts: Starts) -> Any:
        course = self._circuit.segments, self._located(starts)
        return on_gpu.run_trials(*course, drivers, self._rules.native(), self._rules.steps)

    def record(self, agent: Agent, genomes: Floats, starts: Starts) -> list[Recorded]:
        trials = []
        for cars, act in self._batches(agent, genomes, starts, 1):
            moments = np.stack([cars.moments(), *(cars.moments() for _ in rollout(cars, act, agent.blame))], axis=1)
            trials += [
                Recorded(end, path[: end["steps"] + 1]) for end, path in zip(cars.outcomes(), moments, strict=True)
            ]
        return trials

    def length(self, track: int) -> float:
        return self._circuit.tracks[track].length

    def close(self) -> None:
        pass

    def _batches(self, agent: Agent, genomes: Floats, starts: Starts, threads: int) -> Iterator[tuple[Cars, Act]]:
        located, count = self._located(starts), len(genomes) * len(starts.tracks)
        for first in range(0, count, agent.at_once):
            drivers, places = np.divmod(np.arange(first, min(first + agent.at_once, count)), len(located))
            yield Cars(self._circuit, located[places], self._rules, agent.sees, threads), agent.policy(genomes[drivers])

    def _located(self, starts: Starts) -> Records:
        return self._circuit.locate(starts.places, starts.tracks, starts.variations)
