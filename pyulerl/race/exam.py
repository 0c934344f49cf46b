"""The trials that a generation of drivers is given, and the fitness that comes of them."""

from typing import TYPE_CHECKING

import numpy as np

from pyulerl.checks import Floats
from pyulerl.hardware import Compute
from pyulerl.race.config import Driving, RaceConfig
from pyulerl.race.driver import Drivers
from pyulerl.race.random_tracks import random_track
from pyulerl.race.track import Track
from pyulerl.race.trials import (
    ENDINGS,
    JITTER_M,
    JITTER_RAD,
    RANDOM_OFFSET_M,
    RANDOM_TURN_RAD,
    Course,
    Records,
    both_ways,
)

if TYPE_CHECKING:
    from pyulerl.torcs.course import TorcsCourse

_STREAM = 1
# The final exam has this many times the random trials of a generation's.
_FINAL_LENGTH = 16


def home_tracks(config: RaceConfig, sim: str) -> list[Track]:
    """With their mirror images, unless driver and simulator are both symmetric and one trial scores both."""
    tracks = [Track.load(track) for track in config.track]
    return tracks if config.driver.symmetric and sim == "builtin" else both_ways(tracks)


class Exam:
    """From the start line of the run's tracks, at `home`; and from random places, in the built-in simulator."""

    def __init__(
        self, config: RaceConfig, stage: Driving, home: "Course | TorcsCourse", stream: int, compute: Compute
    ) -> None:
        self._config, self._stage, self._home, self._stream, self._compute = config, stage, home, stream, compute
        seeds = config.stream(stream, _STREAM).spawn(stage.random_tracks)
        self._away = [random_track(seed) for seed in seeds] or both_ways([Track.load(track) for track in config.track])

    def fitness(self, drivers: Drivers, generation: int) -> Floats:
        """All drivers get the same starts and cars, which are new in each generation."""
        return self._sit(drivers, generation, 1)

    def final(self, drivers: Drivers) -> Floats:
        return self._sit(drivers, 0, _FINAL_LENGTH)

    def _sit(self, drivers: Drivers, number: int, length: int) -> Floats:
        stage = self._stage
        rng = np.random.default_rng(self._config.stream(self._stream, _STREAM, 1000 + number))
        fitness = self._at_home(drivers, length if isinstance(self._home, Course) else min(length, 4), rng)
        if stage.random_starts:
            fitness += stage.random_share * (self._away_from_home(drivers, length * stage.random_starts, rng) - fitness)
        return fitness

    def _at_home(self, drivers: Drivers, length: int, rng: np.random.Generator) -> Floats:
        """The lower score of a track and its mirror image, averaged over tracks and starts."""
        home, jittered = self._home, self._stage.jittered_starts * length
        starts = max(jittered, 1)
        places = rng.uniform(-1, 1, (starts, 3)) * (0, JITTER_M, JITTER_RAD) * bool(jittered)
        quirks = self._quirks(len(home.tracks) * starts, rng)
        if length > 1 and starts > 1:
            # A champion must also manage the plain trial, by which it is reported.
            places[0], quirks[::starts] = 0, (1, 1, 0)
        home.start_at(places, quirks)
        scores = home.run(drivers, self._compute)[0]["fitness"].reshape(
            len(drivers), len(self._config.track), -1, starts
        )
        fitness: Floats = scores.min(axis=2).mean(axis=(1, 2))
        return fitness

    def _away_from_home(self, drivers: Drivers, count: int, rng: np.random.Generator) -> Floats:
        stage = self._stage
        tracks = [self._away[index] for index in rng.integers(len(self._away), size=count)]
        places = rng.uniform(-1, 1, (count, 1, 3)) * [
            [(track.length, RANDOM_OFFSET_M, RANDOM_TURN_RAD)] for track in tracks
        ]
        if stage.run_up_m:
            # What fails is mostly the braking at the end of a long straight, which few places would lead to.
            curves = [track.curve_entries[rng.integers(len(track.curve_entries))] for track in tracks]
            places[:, 0, 0] = curves - stage.run_up_m * rng.uniform(0.1, 1, count)
        course = Course(tracks, places, self._config.trial.rules(), self._quirks(count, rng))
        return self._caution(course.run(drivers, self._compute)[0])

    def _caution(self, outcomes: Records) -> Floats:
        """Away from home, to stay on the track matters more than to be fast."""
        surplus = np.maximum(outcomes["distance_m"] - self._stage.enough_kmh / 3.6 * self._config.trial.seconds, 0)
        failed = outcomes["ending"] != ENDINGS.index("time")
        scores = outcomes["fitness"] - surplus - np.float32(self._stage.failure_m) * failed
        fitness: Floats = scores.mean(axis=1)
        return fitness

    def _quirks(self, count: int, rng: np.random.Generator) -> Floats:
        spread = self._stage.car_spread, self._stage.car_spread, self._stage.pitch_spread
        return (rng.uniform(-1, 1, (count, 3)) * spread + (1, 1, 0)).astype(np.float32)
