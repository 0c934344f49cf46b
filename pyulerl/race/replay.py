"""A recorded trial, for people to look at."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pyulerl import _core
from pyulerl.base.checks import Arrays, Floats, Frames
from pyulerl.base.errors import InputError
from pyulerl.networks.mpcnn import MPCNN, saturation, unit_length
from pyulerl.race.driver import agent_around
from pyulerl.race.evaluation import NO_GENES, load_track, open_simulator
from pyulerl.simulators.builtin import Cars
from pyulerl.simulators.camera import render, scene
from pyulerl.simulators.rollout import ONLY_ROW, Agent
from pyulerl.simulators.trials import STEPS_PER_SECOND, Rules, Starts, results_of, trajectory
from pyulerl.tracks.track import Circuit, Track, TrackLike


class Perception(NamedTuple):
    """The frame as the agent gets it; and from a compressor, each layer's maps and the features."""

    frame: Frames
    maps: list[Floats]
    features: Floats


@dataclass(frozen=True)
class Replay:
    """
    Attributes:
        track: ours, or the name of one of TORCS's own.
        columns: a row per step, like `run.trajectory`.
        views: from TORCS, its (steps + 1, 64, 64, 3) RGB frames; otherwise None.
        networks: the driver's, if they are the built-in ones with a compressor.
    """

    track: Track | str
    results: dict[str, Any]
    columns: Arrays
    views: Frames | None = None
    networks: Any = None
    sees: str = "camera"

    @property
    def seconds(self) -> float:
        return float(self.columns["seconds"][-1])

    def step_at(self, seconds: float) -> int:
        return min(max(int(seconds * STEPS_PER_SECOND + 1e-6), 0), len(self.columns["seconds"]) - 1)

    def at(self, seconds: float) -> dict[str, float]:
        """Every column at any time. Motion is interpolated; the command is the one in force."""
        step = self.step_at(seconds)
        following = min(step + 1, len(self.columns["seconds"]) - 1)
        share = min(max(seconds * STEPS_PER_SECOND - step, 0), 1)
        state = {
            name: float(column[step] + share * (column[following] - column[step]))
            for name, column in self.columns.items()
        }
        return state | {
            name: float(self.columns[name][index])
            for name, index in (("steer", following), ("pedal", following), ("damage", step))
        }

    def scene(self, seconds: float) -> Frames:
        """The view from the seat: (384, 384) indices into `MATERIALS`, or from TORCS (64, 64, 3) RGB."""
        if self.views is not None:
            view: Frames = self.views[self.step_at(seconds)]
            return view
        return self._draw(scene, seconds)

    def perception(self, step: int) -> Perception:
        frame = self._draw(render, step / STEPS_PER_SECOND) if self.views is None else saturation(self.views[step])
        if self.networks is None:
            return Perception(frame, [], np.zeros(0, np.float32))
        built = self.networks.architecture
        frame = _core.clean(frame).reshape(frame.shape) if built.cleans else frame
        maps = MPCNN(self.networks.compressors[0], built.activation, built.shape).feature_maps(frame)
        return Perception(frame, maps, maps[-1].ravel() if built.raw_features else unit_length(maps[-1].ravel()))

    def ranges(self, seconds: float) -> Floats:
        """What the built-in range finders show there, from left to right."""
        if not isinstance(self.track, Track):
            raise InputError("the built-in range finders know only our own tracks")
        circuit, state = Circuit([self.track]), self.at(seconds)
        start = circuit.locate([state[name] for name in ("distance_m", "left_m", "turn_rad")])
        ranges: Floats = Cars(circuit, start, Rules(), "sensors").observe(ONLY_ROW)[0, : _core.RANGE_FINDERS]
        return ranges

    def _draw(self, camera: Any, seconds: float) -> Frames:
        state = self.at(seconds)
        frame: Frames = camera(
            self.track,
            [state[name] for name in ("distance_m", "left_m", "turn_rad")],
            tilt=(state["pitch"], state["roll"]),
        )
        return frame


def record_trial(agent: Agent, genome: Floats, track: Track | str, sim: str, seconds: float) -> Replay:
    with contextlib.closing(open_simulator(sim, [track], Rules(seconds))) as simulator:
        (trial,) = simulator.record(agent, genome[None], Starts.on_each(1))
    columns = trajectory(trial, track)
    return Replay(track, results_of(trial.outcome), columns, trial.views, agent.networks(genome[None]), agent.sees)


def replay_of(policy: Callable[..., Any], track: TrackLike, *, seconds: float, sim: str) -> Replay:
    """Of any `policy(frame) -> (steer, pedal)`."""
    return record_trial(agent_around(policy, None), NO_GENES, load_track(track, sim), sim, seconds)
