"""Stock TORCS as a lock-step vision server, and its own robots as baselines."""

import contextlib
import os
import re
import shutil
from typing import Any, NoReturn

from pyulerl.base import checks
from pyulerl.base.errors import InputError
from pyulerl.simulators.trials import MAX_SECONDS, PAPER_SECONDS
from pyulerl.torcs import install, params, scene
from pyulerl.torcs.process import Sandbox, TorcsError, await_line
from pyulerl.tracks.track import Track, TrackLike

IMAGES = ("raw-saturation", "raw-rgb", "saturation", "rgb", "none")
ROBOTS = ("olethros", "bt", "berniw", "tita", "inferno")
_CAR = "car1-trb1"
_START_SECONDS = 120

_OVERLAYS = ("enable mirror", "driver board", "driver counter", "leader board", "debug info", "G graph", "arcade")
_SETTINGS: dict[str, dict[str, Any]] = {
    "drivers/driver/driver.xml": {
        "Robots/index/0": {
            "name": "driver",
            "team": "pyulerl",
            "car name": _CAR,
            "type": "robot",
            "skill level": "semi-pro",
        }
    },
    "config/raceengine.xml": {"Modules": {"track": "track", "simu": "simuv2", "graphic": "ssggraph"}},
    "config/sound.xml": {"Sound Settings": {"state": "disabled"}},
    "config/graph.xml": {
        # Skid marks would outlast a restart.
        "Graphic": {"smoke value": 0, "skid value": 0},
        "OpenGL Features": {"user texture sizelimit": 128},
        # The view from the bonnet with the car hidden, and no map.
        "Display Mode/0": {"camera head list": 0, "camera": 4, "map mode": 1} | dict.fromkeys(_OVERLAYS, 0),
    },
}


def load_track(source: TrackLike) -> Track | str:
    """One of our tracks, or the name of one that came with TORCS."""
    if isinstance(source, str) and not os.path.exists(source):  # noqa: PTH110 (Path.exists raises on a long layout)
        name = source.strip().lower()
        if name in install.find().track_folders():
            return name
    return Track.load(source)


def _prepare(sandbox: Sandbox, track: Track | str, *, visible: bool) -> list[str]:
    """Writes what a race on `track` needs, and gives the arguments that start it."""
    if isinstance(track, Track):
        name, category = scene.NAME, scene.CATEGORY
        scene.install(track, sandbox, visible=visible)
    else:
        folder = sandbox.torcs.track_folders()[track]
        name, category = folder.name, folder.parent.name
        for file in folder.iterdir():
            sandbox.link(f"tracks/{category}/{name}/{file.name}", file)
    race = {
        "Header": {"name": "trial"},
        "Tracks/1": {"name": name, "category": category},
        "Races/1": {"name": "trial"},
        "trial": {"type": "practice", "laps": 1000, "Starting Grid": {"rows": 1, "distance to start": 0.001}},
        "Drivers/1": {"module": "driver", "idx": 0},
    }
    for path, sections in (_SETTINGS | {"race.xml": race}).items():
        params.write(sandbox.root / path, sections)
    return ["-l", ".", "-L", ".", "-D", ".", "-r", "./race.xml"]


class Server(contextlib.AbstractContextManager["Server"]):
    """One TORCS process with one car on one track, answering SCR on a loopback port. Use it in a `with` block.

    Args:
        track: one of ours, or the name of one installed with TORCS.
        image: "raw-saturation", "raw-rgb", the vision forks' "saturation" or "rgb" as text, or "none".
        ticks: how many ticks of 0.02 s each action lasts.
        port: by default any free one.
        shortcuts: False also draws the triangles that cover no pixel, which gives the same frames more slowly.

    Attributes:
        address: "127.0.0.1:PORT".
        length: of the track, in metres.
    """

    def __init__(
        self,
        track: TrackLike = "training",
        *,
        image: str = IMAGES[0],
        ticks: int = 10,
        port: int = 0,
        shortcuts: bool = True,
    ) -> None:
        self.track = load_track(track)
        image = checks.choice("image", image, IMAGES)
        settings = {
            "image": image,
            "ticks": checks.whole("ticks", ticks, 1, 50),
            "port": checks.whole("port", port, 0, 65535),
        }
        self._sandbox = Sandbox(install.find())
        with contextlib.ExitStack() as unless_ready:
            unless_ready.callback(self.close)
            arguments = _prepare(self._sandbox, self.track, visible=image != "none")
            self.process = self._sandbox.start("torcs-bin", *arguments, shortcuts=int(shortcuts), **settings)
            bound, length = await_line(self.process, "ready", _START_SECONDS)
            self.port, self.length = int(bound), float(length)
            if isinstance(self.track, Track) and abs(self.length / self.track.length - 1) > 1e-3:
                raise TorcsError(f"TORCS makes the track {self.length:.1f} m long, not {self.track.length:.1f} m")
            unless_ready.pop_all()
        self.address = f"127.0.0.1:{self.port}"

    def close(self) -> None:
        self._sandbox.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a TORCS server cannot be copied or pickled, since it is a process")


def robot_trial(robot: str, track: TrackLike = "training", seconds: float = PAPER_SECONDS) -> dict[str, float]:
    """How one of TORCS's hand-coded robots does in our car, from the start line, under TORCS's own race loop."""
    robot, seconds = checks.choice("robot", robot, ROBOTS), checks.real("seconds", seconds, 0.2, MAX_SECONDS)
    loaded, torcs = load_track(track), install.find()
    entries = (torcs.data / "drivers" / robot / f"{robot}.xml").read_text(errors="replace")
    index = re.search(rf'<section name="(\d+)">(?:(?!</section>).)*"{_CAR}"', entries, re.DOTALL)
    if index is None:
        raise InputError(f"this TORCS's {robot} has no {_CAR}")
    with contextlib.closing(Sandbox(torcs)) as sandbox:
        # A copy, since some robots write what they learn beside their setups.
        shutil.copytree(torcs.data / "drivers" / robot, sandbox.root / "drivers" / robot)
        sandbox.link(f"drivers/{robot}/robot.so", torcs.lib / "drivers" / robot / f"{robot}.so")
        arguments = _prepare(sandbox, loaded, visible=False)
        process = sandbox.start("torcs-bin", *arguments, robot=robot, robot_index=index[1], seconds=seconds)
        figures = await_line(process, "result", _START_SECONDS + seconds)
    return dict(zip(("distance_m", "top_speed_kmh", "damage"), map(float, figures), strict=True))
