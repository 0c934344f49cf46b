"""The frames that the race's compressor is evolved on."""

import numpy as np
from numpy.typing import NDArray

from pyulerl.base.checks import Floats, Frames
from pyulerl.race.config import RaceConfig
from pyulerl.simulators.builtin import BuiltInSimulator
from pyulerl.simulators.camera import render
from pyulerl.simulators.rollout import Agent
from pyulerl.simulators.trials import Starts, places_of
from pyulerl.tracks.track import Track

_STREAM = 0


def with_mirrors(config: RaceConfig, frames: Frames) -> Frames:
    """The frames and then their mirror images, as this run's compressor gets them."""
    return config.driver.perceive(np.concatenate([frames, frames[:, :, ::-1]]))


def lap_places(config: RaceConfig) -> list[tuple[Track, NDArray[np.float64]]]:
    """Evenly spaced around a lap, on each track in turn, and off the axis as a driver would be."""
    settings, rng = config.compressor, np.random.default_rng(config.stream(_STREAM))
    found = []
    for index in range(settings.frames):
        track = Track.load(config.track[index % len(config.track)])
        left, turn = rng.uniform(-1, 1, 2) * (settings.frame_offset_m, settings.frame_turn_rad)
        found.append((track, np.array([index / settings.frames * track.length, left, turn])))
    return found


def drawn_lap_frames(config: RaceConfig) -> Frames:
    return with_mirrors(config, np.stack([render(track, place, threads=1) for track, place in lap_places(config)]))


def lap_frames(config: RaceConfig) -> Frames:
    """What the compressor is evolved on, from the simulator of the first driving stage."""
    if config.sim == "builtin" or config.warm_up:
        return drawn_lap_frames(config)
    from pyulerl import torcs

    places = lap_places(config)
    frames: dict[int, Frames] = {}
    for track in dict.fromkeys(track for track, _ in places):
        with torcs.Server(track) as server, torcs.Client(server.address) as client:
            frames |= {index: client.reset(place)["frame"] for index, (on, place) in enumerate(places) if on == track}
    return with_mirrors(config, np.stack([frames[index] for index in range(len(places))]))


def driven_frames(config: RaceConfig, agent: Agent, genomes: Floats, rng: np.random.Generator) -> Frames:
    """From random moments of these drivers' trials in the built-in simulator."""
    track = Track.load(config.track[rng.integers(len(config.track))])
    trials = BuiltInSimulator([track], config.trial.rules()).record(agent, genomes, Starts.on_each(1))
    seen = rng.choice(np.concatenate([trial.moments[:-1] for trial in trials]), config.compressor.frames)
    tilts = np.stack([seen["pitch"], seen["roll"]], axis=1)
    return with_mirrors(config, render(track, places_of(seen), tilt=tilts, threads=1))
