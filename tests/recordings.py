"""Replays the recordings of real TORCS in data/torcs/ through the built-in car, open loop."""

import functools
from pathlib import Path

import numpy as np

from pyulerl import _core
from pyulerl.tracks.track import Circuit, Track

FOLDER = Path(__file__).parent / "data" / "torcs"
TICKS_IN_3_S = 150

# The car is fitted to the first group and never sees the second. Neither has a spin or a crash in its first 3 s.
FITTED = ["throttle_100", "coast_v20", "brake_010_v30", "brake_100_v30", "circle_100", "circle_010"]
FITTED += ["turn_brake_v25", "grass_brake_v20", "grass_turn_v15", "train_follow"]
HELD_OUT = ["throttle_025", "brake_025_v30", "brake_100_v15", "circle_050", "slalom_v15", "leave_road_v20"]
HELD_OUT += ["train_straight"]
SPINS = ["turn_coast_v25", "grass_throttle"]


@functools.cache
def read(name):
    return np.genfromtxt(FOLDER / f"{name}.csv", delimiter=",", names=True)


def commands(rows):
    return np.stack([-rows["steer"], rows["accel"] - rows["brake"]], axis=1)[:-1].astype(np.float32)


def recorded_path(rows):
    """x + iy, yaw and forward speed, relative to the first row."""
    position = (rows["x"] - rows["x"][0] + 1j * (rows["y"] - rows["y"][0])) * np.exp(-1j * rows["yaw"][0])
    return position, np.unwrap(rows["yaw"]) - rows["yaw"][0], rows["vx"]


def replayed_path(name, rows, model=None):
    """The same from the built-in car."""
    left = turn = 0
    ground = {"grass": name.startswith("grass")}
    if name.startswith("leave_road"):  # it crosses the kerb of a straight
        left, turn, circuit = rows["left"][0], rows["yaw"][0], Circuit([Track.load("test-1")])
        ground = {"segments": circuit.segments, "start": circuit.locate((rows["dist"][0], left, turn))}
    moments = _core.replay(commands(rows), rows["vx"][0], model=model, **ground)
    position = (moments["distance_m"] + 1j * (moments["left_m"] - left)) * np.exp(-1j * turn)
    return position, np.unwrap(np.arctan2(moments["heading_sin"], moments["heading_cos"])) - turn, moments["speed"]


def errors_after_3_s(name, model=None):
    """How far apart the two cars end, and how much further ours drove, as shares of TORCS's distance."""
    rows = read(name)[: TICKS_IN_3_S + 1]
    real, ours = recorded_path(rows)[0], replayed_path(name, rows, model)[0]
    driven = abs(np.diff(real)).sum()
    return abs(ours[-1] - real[-1]) / driven, abs(np.diff(ours)).sum() / driven - 1
