"""A stored race run."""

from typing import Any

from pyulerl.checks import Floats
from pyulerl.errors import InputError
from pyulerl.hardware import Compute
from pyulerl.race import lineage
from pyulerl.race.config import RaceConfig
from pyulerl.race.courses import load_track, open_course
from pyulerl.race.driver import Design, Drivers, Policy
from pyulerl.race.replay import Replay, record_trial
from pyulerl.race.track import Track, TrackLike
from pyulerl.race.trials import PAPER_SECONDS, START_LINE, Rules, jittered_starts, results_of
from pyulerl.runs.run import Run


class RaceRun(Run[RaceConfig]):
    CONFIG_TYPE = RaceConfig

    @property
    def design(self) -> Design:
        return self.config.driver

    @property
    def compressor(self) -> Floats:
        """(993,), the champion's."""
        return self.driver().compressors.copy()

    @property
    def champion(self) -> Floats:
        """The champion's controller: (33,), or (41,) if it senses speed."""
        return self.driver().controllers

    def genome_size(self, stage: str) -> int:
        return lineage.genome_size(self.config, stage)

    def driver(self, index: int = -1) -> Drivers:
        """One of the champions in `history`; by default the latest."""
        history = self.history()
        if not history:
            raise InputError(f"{self.path} has no driver yet; resume it first")
        return lineage.champion(self.config, self.champions, *history[index])

    def policy(self) -> Policy:
        """The champion with a fresh memory: `policy(frame) -> (steer, pedal)`."""
        return Policy(self.compressor, self.champion, self.design)

    def trials(
        self,
        track: TrackLike = "training",
        *,
        seconds: float = PAPER_SECONDS,
        trials: int | None = None,
        seed: int = 0,
        sim: str | None = None,
        server: str | None = None,
        threads: int | None = None,
        device: str = "cpu",
    ) -> list[dict[str, Any]]:
        """The results of one full trial from the start line, or of `trials` from jittered starts drawn from `seed`.

        `sim` is "builtin" (the default) or "torcs". With `server`, "HOST:PORT", they run in a TORCS that you started,
        and `track` only says which track that is.
        """
        sim = sim or ("torcs" if server else "builtin")
        loaded = Track.load(track) if server else load_track(track, sim)
        places = START_LINE if trials is None else jittered_starts(trials, seed)
        with open_course(sim, [loaded], places, Rules(seconds), server) as course:
            outcomes = course.run(self.driver(), Compute.of(threads, device))[0][0]
            name = loaded.name if isinstance(loaded, Track) else loaded
            results = [
                {"track": name, **results_of(outcome), "laps": float(outcome["distance_m"]) / course.length()}
                for outcome in outcomes
            ]
            for result, missed in zip(results, getattr(course, "missed_ticks", [[]])[0], strict=False):
                result["missed_ticks"] = int(missed)
        return results

    def replay(
        self, track: TrackLike | None = None, *, seconds: float = PAPER_SECONDS, sim: str | None = None, index: int = -1
    ) -> Replay:
        """A trial of `driver(index)` with all that it saw and did; by default on the run's own track and simulator."""
        sim = sim or self.config.sim
        return record_trial(self.driver(index), load_track(track or self.config.track[0], sim), sim, seconds)
