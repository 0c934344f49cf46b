"""`pyulerl/Race-v0`"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyulerl import _core
from pyulerl.base import checks
from pyulerl.base.checks import Floats, Frames
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.envs.base import RENDER_MODES, Batch, Columns, Single, Vector
from pyulerl.race.evaluation import SIMULATORS, load_track
from pyulerl.simulators import builtin
from pyulerl.simulators.trials import (
    PAPER_SECONDS,
    RANDOM_OFFSET_M,
    RANDOM_TURN_RAD,
    STEPS_PER_SECOND,
    Rules,
    spaces_for,
)
from pyulerl.tracks.track import Circuit, Track, TrackLike

_INFO = ("distance_m", "left_m", "speed_kmh", "damage")
_METADATA = {"render_modes": RENDER_MODES, "render_fps": STEPS_PER_SECOND}


class Races(Batch):
    """
    Args:
        track: a name, a file or a layout; in TORCS, also one of its own.
        sim: "builtin", or "torcs", which starts a TORCS for each environment.
        random_starts: start anywhere on the track, up to 3 m aside and 0.1 rad askew.
        seconds: after which an episode is truncated; by default 25.
        sees: "camera", or "sensors" for SCR's 19 range finders, angle, position and speed.
    """

    LIMIT_OPTION = "seconds"

    def __init__(
        self,
        count: int,
        track: TrackLike = "training",
        sim: str = "builtin",
        random_starts: bool = False,
        seconds: float | None = None,
        threads: int | None = None,
        sees: str = "camera",
    ) -> None:
        sees, rules = (
            checks.choice("sees", sees, ("camera", "sensors")),
            Rules(PAPER_SECONDS if seconds is None else seconds),
        )
        self.observation_space, self.action_space = spaces_for(sees)
        self.step_limit, self._random_starts = rules.steps, random_starts
        loaded, compute = load_track(track, sim), Compute.of(threads)
        self._cars: Any
        if isinstance(loaded, Track) and checks.choice("sim", sim, SIMULATORS) == "builtin":
            circuit, self._length = Circuit([loaded]), loaded.length
            self._cars = builtin.Cars(circuit, circuit.locate(np.zeros((count, 3))), rules, sees, compute.threads)
        else:
            from pyulerl.torcs import cars

            self._cars = cars.Cars(loaded, count, rules, sees, compute.threads)
            self._length = self._cars.length
        self._progress: NDArray[np.float64] | None = None
        self._all, self._score = np.arange(count), np.zeros(count)

    def begin(self, index: int, rng: np.random.Generator) -> None:
        lowest, highest = (0, -RANDOM_OFFSET_M, -RANDOM_TURN_RAD), (self._length, RANDOM_OFFSET_M, RANDOM_TURN_RAD)
        self._cars.restart(index, rng.uniform(lowest, highest).tolist() if self._random_starts else None)
        self._progress = None

    def step(self, actions: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        commands: Floats = actions if actions.dtype == np.float32 else checks.floats("the action", actions, (2,))
        if not self._cars.drive(self._all, commands):
            raise InputError("the action must be finite")
        before = self._score
        self._read_progress()
        return self._score - before, np.zeros(len(before), bool)

    def observe(self) -> tuple[NDArray[Any], Columns]:
        progress = self._read_progress() if self._progress is None else self._progress
        return self._cars.observe(self._all), dict(zip(_INFO, progress, strict=False))

    def _read_progress(self) -> NDArray[np.float64]:
        progress: NDArray[np.float64] = self._cars.progress()
        self._progress, self._score = progress, progress[0] - _core.DAMAGE_COST * progress[3]
        return progress

    def pictures(self) -> Sequence[Frames]:
        return list(self._cars.pictures())

    def close(self) -> None:
        self._cars.close()


class RaceEnv(Single):
    BATCH, metadata = Races, _METADATA


class RaceVectorEnv(Vector):
    BATCH, metadata = Races, _METADATA
