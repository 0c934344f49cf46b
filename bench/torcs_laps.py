"""Records hard driving in real TORCS, and replays stretches of it through the built-in car."""

from typing import NamedTuple

import numpy as np

from pyulerl import _core, race, torcs
from pyulerl.tracks.track import Circuit

FIELDS = ("distRaced", "trackPos", "angle", "gear", "damage")
ROW = np.dtype([(name, float) for name in (*FIELDS, "vx", "vy", "yaw_rate", "pitch", "roll", "steer", "pedal")])


class Stretch(NamedTuple):
    track: race.Track
    rows: np.ndarray


def record(client, rng):
    """25 s at 50 Hz from a noisy driver that sees the range finders and changes its commands at 5 Hz."""
    sensors, rows = client.reset(), []
    daring, noise = rng.uniform(0.85, 1.15), rng.uniform(0, 0.12)
    for tick in range(1250):
        if tick % 10 == 0:
            ranges = sensors["track"]
            towards_room = np.radians(10 * (ranges.argmax() - 9)) if ranges[0] > 0 else 0
            steer = 0.8 * towards_room - 0.8 * sensors["angle"] + 0.12 * sensors["trackPos"] + rng.normal(0, noise)
            wanted = daring * np.sqrt(200 + 22 * max(ranges[8:11].max(), 0))
            pedal = 0.25 + 0.12 * (wanted - sensors["vel"][0]) + rng.normal(0, 2 * noise)
            command = np.clip([steer, pedal], -1, 1)
        rows.append((*(sensors[name] for name in FIELDS), *sensors["vel"], *sensors["pose"][4:], *command))
        sensors = client.step(*command, seconds=0.02)
    return np.array(rows, ROW)


def stretches(tracks, laps, seconds, seed):
    """Those that begin on the road and have no crash or spin."""
    rng, ticks, found = np.random.default_rng(seed), round(50 * seconds), []
    for track in map(race.Track.load, tracks):
        with torcs.Server(track, image="none", ticks=1) as server, torcs.Client(server.address) as client:
            for rows in (record(client, rng) for _ in range(laps)):
                for part in (rows[first : first + ticks + 1] for first in range(0, len(rows) - ticks, 50)):
                    calm = np.ptp(part["damage"]) == 0 and (abs(part["vy"]) < 0.3 * part["vx"] + 1).all()
                    if calm and abs(part["trackPos"][0]) < 1 and np.ptp(part["distRaced"]) > 5 * seconds:
                        found.append(Stretch(track, part))
    return found


def replay(stretch, model=None, circuits={}):  # noqa: B006 (a cache)
    first, circuit = (
        stretch.rows[0],
        circuits.get(stretch.track) or circuits.setdefault(stretch.track, Circuit([stretch.track])),
    )
    start = circuit.locate((first["distRaced"], _core.ROAD_EDGE_M * first["trackPos"], -first["angle"]))
    commands = np.stack([stretch.rows["steer"], stretch.rows["pedal"]], axis=1, dtype=np.float32)[:-1]
    motion = first["vy"], first["yaw_rate"], first["steer"], first["gear"]
    return _core.replay(commands, first["vx"], False, circuit.segments, start, model, motion)


def errors(stretch, model=None):
    """At each tick, ours less TORCS's: metres along the axis, metres to the left, and m/s."""
    rows, moments = stretch.rows, replay(stretch, model)
    along = moments["distance_m"] - (rows["distRaced"] - rows["distRaced"][0])
    return along, moments["left_m"] - _core.ROAD_EDGE_M * rows["trackPos"], moments["speed"] - rows["vx"]


def report(found, model=None):
    driven = np.array([0.02 * stretch.rows["vx"][1:].sum() for stretch in found])
    along, left, speed = np.array([[error[-1] for error in errors(stretch, model)] for stretch in found]).T
    miss = np.hypot(along, left) / driven
    print(
        f"{len(found)} stretches of TORCS at {np.mean([stretch.rows['vx'].mean() for stretch in found]):.0f} m/s: "
        f"ends {np.median(miss):.1%} away (median), {np.mean(miss < 0.05):.0%} within 5%, "
        f"drives {np.mean(along / driven):+.1%}, speed off by {np.mean(abs(speed)):.2f} m/s"
    )
