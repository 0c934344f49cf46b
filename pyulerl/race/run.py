"""A stored race run."""

from typing import Any

from pyulerl import _core
from pyulerl.checks import Floats
from pyulerl.hardware import Compute
from pyulerl.race.config import RaceConfig
from pyulerl.race.policy import Policy
from pyulerl.race.track import Track, TrackLike
from pyulerl.race.trials import ENDINGS, PAPER_SECONDS, START_LINE, Course, Rules, jittered_starts
from pyulerl.runs.run import Run


class RaceRun(Run[RaceConfig]):
    CONFIG_TYPE = RaceConfig

    @property
    def compressor(self) -> Floats:
        """(993,)"""
        return self.champion_of("compressor")

    @property
    def champion(self) -> Floats:
        """(33,), the best controller."""
        return self.champion_of("controller")

    def genome_size(self, stage: str) -> int:
        return {"compressor": _core.COMPRESSOR_WEIGHTS, "controller": _core.CONTROLLER_WEIGHTS}[stage]

    def policy(self) -> Policy:
        """The champion with a fresh memory: `policy(frame) -> (steer, pedal)`."""
        return Policy(self.compressor, self.champion, self.config.compressor.activation)

    def trials(
        self,
        track: TrackLike = "training",
        *,
        seconds: float = PAPER_SECONDS,
        trials: int | None = None,
        seed: int = 0,
        threads: int | None = None,
        device: str = "cpu",
    ) -> list[dict[str, Any]]:
        """The results of one full trial from the start line, or of `trials` from jittered starts drawn from `seed`."""
        loaded = Track.load(track)
        course = Course([loaded], START_LINE if trials is None else jittered_starts(trials, seed), Rules(seconds))
        outcomes, _ = course.run(
            self.compressor, self.champion, self.config.compressor.activation, Compute.of(threads, device)
        )
        figures = ("fitness", "distance_m", "top_speed_kmh", "damage", "off_road")
        return [
            {"track": loaded.name}
            | {name: float(outcome[name]) for name in figures}
            | {"laps": float(outcome["distance_m"]) / loaded.length, "ending": ENDINGS[outcome["ending"]]}
            for outcome in outcomes[0]
        ]
