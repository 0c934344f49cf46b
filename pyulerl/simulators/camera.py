"""The built-in simulator's camera and car, each on its own."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from pyulerl import _core
from pyulerl.base import checks, cuda
from pyulerl.base.checks import Floats, Frames
from pyulerl.base.hardware import Compute
from pyulerl.cuda import race as on_gpu
from pyulerl.tracks.track import Circuit, Track, TrackLike

MAX_SPEED = 150.0
MATERIALS = ("sky", "road", "kerb", "grass", "barrier")
COLOURS = np.array([(120, 172, 214), (72, 74, 80), (238, 226, 214), (96, 146, 70), (190, 192, 198)], np.uint8)


def render(
    track: TrackLike,
    places: ArrayLike,
    *,
    tilt: ArrayLike | None = None,
    threads: int | None = None,
    device: str = "cpu",
) -> Frames:
    """What a car sees: (N, 3) places -> (N, 64, 64) uint8 saturation, top row first.

    A place is metres along the axis, metres left of it, and radians left of the track's direction. `tilt` is
    (N, 2), the camera's radians nose down and left side up; by default that of a car at rest.
    """
    return _draw(track, places, tilt, Compute.of(threads, device), scene=False)


def scene(track: TrackLike, places: ArrayLike, *, tilt: ArrayLike | None = None) -> Frames:
    """The same view for people: (N, 384, 384) indices into `MATERIALS`, and into their `COLOURS`."""
    return _draw(track, places, tilt, Compute.of(), scene=True)


def _draw(track: TrackLike, places: ArrayLike, tilt: ArrayLike | None, compute: Compute, *, scene: bool) -> Frames:
    circuit = _circuit(Track.load(track))
    located = circuit.locate(places)
    tilts = None if tilt is None else checks.floats("tilt", tilt, (*np.shape(places)[:-1], 2), batch=False)
    if compute.on_gpu:
        with cuda.on_card():
            frames: Frames = on_gpu.render(circuit.segments, located, tilts)
    else:
        frames = _core.render(circuit.segments, located, tilts, scene, compute.threads)
    return frames[0] if np.ndim(places) == 1 else frames


@functools.lru_cache(maxsize=8)
def _circuit(track: Track) -> Circuit:
    return Circuit([track])


def simulate(actions: ArrayLike, speed: float = 0.0, surface: str = "road") -> Floats:
    """The car alone on an endless "road" or "grass": (T, 2) steer and pedal at 50 Hz -> (T + 1, 4) x, y, yaw, speed.

    It starts at the origin heading +x, with y to the left. Steering is -1 full left, the pedal -1 full brake, and
    both are clipped to ±1. Speeds are m/s in the direction that the car points. The yaw is not wrapped.
    """
    commands = checks.floats("actions", actions, (2,)).clip(-1, 1)
    grass = checks.choice("surface", surface, ("road", "grass")) == "grass"
    moments = _core.replay(commands, checks.real("speed", speed, 0, MAX_SPEED), grass)
    yaw = np.unwrap(np.arctan2(moments["heading_sin"], moments["heading_cos"], dtype=np.float64))
    return np.stack([moments["distance_m"], moments["left_m"], yaw, moments["speed"]], axis=1, dtype=np.float32)
