"""Trials: drivers on tracks, from the camera to the score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl import _core, checks
from pyulerl.checks import Floats
from pyulerl.cuda import race as on_gpu
from pyulerl.cuda import runtime
from pyulerl.errors import InputError
from pyulerl.hardware import Compute
from pyulerl.race.driver import Design, Drivers
from pyulerl.race.track import Circuit, Track, TrackLike

Records = NDArray[np.void]

STEPS_PER_SECOND = 5
PAPER_SECONDS = 25.0
MAX_SECONDS = 10_000.0
MAX_TRIALS = 10_000
MAX_RECORDING_BYTES = 1_000_000_000
JITTER_M, JITTER_RAD = 0.5, 0.01
RANDOM_OFFSET_M, RANDOM_TURN_RAD = 3.0, 0.1
START_LINE = (0.0, 0.0, 0.0)
ENDINGS = ("running", "time", "damage", "stalled", "strayed")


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


def check_recording(steps: int, bytes_each: int) -> None:
    if steps * bytes_each > MAX_RECORDING_BYTES:
        raise InputError(f"that would record {steps:,} steps; the limit is {MAX_RECORDING_BYTES // bytes_each:,}")


class Course:
    """A set of starts in the built-in simulator. Every driver gets one trial from each."""

    def __init__(
        self,
        tracks: Sequence[Track],
        places: ArrayLike = START_LINE,
        rules: Rules | None = None,
        quirks: Floats | None = None,
    ) -> None:
        self.tracks, self._circuit, self._rules = tracks, Circuit(tracks), rules or Rules()
        self.start_at(places, quirks)

    def start_at(self, places: ArrayLike, quirks: Floats | None = None) -> None:
        """
        Args:
            places: (P, 3), the same on each track in turn; or (tracks, P, 3).
            quirks: for each start, factors on the car's grip and power, and radians added to its camera's pitch.
        """
        by_track = np.asarray(places) if np.ndim(places) == 3 else [places] * len(self.tracks)
        self._starts = np.concatenate([self._circuit.locate(some, track) for track, some in enumerate(by_track)])
        self._quirks = quirks

    def run(
        self, drivers: Drivers, compute: Compute, *, record: bool = False, shortcuts: bool = True
    ) -> tuple[Records, Records]:
        """(drivers, starts) outcomes, and with `record` their (drivers, starts, steps + 1) moments."""
        check_recording(record * len(drivers) * len(self._starts) * self._rules.steps, _core.MOMENT.itemsize)
        if compute.on_gpu:
            outcomes, moments = map(runtime.download, self.run_on_gpu(drivers, record=record))
            return outcomes.view(_core.OUTCOME)[..., 0], moments.view(_core.MOMENT)[..., 0]
        course = self._circuit.segments, self._starts, self._quirks
        return _core.run_trials(*course, drivers.native(), self._rules.native(), record, compute.threads, shortcuts)

    def run_on_gpu(self, drivers: Drivers, *, record: bool = False) -> tuple[Any, Any]:
        course = self._circuit.segments, self._starts, self._quirks
        return on_gpu.run_trials(course, drivers, self._rules.native(), self._rules.steps, record)

    def length(self, track: int = 0) -> float:
        return self.tracks[track].length


def both_ways(tracks: Sequence[Track]) -> list[Track]:
    """Each track, followed by its mirror image."""
    return [side for track in tracks for side in (track, track.mirrored())]


def results_of(outcome: np.void) -> dict[str, Any]:
    return {name: float(outcome[name]) for name in ("fitness", "distance_m", "top_speed_kmh", "damage", "off_road")}


def places_of(moments: Records) -> Floats:
    """(N, 3), for trials that began on the start line."""
    return np.stack(
        [moments["distance_m"], moments["left_m"], np.arctan2(moments["heading_sin"], moments["heading_cos"])], axis=1
    )


def trajectory(moments: Records, world: Track | Floats | None) -> dict[str, NDArray[Any]]:
    """A trial from the start line as columns. The command in a row is the one that led there.

    `world` gives x, y and yaw: the track, or else those three as they were recorded.
    """
    places = places_of(moments)
    turn = places[:, 2] = np.unwrap(places[:, 2])
    if isinstance(world, Track):
        world = world.to_world(places).astype(np.float32)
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


def evaluate(
    compressor: ArrayLike,
    controllers: ArrayLike,
    track: TrackLike = "training",
    *,
    design: Design | None = None,
    seconds: float = PAPER_SECONDS,
    threads: int | None = None,
    device: str = "cpu",
) -> Floats:
    """The paper's fitness: the lower score of full trials on the track and on its mirror image.

    Args:
        compressor: (993,) for all controllers, or (N, 993), one for each.
        controllers: (N, 33), or (33,) for a single result.
        design: `run.design`. By default the paper's, or for controllers of 41 weights that of the recipe `best`.

    Returns:
        (N,) float32.
    """
    compute = Compute.of(threads, device)
    drivers = Drivers.checked(compressor, controllers, design, device=compute.device)
    course = Course(both_ways([Track.load(track)]), rules=Rules(seconds))
    if compute.on_gpu:  # the fitness is an outcome's first field
        scores = runtime.like(course.run_on_gpu(drivers)[0][..., 0], drivers.compressors, drivers.controllers)
    else:
        scores = course.run(drivers, compute)[0]["fitness"]
    fitness: Floats = scores.min(axis=1)
    return fitness[0] if drivers.controllers.ndim == 1 else fitness
