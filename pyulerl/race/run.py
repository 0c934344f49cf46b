"""A stored race run."""

from typing import Any

from pyulerl.acting.genomes import ActingRun
from pyulerl.race.config import RaceConfig
from pyulerl.race.driver import Design, Policy, agent_for
from pyulerl.race.evaluation import drive_trials, load_track
from pyulerl.race.replay import Replay, record_trial
from pyulerl.simulators.trials import PAPER_SECONDS, RESULTS
from pyulerl.tracks.track import Track, TrackLike


class RaceRun(ActingRun[RaceConfig]):
    @property
    def design(self) -> Design:
        return self.config.driver

    @property
    def recorded_track(self) -> Track:
        """Where the trial of `summary` and `trajectory` was: the run's first track, or its mirror image."""
        track = Track.load(self.config.track[0])
        return track.mirrored() if self.summary.get("side") == "mirrored" else track

    def policy(self) -> Policy:
        """The champion with a fresh memory: `policy(frame) -> (steer, pedal)`."""
        return Policy(agent_for(self.design, self.config.agent), self.genome())

    def trials(self, track: TrackLike = "training", *, sim: str | None = None, **settings: Any) -> list[dict[str, Any]]:
        """The results of one full trial from the start line, by default in the simulator that it was trained in.

        Args:
            sim: "builtin" or "torcs".
            **settings: `seconds`; `trials`, for so many from jittered starts drawn from `seed`; `threads`; `device`;
                and `server`, "HOST:PORT" of a TORCS that you started, where `track` only says which track that is.
        """
        sim = sim or ("torcs" if settings.get("server") else self.config.sim)
        return drive_trials(agent_for(self.design, self.config.agent), self.genome(), track, sim, **settings)

    def replay(
        self, track: TrackLike | None = None, *, seconds: float = PAPER_SECONDS, sim: str | None = None, index: int = -1
    ) -> Replay:
        """A trial of `genome(index)` with all that it saw and did; by default on the run's own track and simulator.

        Where its agent may not be imported, there is only the trial that it recorded.
        """
        sim = sim or self.config.sim
        if self.finished and not self.config.agent.is_available:
            is_final = index in (-1, len(self.history()) - 1)
            if is_final and (seconds, sim) == (PAPER_SECONDS, self.config.sim) and track in (None, self.recorded_track):
                return Replay(self.recorded_track, {name: self.summary[name] for name in RESULTS}, self.trajectory)
        agent = agent_for(self.design, self.config.agent)
        return record_trial(agent, self.genome(index), load_track(track or self.config.track[0], sim), sim, seconds)
