"""Trials: drivers on tracks, from the camera to the score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl import _core, checks
from pyulerl.checks import Floats
from pyulerl.errors import InputError
from pyulerl.hardware import Compute
from pyulerl.mpcnn import activation_code
from pyulerl.race.track import Circuit, Track, TrackLike

Records = NDArray[np.void]

STEPS_PER_SECOND = 5
PAPER_SECONDS = 25.0
MAX_SECONDS = 10_000.0
MAX_TRIALS = 10_000
MAX_RECORDED_STEPS = 20_000_000
JITTER_M, JITTER_RAD = 0.5, 0.01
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

    @property
    def stall_steps(self) -> int:
        return int(np.ceil(self.stall_seconds * STEPS_PER_SECOND))


class Course:
    """A set of starts on one or more tracks. Every driver gets one trial from each."""

    def __init__(self, tracks: Sequence[Track], places: ArrayLike = START_LINE, rules: Rules | None = None) -> None:
        self._circuit = Circuit(tracks)
        self._starts = self._circuit.locate_on_all(places)
        self._rules = rules or Rules()

    @classmethod
    def both_ways(cls, tracks: Sequence[Track], rules: Rules | None = None) -> "Course":
        """The start line of each track, followed by that of its mirror image."""
        return cls([side for track in tracks for side in (track, track.mirrored())], START_LINE, rules)

    def run(
        self, compressors: Floats, controllers: Floats, activation: str, compute: Compute, *, record: bool = False
    ) -> tuple[Records, Records]:
        """(drivers, starts) outcomes, and with `record` their (drivers, starts, steps + 1) moments."""
        rules = self._rules
        steps = controllers.size // _core.CONTROLLER_WEIGHTS * len(self._starts) * rules.steps
        if record and steps > MAX_RECORDED_STEPS:
            raise InputError(f"that would record {steps:,} steps; the limit is {MAX_RECORDED_STEPS:,}")
        return _core.run_trials(
            self._circuit.segments,
            self._starts,
            compressors,
            controllers,
            activation_code(activation),
            rules.steps,
            rules.stop_on_damage,
            rules.stray_m,
            rules.stall_steps,
            record,
            compute.threads,
        )


def paper_fitness(outcomes: Records) -> Floats:
    """For `Course.both_ways`: the lower score of a track and its mirror image, averaged over the tracks."""
    scores = outcomes["fitness"]
    fitness: Floats = np.minimum(scores[:, 0::2], scores[:, 1::2]).mean(axis=1)
    return fitness


def trajectory(track: Track, moments: Records, start_m: float = 0.0) -> dict[str, NDArray[np.floating]]:
    """One trial's moments as columns, with the car's place in the world. The command is the one that led there."""
    turn = np.arctan2(moments["heading_sin"], moments["heading_cos"])
    x, y, yaw = track.to_world(np.stack([start_m + moments["distance_m"], moments["left_m"], turn], axis=1)).T
    columns = {name: moments[name] for name in ("distance_m", "left_m", "damage", "pitch", "steer", "pedal")}
    seconds = np.arange(len(moments)) / STEPS_PER_SECOND
    world = {"x": x, "y": y, "yaw": np.unwrap(yaw)}
    return {"seconds": seconds, **world, "turn_rad": turn, "speed_kmh": 3.6 * moments["speed"], **columns}


def jittered_starts(count: int, seed: int) -> NDArray[np.float64]:
    """Places on the start line, up to 0.5 m aside and 0.01 rad askew. A larger count extends the same list."""
    rng = np.random.default_rng(checks.whole("seed", seed, 0, checks.MAX_SEED))
    return rng.uniform(-1, 1, (checks.whole("trials", count, 1, MAX_TRIALS), 3)) * (0, JITTER_M, JITTER_RAD)


def evaluate(
    compressor: ArrayLike,
    controllers: ArrayLike,
    track: TrackLike = "training",
    *,
    activation: str = "tanh",
    seconds: float = PAPER_SECONDS,
    threads: int | None = None,
    device: str = "cpu",
) -> Floats:
    """The paper's fitness: the lower score of full trials on the track and on its mirror image.

    Args:
        compressor: (993,) for all controllers, or (N, 993), one for each.
        controllers: (N, 33), or (33,) for a single result.

    Returns:
        (N,) float32.
    """
    compressors = checks.floats("compressor", compressor, (_core.COMPRESSOR_WEIGHTS,))
    genomes = checks.floats("controllers", controllers, (_core.CONTROLLER_WEIGHTS,))
    if compressors.ndim == 2:
        compressors, genomes = checks.paired("compressor", compressors, 1, "controllers", genomes, 1)
    course = Course.both_ways([Track.load(track)], Rules(seconds))
    fitness = paper_fitness(course.run(compressors, genomes, activation, Compute.of(threads, device))[0])
    return fitness[0] if genomes.ndim == 1 else fitness
