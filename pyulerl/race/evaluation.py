"""Full trials outside training: of many weights at once, or of one driver in either simulator."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from pyulerl.base import checks, cuda
from pyulerl.base.checks import Floats
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.networks.recurrent import Networks
from pyulerl.race.driver import BEST_DESIGN, Design, agent_around
from pyulerl.simulators.builtin import BuiltInSimulator
from pyulerl.simulators.rollout import Agent
from pyulerl.simulators.trials import (
    MEASURES,
    PAPER_SECONDS,
    START_LINE,
    Rules,
    Simulator,
    Starts,
    both_ways,
    jittered_starts,
    results_of,
)
from pyulerl.tracks.track import Track, TrackLike

SIMULATORS = ("builtin", "torcs")
NO_GENES = np.zeros(1, np.float32)


def load_track(source: TrackLike, sim: str) -> Track | str:
    """In TORCS it may also be the name of one of TORCS's own tracks, which stays a name."""
    if checks.choice("sim", sim, SIMULATORS) == "torcs":
        from pyulerl.torcs import server

        return server.load_track(source)
    return Track.load(source)


def open_simulator(sim: str, tracks: Sequence[Track | str], rules: Rules, server: str | None = None) -> Simulator:
    if checks.choice("sim", sim, SIMULATORS) == "torcs":
        from pyulerl.torcs.simulator import TorcsSimulator

        return TorcsSimulator(tracks, rules, server)
    if server is not None:
        raise InputError("a server is a TORCS, so it does not go with the built-in simulator")
    return BuiltInSimulator(cast(Sequence[Track], tracks), rules)


@cuda.follows_arrays
def evaluate(
    compressor: ArrayLike,
    controllers: ArrayLike,
    track: TrackLike = "training",
    *,
    design: Design | None = None,
    seconds: float = PAPER_SECONDS,
    measures: bool = False,
    threads: int | None = None,
    device: str = "cpu",
) -> Any:
    """The paper's fitness: the lower score of full trials on the track and on its mirror image.

    Args:
        compressor: (993,) for all controllers, or (N, 993), one for each.
        controllers: (N, 33), or (33,) for a single result.
        design: `run.design`. By default the paper's, or for controllers of 41 weights that of the recipe `best`.
        measures: return all that the lower-scoring trial measured, as a dict.

    Returns:
        (N,) float32.
    """
    compute = Compute.of(threads, device)
    controllers = checks.as_array("controllers", controllers, compute.device)
    if design is None:
        design = BEST_DESIGN if controllers.shape[-1:] == (BEST_DESIGN.architecture.controller_size,) else Design()
    drivers = Networks.checked(design.architecture, compressor, controllers, compute.device)
    simulator, starts = BuiltInSimulator(both_ways([Track.load(track)]), Rules(seconds)), Starts.on_each(2)
    if compute.on_gpu:
        outcomes = simulator.run_on_gpu(drivers, starts)
    else:
        outcomes = simulator.run_fused(drivers, starts, compute)[..., None].view(np.float32)
    # The measures are an outcome's first fields, and the fitness the first of those.
    worse = outcomes[np.arange(len(outcomes)), outcomes[..., 0].argmin(axis=1)].T.copy()
    found = dict(zip(MEASURES, worse[:, 0] if drivers.controllers.ndim == 1 else worse, strict=False))
    return found if measures else found["fitness"]


def drive_trials(
    agent: Agent,
    genome: Floats,
    track: TrackLike,
    sim: str,
    *,
    seconds: float = PAPER_SECONDS,
    trials: int | None = None,
    seed: int = 0,
    server: str | None = None,
    threads: int | None = None,
    device: str = "cpu",
) -> list[dict[str, Any]]:
    sim = checks.choice("sim", sim, SIMULATORS)
    loaded = Track.load(track) if server else load_track(track, sim)
    starts = Starts.on_each(1, START_LINE if trials is None else jittered_starts(trials, seed))
    with contextlib.closing(open_simulator(sim, [loaded], Rules(seconds), server)) as simulator:
        outcomes, length = (
            simulator.run(agent, genome[None], starts, Compute.of(threads, device))[0],
            simulator.length(0),
        )
    place = {"track": loaded.name if isinstance(loaded, Track) else loaded, "sim": sim}
    return [
        place
        | results_of(outcome)
        | {"laps": float(outcome["distance_m"]) / length}
        | ({"missed_ticks": int(outcome["missed_ticks"])} if sim == "torcs" else {})
        for outcome in outcomes
    ]


def trials(
    policy: Callable[..., Any],
    track: TrackLike = "training",
    *,
    sees: str | None = None,
    sim: str | None = None,
    **settings: Any,
) -> list[dict[str, Any]]:
    """What `run.trials` gives, for any `policy(frame) -> (steer, pedal)`. Its `reset`, if any, comes before each trial.

    Args:
        sees: "camera" for (64, 64) uint8 frames, or "sensors"; by default the policy's own `sees`, or the camera.
        **settings: `seconds`, `trials`, `seed` and `server`, as for `run.trials`.
    """
    sim = sim or ("torcs" if settings.get("server") else "builtin")
    return drive_trials(agent_around(policy, sees), NO_GENES, track, sim, **settings)
