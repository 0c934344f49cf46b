"""What the compressor is evolved on: telling a few frames apart, without labels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pyulerl.checks import Frames
from pyulerl.race.config import Compressor
from pyulerl.race.simulator import render
from pyulerl.race.track import Track


def lap_places(track: Track, settings: Compressor, rng: np.random.Generator) -> NDArray[np.float64]:
    """Evenly spaced, and a little off the axis as a driver would be."""
    places = rng.uniform(-1, 1, (settings.frames, 3)) * (0, settings.frame_offset_m, settings.frame_turn_rad)
    places[:, 0] = np.linspace(0, track.length, settings.frames, endpoint=False)
    return places


def collect_frames(tracks: Sequence[Track], settings: Compressor, seed: np.random.SeedSequence) -> Frames:
    """Frames from a lap, taken from each track in turn, followed by their mirror images."""
    rng = np.random.default_rng(seed)
    laps = [render(track, lap_places(track, settings, rng), threads=1) for track in tracks]
    frames = np.stack([laps[index % len(laps)][index] for index in range(settings.frames)])
    return np.concatenate([frames, frames[:, :, ::-1]])
