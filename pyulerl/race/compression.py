"""The compressor's stage: telling a few frames apart, without labels."""

import numpy as np
from numpy.typing import NDArray

from pyulerl.checks import Floats, Frames
from pyulerl.evolution import Stage
from pyulerl.hardware import Compute
from pyulerl.mpcnn import MPCNN, spread
from pyulerl.race.config import RaceConfig
from pyulerl.race.lineage import COMPRESSOR
from pyulerl.race.search import compressor_ranges, optimiser_of
from pyulerl.race.simulator import render
from pyulerl.race.track import Track

# Each use of randomness has its own stream; the driving stages' follow.
_FRAMES, _SEARCH = 0, 1


def with_mirrors(config: RaceConfig, frames: Frames) -> Frames:
    """The frames and then their mirror images, as this run's compressor gets them."""
    return config.driver.perceive(np.concatenate([frames, frames[:, :, ::-1]]))


def lap_places(config: RaceConfig) -> list[tuple[Track, NDArray[np.float64]]]:
    """Evenly spaced around a lap, on each track in turn, and off the axis as a driver would be."""
    settings, rng = config.compressor, np.random.default_rng(config.stream(_FRAMES))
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


def compressor_fitness(config: RaceConfig, genomes: Floats, frames: Frames, compute: Compute) -> Floats:
    return spread(MPCNN(genomes, config.driver.activation)(frames, threads=compute.threads, device=compute.device))


def compressor_stage(config: RaceConfig, compute: Compute) -> Stage:
    settings, frames = config.compressor, lap_frames(config)
    optimiser = optimiser_of(settings, 0.0, compressor_ranges(settings), config.stream(_SEARCH))
    return Stage(
        optimiser,
        lambda genomes, _: compressor_fitness(config, genomes, frames, compute),
        settings.generations,
        COMPRESSOR,
        acts=False,
    )
