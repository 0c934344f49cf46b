"""What each ingredient of the race's `best` buys: python -m bench.race_ablation [FOLDER] [PART OF A NAME]

It needs TORCS. The laps are on generated tracks, so that the three test tracks decide nothing.
"""

import sys
from pathlib import Path

import numpy as np

from bench.ablation import trained_variants
from pyulerl import race
from pyulerl.base.tables import Table
from pyulerl.race.config import RECIPES

RUNS, GENERATIONS = 4, 300
TRACKS = [race.random_track(seed) for seed in range(900, 924)]
ALONE = {"joint": False, "optimiser": "cma-es", "initial_range": 0.5, "learning_rate": 1}
WHOLE = {"generations": RECIPES["best"]["generations"]}
CHANGES = {
    "best": {},
    "best, at full length": WHOLE,
    "not symmetric": {"driver": {"symmetric": False}},
    "no speed estimate": {"driver": {"senses_speed": False, "knows_engine": False}},
    "a linear speed estimate": {"driver": {"knows_engine": False}},
    "no stage for the compressor": {"compressor": {"generations": 1, "population": 4}},
    "not joint: full CMA-ES on the controller": {"controller": ALONE},
    "that, interleaved every 10 generations": {"controller": ALONE | {"interleave_every": 10, "compressor_step": 0.1}},
    "learning rate 1": {"controller": {"learning_rate": 1}},
    "the same at full length": {"controller": {"learning_rate": 1}} | WHOLE,
    "no random starts": {"controller": {"random_starts": 0}},
    "no generated tracks": {"controller": {"random_tracks": 0}},
    "no run-up to a curve": {"controller": {"run_up_m": 0}},
    "one car and camera": {"controller": {"car_spread": 0, "pitch_spread": 0}},
    "left out: cleaned frames": {"driver": {"cleans": True}},
}


def figures(run):
    laps = [trial["laps"] >= 1 for track in TRACKS for trial in run.trials(track, seconds=track.length / 10, trials=2)]
    in_torcs = [trial["distance_m"] for trial in run.trials(sim="torcs", trials=4, threads=1)]
    return run.summary["distance_m"], 100 * run.summary["off_road"], 100 * np.mean(laps), np.mean(in_torcs)


def row(name, runs):
    distances, off_road, laps, in_torcs = zip(*map(figures, runs), strict=True)
    spread = f"{np.median(distances):.0f} ({min(distances):.0f} to {max(distances):.0f})"
    return [name, spread, f"{np.median(off_road):.1f}", f"{np.mean(laps):.0f}", f"{np.mean(in_torcs):.0f}"]


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/race-ablation")
    variants = {name: (RUNS, {"generations": GENERATIONS} | changes) for name, changes in CHANGES.items()}
    rows = [row(*variant) for variant in trained_variants("race", variants, folder, *sys.argv[2:])]
    header = ["variant", "distance (m): median and range", "off the road (%)", "laps (%)", "in TORCS (m): mean"]
    print(Table(f"{RUNS} runs of {GENERATIONS} generations each", header, rows).markdown())
