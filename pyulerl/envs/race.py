"""`pyulerl/Race-v0`"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from pyulerl import _core, checks
from pyulerl.checks import Floats, Frames
from pyulerl.envs.base import RENDER_MODES, Batch, Columns, Single, Vector
from pyulerl.errors import InputError
from pyulerl.hardware import Compute
from pyulerl.mpcnn import FRAME
from pyulerl.race.courses import SIMULATORS, load_track
from pyulerl.race.simulator import COLOURS
from pyulerl.race.track import Circuit, Track, TrackLike
from pyulerl.race.trials import PAPER_SECONDS, RANDOM_OFFSET_M, RANDOM_TURN_RAD, START_LINE, STEPS_PER_SECOND, Rules

if TYPE_CHECKING:
    from pyulerl.torcs.cars import TorcsCars

_SENSORS = ("distance_m", "left_m", "speed_kmh", "damage")
_METADATA = {"render_modes": RENDER_MODES, "render_fps": STEPS_PER_SECOND}


class BuiltInCars:
    def __init__(self, track: Track, count: int, threads: int) -> None:
        self.length, self._circuit = track.length, Circuit([track])
        self._start_line = self._circuit.locate(START_LINE)
        self._native = _core.Cars(self._circuit.segments, count, threads)
        self.drive, self.sensors = self._native.drive, self._native.sensors

    def place(self, index: int, place: Sequence[float]) -> None:
        self._native.place(index, self._start_line if place is START_LINE else self._circuit.locate(place))

    def frames(self) -> Frames:
        return self._native.frames(False)

    def pictures(self) -> Frames:
        pictures: Frames = COLOURS[self._native.frames(True)[..., 0]]
        return pictures

    def close(self) -> None:
        pass


class Races(Batch):
    """
    Args:
        track: a name, a file or a layout; in TORCS, also one of its own.
        sim: "builtin", or "torcs", which starts a TORCS for each environment.
        random_starts: start anywhere on the track, up to 3 m aside and 0.1 rad askew.
        seconds: after which an episode is truncated.
    """

    def __init__(
        self,
        count: int,
        track: TrackLike = "training",
        sim: str = "builtin",
        random_starts: bool = False,
        seconds: float = PAPER_SECONDS,
        threads: int | None = None,
    ) -> None:
        self.observation_space, self.action_space = Box(0, 255, (*FRAME, 1), np.uint8), Box(-1, 1, (2,), np.float32)
        self.step_limit, self._random_starts = Rules(seconds).steps, random_starts
        loaded, compute = load_track(track, sim), Compute.of(threads)
        self._cars: BuiltInCars | TorcsCars
        if checks.choice("sim", sim, SIMULATORS) == "builtin":
            self._cars = BuiltInCars(Track.load(loaded), count, compute.threads)
        else:
            from pyulerl.torcs import cars

            self._cars = cars.TorcsCars(loaded, count, compute.threads)
        self._sensors: NDArray[np.float64] | None = None
        self._score = np.zeros(count)

    def begin(self, index: int, rng: np.random.Generator) -> None:
        place: Sequence[float] = START_LINE
        if self._random_starts:
            place = rng.uniform(
                (0, -RANDOM_OFFSET_M, -RANDOM_TURN_RAD), (self._cars.length, RANDOM_OFFSET_M, RANDOM_TURN_RAD)
            ).tolist()
        self._cars.place(index, place)
        self._sensors = None

    def step(self, actions: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        commands: Floats = actions if actions.dtype == np.float32 else checks.floats("the action", actions, (2,))
        if not self._cars.drive(commands):
            raise InputError("the action must be finite")
        self._sensors, before = self._cars.sensors(), self._score
        self._score = self._sensors[0] - _core.DAMAGE_COST * self._sensors[3]
        return self._score - before, np.zeros(len(before), bool)

    def observe(self) -> tuple[Frames, Columns]:
        if self._sensors is None:
            self._sensors = self._cars.sensors()
            self._score = self._sensors[0] - _core.DAMAGE_COST * self._sensors[3]
        return self._cars.frames(), dict(zip(_SENSORS, self._sensors, strict=False))

    def pictures(self) -> Sequence[Frames]:
        return list(self._cars.pictures())

    def close(self) -> None:
        self._cars.close()


class RaceEnv(Single):
    BATCH, metadata = Races, _METADATA


class RaceVectorEnv(Vector):
    BATCH, metadata = Races, _METADATA
