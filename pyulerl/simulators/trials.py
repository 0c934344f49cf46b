"""What a trial of the race is in any simulator: where it starts, when it ends, and what it measures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl import _core
from pyulerl.base import checks
from pyulerl.base.checks import Arrays, Floats, Frames
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.simulators.rollout import Agent
from pyulerl.tracks.track import Track

Records = NDArray[np.void]

STEPS_PER_SECOND = 5
PAPER_SECONDS = 25.0
MAX_SECONDS = 10_000.0
MAX_TRIALS = 10_000
JITTER_M, JITTER_RAD = 0.5, 0.01
RANDOM_OFFSET_M, RANDOM_TURN_RAD = 3.0, 0.1
START_LINE = (0.0, 0.0, 0.0)
FRAME = (_core.FRAME_SIZE, _core.FRAME_SIZE)
SENSORS = _core.RANGE_FINDERS + 3
RESULTS = ("fitness", "distance_m", "top_speed_kmh", "damage", "off_road")
MEASURES = (*RESULTS, "mean_offset_m", "roughness")


@dataclass(frozen=True)
class Rules:
    """When a trial ends. The defaults are the paper's full trial."""

    seconds: float = PAPER_SECONDS
    stop_on_damage: bool = False
    stall_seconds: float = 0.0
    stray_m: float = _core.BARRIER_M

    @property
    def steps(self) -> int:
        return round(checks.real("seconds", self.seconds, 1 / STEPS_PER_SECOND, MAX_SECONDS) * STEPS_PER_SECOND)

    def native(self) -> _core.TrialRules:
        return _core.TrialRules(
            self.steps, self.stop_on_damage, self.stray_m, math.ceil(self.stall_seconds * STEPS_PER_SECOND)
        )


class Starts(NamedTuple):
    """A row for each.

    Attributes:
        tracks: indices into a simulator's.
        places: metres along the axis, metres left of it, radians to the left.
        variations: factors on the built-in car's grip and power, and radians added to its camera's pitch.
    """

    tracks: NDArray[np.intp]
    places: NDArray[np.float64]
    variations: Floats

    @classmethod
    def on_each(cls, tracks: int, places: ArrayLike = START_LINE) -> "Starts":
        """The same places on each track in turn, in the plain car."""
        each = np.reshape(places, (-1, 3)).astype(float)
        plain = np.tile(np.array([1, 1, 0], np.float32), (tracks * len(each), 1))
        return cls(np.arange(tracks).repeat(len(each)), np.tile(each, (tracks, 1)), plain)

    def followed_by(self, others: "Starts") -> "Starts":
        columns: list[Any] = [np.concatenate(pair) for pair in zip(self, others, strict=True)]  # type: ignore[arg-type]
        return Starts(*columns)


class Recorded(NamedTuple):
    """One trial, with a row for its start and for each step. Only TORCS gives its RGB `views` and x, y, yaw."""

    outcome: np.void
    moments: Records
    views: Frames | None = None
    poses: Floats | None = None


class Simulator(Protocol):
    """Every genome gets one trial from each start."""

    def run(self, agent: Agent, genomes: Floats, starts: Starts, compute: Compute) -> Records:
        """(genomes, starts) outcomes. TORCS's have `missed_ticks` too."""

    def record(self, agent: Agent, genomes: Floats, starts: Starts) -> list[Recorded]:
        """Each genome's trials in turn."""

    def length(self, track: int) -> float:
        """In metres; of TORCS's own tracks, only after a trial there."""

    def close(self) -> None: ...


def spaces_for(sees: str) -> tuple[Any, Any]:
    """What a driver observes, and what it does."""
    from gymnasium.spaces import Box

    ranges, unbounded = _core.RANGE_FINDERS, np.finfo(np.float32).max
    high = np.array([*[_core.LONGEST_RANGE_M] * ranges, np.pi, unbounded, unbounded], np.float32)
    low = np.where(np.arange(SENSORS) < ranges, np.float32(-1), -high)
    seen = Box(0, 255, (*FRAME, 1), np.uint8) if sees == "camera" else Box(low, high)
    return seen, Box(-1, 1, (2,), np.float32)


def checked_actions(actions: Any, count: int) -> Floats:
    """Steering and pedal for each car, or the paper's three outputs."""
    array = checks.as_array("the actions", actions)
    if array.shape not in ((count, 2), (count, 3)):
        raise InputError(
            f"the actions must have shape ({count}, 2), steering and pedal for each row, not {array.shape}"
        )
    return checks.floats("actions", array, array.shape[1:])


def both_ways(tracks: Sequence[Track]) -> list[Track]:
    """Each track, followed by its mirror image."""
    return [side for track in tracks for side in (track, track.mirrored())]


def results_of(outcome: np.void) -> dict[str, Any]:
    return {name: float(outcome[name]) for name in RESULTS}


def places_of(moments: Records) -> Floats:
    """(N, 3), for trials that began on the start line."""
    return np.stack(
        [moments["distance_m"], moments["left_m"], np.arctan2(moments["heading_sin"], moments["heading_cos"])], axis=1
    )


def trajectory(trial: Recorded, track: Track | str) -> Arrays:
    """A trial from the start line as columns. The command in a row is the one that led there."""
    moments, places = trial.moments, places_of(trial.moments)
    turn = places[:, 2] = np.unwrap(places[:, 2])
    world = track.to_world(places).astype(np.float32) if isinstance(track, Track) else trial.poses
    assert world is not None
    place = {"x": world[:, 0], "y": world[:, 1], "yaw": np.unwrap(world[:, 2]), "turn_rad": turn}
    columns = {name: moments[name] for name in ("distance_m", "left_m", "damage", "pitch", "roll", "steer", "pedal")}
    return {
        "seconds": np.arange(len(moments)) / STEPS_PER_SECOND,
        **place,
        "speed_kmh": 3.6 * moments["speed"],
        **columns,
    }


def jittered_starts(count: int, seed: int) -> NDArray[np.float64]:
    """Places on the start line, up to 0.5 m aside and 0.01 rad askew. A larger count extends the same list."""
    rng = np.random.default_rng(checks.whole("seed", seed, 0, checks.MAX_SEED))
    return rng.uniform(-1, 1, (checks.whole("trials", count, 1, MAX_TRIALS), 3)) * (0, JITTER_M, JITTER_RAD)
