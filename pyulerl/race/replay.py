"""A recorded trial, for people to look at."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from pyulerl.checks import Floats, Frames
from pyulerl.hardware import Compute
from pyulerl.mpcnn import MPCNN, saturation, unit_length
from pyulerl.race.courses import open_course
from pyulerl.race.driver import Drivers
from pyulerl.race.simulator import render, scene
from pyulerl.race.track import Track
from pyulerl.race.trials import STEPS_PER_SECOND, Course, Rules, results_of, trajectory


class Perception(NamedTuple):
    """The compressor's input, each layer's maps, and the features as the controller gets them."""

    frame: Frames
    maps: list[Floats]
    features: Floats


@dataclass(frozen=True)
class Replay:
    """
    Attributes:
        track: ours, or the name of one of TORCS's own.
        columns: a row per step, like `run.trajectory`.
        views: from TORCS, its (steps + 1, 64, 64, 3) RGB frames; otherwise None.
    """

    driver: Drivers
    track: Track | str
    results: dict[str, Any]
    columns: dict[str, NDArray[Any]]
    views: Frames | None

    @property
    def seconds(self) -> float:
        return float(self.columns["seconds"][-1])

    def step_at(self, seconds: float) -> int:
        return min(max(int(seconds * STEPS_PER_SECOND + 1e-6), 0), len(self.columns["seconds"]) - 1)

    def at(self, seconds: float) -> dict[str, float]:
        """Every column at any time. Motion is interpolated; the command is the one in force."""
        step = self.step_at(seconds)
        following = min(step + 1, len(self.columns["seconds"]) - 1)
        share = min(max(seconds * STEPS_PER_SECOND - step, 0), 1)
        state = {
            name: float(column[step] + share * (column[following] - column[step]))
            for name, column in self.columns.items()
        }
        return state | {
            name: float(self.columns[name][index])
            for name, index in (("steer", following), ("pedal", following), ("damage", step))
        }

    def scene(self, seconds: float) -> Frames:
        """The view from the seat: (384, 384) indices into `MATERIALS`, or from TORCS (64, 64, 3) RGB."""
        if self.views is not None:
            view: Frames = self.views[self.step_at(seconds)]
            return view
        return self._draw(scene, seconds)

    def perception(self, step: int) -> Perception:
        design = self.driver.design
        frame = design.perceive(
            self._draw(render, step / STEPS_PER_SECOND) if self.views is None else saturation(self.views[step])
        )
        maps = MPCNN(self.driver.compressors, design.activation).feature_maps(frame)
        return Perception(frame, maps, maps[-1].ravel() if design.raw_features else unit_length(maps[-1].ravel()))

    def _draw(self, camera: Any, seconds: float) -> Frames:
        state = self.at(seconds)
        frame: Frames = camera(
            self.track,
            [state[name] for name in ("distance_m", "left_m", "turn_rad")],
            tilt=(state["pitch"], state["roll"]),
        )
        return frame


def record_trial(driver: Drivers, track: Track | str, sim: str, seconds: float) -> Replay:
    with open_course(sim, [track], rules=Rules(seconds)) as course:
        outcomes, moments = course.run(driver, Compute(1), record=True)
        views, poses = (None, None) if isinstance(course, Course) else (course.views[0, 0], course.poses[0, 0])
    return Replay(
        driver,
        track,
        results_of(outcomes[0, 0]),
        trajectory(moments[0, 0], track if isinstance(track, Track) else poses),
        views,
    )
