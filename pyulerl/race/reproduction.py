"""The experiment of Koutník, Schmidhuber and Gomez (2014)."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pyulerl import torcs
from pyulerl.base import checks
from pyulerl.base.hardware import Compute
from pyulerl.base.tables import Table
from pyulerl.experiments.comparison import Claim, Estimate, Results, compare, trained_set
from pyulerl.race.config import RECIPES
from pyulerl.race.evaluation import SIMULATORS, evaluate
from pyulerl.race.run import RaceRun
from pyulerl.simulators.trials import both_ways
from pyulerl.tracks.generator import random_track
from pyulerl.tracks.track import Track, TrackLike

_PUBLISHED_RUNS, _PUBLISHED_FITNESS = 3, 531
_RUNS = {"builtin": {"paper": 20, "best": 10}, "torcs": {"paper": 1, "best": 3}}
_TEST_TRACKS, _TEST_SECONDS, _TEST_TRIALS = ("test-1", "test-2", "test-3"), 500, 20
# Seeds of generated tracks, which stand in for a user's own. Training draws its tracks from other streams.
_OTHER_TRACKS = range(1, 41)
# Metres in 25 s and top speed in km/h, in TORCS 1.3.1.
_ROBOTS = {"olethros": (570, 147), "bt": (613, 141), "berniw": (624, 149), "tita": (657, 150), "inferno": (682, 150)}
_ROBOT_TOLERANCE = 0.02


def _evaluations_to_published(run: RaceRun, compute: Compute) -> float:
    """Where training's fitness is not the paper's, each champion in turn gets the paper's built-in trial."""
    if not any(stage.noisy for stage in run.config.stages.values()):
        return run.evaluations_to(_PUBLISHED_FITNESS)
    log = run.log
    for index, (stage, at) in enumerate(run.history()):
        driver = run.parts(index)
        if (
            evaluate(driver.compressor, driver.controller, design=run.design, threads=compute.threads)
            >= _PUBLISHED_FITNESS
        ):
            return float(log["evaluations"][log["stage"] == stage][run.champions[stage].generations[at] - 1])
    return np.inf


def measure(run: RaceRun, sim: str, compute: Compute) -> dict[str, Any]:
    """A run's summary, and how its champion does from jittered starts and on the test tracks."""

    def trials(track: TrackLike, **settings: Any) -> dict[str, Any]:
        results = run.trials(track, sim=sim, **settings, threads=compute.threads, device=compute.device)
        return {key: np.array([result[key] for result in results]) for key in results[0]}

    found = run.summary | {"evaluations_to_531": _evaluations_to_published(run, compute)}
    found["jittered_m"] = trials("training", trials=_TEST_TRIALS)["distance_m"].mean()
    tests = {track: trials(track, seconds=_TEST_SECONDS, trials=_TEST_TRIALS) for track in _TEST_TRACKS}
    found |= {track: test["laps"].clip(0, 1).mean() for track, test in tests.items()}
    found["lapped"] = 100 * np.mean([test["laps"] >= 1 for test in tests.values()])
    if sim == "builtin":
        others = map(random_track, _OTHER_TRACKS)
        found["lapped_others"] = 100 * np.mean(
            [trials(track, seconds=track.length / 10, trials=2)["laps"] >= 1 for track in others]
        )
    found["oval_kmh"] = tests["test-1"]["top_speed_kmh"].max()
    if sim == "builtin" and torcs.readiness() is None:
        sides = [run.trials(side, sim="torcs", threads=1)[0] for side in both_ways([Track.load("training")])]
        worse = min(sides, key=lambda side: side["fitness"])
        found |= {"torcs_m": worse["distance_m"], "torcs_off_road": worse["off_road"]}
    return found


def _over_runs(
    key: str, statistic: Callable[[list[float]], Any], scale: float = 1
) -> Callable[[Results], float | None]:
    def compute(results: Results) -> float | None:
        value = scale * float(statistic([result[key] for result in results])) if key in results[0] else np.inf
        return value if np.isfinite(value) else None

    return compute


def _of_best(key: str) -> Callable[[Results], float]:
    return lambda results: float(max(results, key=lambda result: result["fitness"])[key])


CLAIMS = [
    Claim("fitness: mean", _over_runs("fitness", np.mean), _PUBLISHED_FITNESS, 0.5),
    Claim("fitness: median", _over_runs("fitness", np.median)),
    Claim("fitness: standard deviation", _over_runs("fitness", lambda values: np.std(values, ddof=len(values) > 1))),
    Claim("best driver: distance (m)", _of_best("distance_m"), 547, 0.5),
    Claim("best driver: top speed (km/h)", _of_best("top_speed_kmh"), 97, 0.5),
    Claim("best driver: top speed on test-1 (km/h)", _of_best("oval_kmh"), 150, 5),
    Claim("best driver: share of a lap of test-1", _of_best("test-1"), 1, 0.05),
    Claim("best driver: share of a lap of test-2", _of_best("test-2"), 0.5, 0.1),
    Claim("best driver: share of a lap of test-3", _of_best("test-3"), 0.5, 0.1),
    Claim("distance (m): median", _over_runs("distance_m", np.median)),
    Claim("steps off the road (%): median", _over_runs("off_road", np.median, 100)),
    Claim("distance from jittered starts (m): median", _over_runs("jittered_m", np.median)),
    Claim("test laps finished (%)", _over_runs("lapped", np.mean)),
    Claim("evaluations to fitness 531: median", _over_runs("evaluations_to_531", np.median)),
]
_OTHERS = Claim("laps finished on 40 generated tracks (%)", _over_runs("lapped_others", np.mean))
_TRANSFER = [
    Claim("unchanged in TORCS: distance (m): median", _over_runs("torcs_m", np.median)),
    Claim("unchanged in TORCS: steps off the road (%): median", _over_runs("torcs_off_road", np.median, 100)),
]


def _robots() -> Table:
    rows = []
    for robot, published in _ROBOTS.items():
        trial = torcs.robot_trial(robot)
        row: list[Any] = [robot]
        for theirs, ours in zip(published, (trial["distance_m"], trial["top_speed_kmh"]), strict=True):
            row += [theirs, Estimate(ours, matches=abs(ours / theirs - 1) <= _ROBOT_TOLERANCE)]
        rows.append(row)
    rows.append(["million-weight RNN", 625, "not run", 144, "not run"])
    header = ["driver", "published distance (m)", "ours", "published top speed (km/h)", "ours"]
    return Table(
        "The paper's baselines: published from TORCS 1.3.1, ours from 1.3.7; a match is within 2%", header, rows
    )


def reproduce(folder: Path, runs: int | None, sim: str | None, compute: Compute, progress: bool) -> list[Table]:
    sim = checks.choice("sim", sim or "builtin", SIMULATORS)
    results = {}
    for recipe in sorted(RECIPES, key=lambda name: name != "paper"):
        count = _RUNS[sim][recipe] if runs is None else runs
        trained = trained_set("race", folder / f"{recipe}-{sim}", count, compute, progress, recipe=recipe, sim=sim)
        results[recipe] = [measure(run, sim, compute) for run in trained]
    claims = CLAIMS + [_OTHERS] * (sim == "builtin") + _TRANSFER * ("torcs_m" in results["paper"][0])
    where = "TORCS 1.3.7" if sim == "torcs" else "the built-in simulator"
    table = compare(f"Race: published from TORCS 1.3.1, ours from {where}", claims, _PUBLISHED_RUNS, results)
    return [table, _robots()] if sim == "torcs" else [table]
