"""The trials that a generation of drivers is given, and the measures that come of them."""

import functools

import numpy as np

from pyulerl import _core
from pyulerl.acting.config import LAST
from pyulerl.acting.stages import VALIDATION, Objective
from pyulerl.base.checks import Floats, Frames
from pyulerl.base.hardware import Compute
from pyulerl.race.config import Driving, RaceConfig
from pyulerl.race.driver import agent_for
from pyulerl.race.evaluation import open_simulator
from pyulerl.race.frames import driven_frames, lap_frames
from pyulerl.simulators.builtin import BuiltInSimulator
from pyulerl.simulators.rollout import Agent, Measures
from pyulerl.simulators.trials import (
    JITTER_M,
    JITTER_RAD,
    MEASURES,
    RANDOM_OFFSET_M,
    RANDOM_TURN_RAD,
    Records,
    Starts,
    both_ways,
)
from pyulerl.tracks.generator import random_track
from pyulerl.tracks.track import Track

# Streams 0 and 1 are the compressor's. Each driving stage has one after those, with these three within it.
_FIRST_STREAM = 2
_SEARCH, _TRIALS, _INTERLEAVING = range(3)
_COLLECTORS = 8
# Validation has this many times the random trials of a generation; in TORCS, the second.
_VALIDATION_LENGTH, _VALIDATION_LENGTH_IN_TORCS = 16, 4


class RaceObjective(Objective):
    def __init__(self, config: RaceConfig, compute: Compute) -> None:
        self._config, self._compute, self.agent = config, compute, agent_for(config.driver, config.agent)
        self._trials: dict[str, _Trials] = {}

    def first_frames(self) -> Frames:
        return lap_frames(self._config)

    def frames_seen(self, stage: str, ranked: Floats, generation: int) -> tuple[Frames, np.random.SeedSequence]:
        for_frames, for_search = self._config.stream(self._stream(stage), _INTERLEAVING, generation).spawn(2)
        return driven_frames(
            self._config, self.agent, ranked[-_COLLECTORS:], np.random.default_rng(for_frames)
        ), for_search

    def measures(self, stage: str, genomes: Floats, generation: int) -> Measures:
        if stage not in self._trials:
            sim = self._config.sim if stage == LAST else "builtin"
            self._trials[stage] = _Trials(
                self._config, self._config.stages[stage], sim, self._stream(stage), self.agent
            )
        return self._trials[stage].measures(genomes, generation, self._compute)

    def is_noisy(self, stage: str) -> bool:
        return bool(self._config.stages[stage].noisy)

    def search_stream(self, stage: str) -> np.random.SeedSequence:
        return self._config.stream(self._stream(stage), _SEARCH)

    def close(self) -> None:
        for trials in self._trials.values():
            trials.home.close()

    def _stream(self, stage: str) -> int:
        return _FIRST_STREAM + list(self._config.stages).index(stage)


@functools.lru_cache(maxsize=16)
def _generated_tracks(seed: int, stream: int, count: int) -> list[Track]:
    """Kept, since a run on a cluster is taken up again every few seconds."""
    return [random_track(each) for each in np.random.SeedSequence(seed, spawn_key=(stream, _TRIALS)).spawn(count)]


class _Trials:
    """From the start line of the run's tracks, at `home`; and from random places, in the built-in simulator."""

    def __init__(self, config: RaceConfig, stage: Driving, sim: str, stream: int, agent: Agent) -> None:
        self._config, self._stage, self._stream, self._agent, self._in_torcs = (
            config,
            stage,
            stream,
            agent,
            sim == "torcs",
        )
        own = [Track.load(track) for track in config.track]
        # Where driver and simulator are both symmetric, one trial scores a track and its mirror image.
        home = own if config.driver.symmetric and not config.agent.is_users and not self._in_torcs else both_ways(own)
        generated = _generated_tracks(config.seed, stream, stage.random_tracks) if stage.random_starts else []
        self._home_count, self._away = len(home), generated or both_ways(own)
        self._builtin = BuiltInSimulator([*home, *self._away], config.trial.rules())
        self.home = open_simulator(sim, home, config.trial.rules()) if self._in_torcs else self._builtin

    def measures(self, genomes: Floats, generation: int, compute: Compute) -> Measures:
        """All drivers get the same starts and cars, which are new in each generation."""
        stage, length = self._stage, _VALIDATION_LENGTH if generation == VALIDATION else 1
        rng = np.random.default_rng(self._config.stream(self._stream, _TRIALS, 1000 + generation))
        home = self._home_starts(min(length, _VALIDATION_LENGTH_IN_TORCS) if self._in_torcs else length, rng)
        if not stage.random_starts:
            return self._at_home(self.home.run(self._agent, genomes, home, compute))
        away = self._away_starts(length * stage.random_starts, rng)
        if self._in_torcs:
            outcomes = [
                self.home.run(self._agent, genomes, home, compute),
                self._builtin.run(self._agent, genomes, away, compute),
            ]
        else:
            outcomes = np.split(
                self._builtin.run(self._agent, genomes, home.followed_by(away), compute), [len(home.tracks)], axis=1
            )
        near, far = self._at_home(outcomes[0]), self._away_from_home(outcomes[1])
        return {name: near[name] + stage.random_share * (far[name] - near[name]) for name in near}

    def _names(self) -> tuple[str, ...]:
        return MEASURES if self._stage.fitness else MEASURES[:1]

    def _home_starts(self, length: int, rng: np.random.Generator) -> Starts:
        jittered = self._stage.jittered_starts * length
        count = max(jittered, 1)
        places = rng.uniform(-1, 1, (count, 3)) * (0, JITTER_M, JITTER_RAD) * bool(jittered)
        variations = self._variations(self._home_count * count, rng)
        if length > 1 and count > 1:
            # A champion must also manage the plain trial, by which it is reported.
            places[0], variations[::count] = 0, (1, 1, 0)
        return Starts.on_each(self._home_count, places)._replace(variations=variations)

    def _away_starts(self, count: int, rng: np.random.Generator) -> Starts:
        chosen = rng.integers(len(self._away), size=count)
        tracks = [self._away[index] for index in chosen]
        places = rng.uniform(-1, 1, (count, 3)) * [(track.length, RANDOM_OFFSET_M, RANDOM_TURN_RAD) for track in tracks]
        if self._stage.run_up_m:
            # What fails is mostly the braking at the end of a long straight, which few places would lead to.
            curves = [track.curve_entries[rng.integers(len(track.curve_entries))] for track in tracks]
            places[:, 0] = curves - self._stage.run_up_m * rng.uniform(0.1, 1, count)
        return Starts(self._home_count + chosen, places, self._variations(count, rng))

    def _variations(self, count: int, rng: np.random.Generator) -> Floats:
        spread = self._stage.car_spread, self._stage.car_spread, self._stage.pitch_spread
        return (rng.uniform(-1, 1, (count, 3)) * spread + (1, 1, 0)).astype(np.float32)

    def _at_home(self, outcomes: Records) -> Measures:
        """Of the lower-scoring of a track and its mirror image, averaged over tracks and starts."""
        tracks = len(self._config.track)
        sides = outcomes.reshape(len(outcomes), tracks, self._home_count // tracks, -1)
        is_first = sides["fitness"][:, :, 0] <= sides["fitness"][:, :, -1]
        return {
            name: np.where(is_first, sides[name][:, :, 0], sides[name][:, :, -1]).mean(axis=(1, 2))
            for name in self._names()
        }

    def _away_from_home(self, outcomes: Records) -> Measures:
        """There, to stay on the track matters more to the fitness than to be fast."""
        surplus = np.maximum(outcomes["distance_m"] - self._stage.enough_kmh / 3.6 * self._config.trial.seconds, 0)
        fitness = (
            outcomes["fitness"] - surplus - np.float32(self._stage.failure_m) * (outcomes["ending"] != _core.TIME_UP)
        )
        return {name: (fitness if name == "fitness" else outcomes[name]).mean(axis=1) for name in self._names()}
