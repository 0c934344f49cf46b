"""What each ingredient of the river's `best` buys: python -m bench.river_ablation [FOLDER] [PART OF A NAME]

The champions play other worlds than the test's, so that those decide nothing.
"""

import sys
from pathlib import Path

import numpy as np

from bench.ablation import trained_variants
from pyulerl.base.hardware import Compute
from pyulerl.base.tables import Table
from pyulerl.river.game import completion

WORLDS = np.random.default_rng(0).integers(2**63, size=50_000).astype(np.uint64)
SEARCH_ALONE = {"refine": {"rounds": 0}, "generations": 500}
# The number of runs, and the changes to `best`.
VARIANTS = {
    "best": (16, {}),
    "no stages for the table": (6, {"refine": {"table_generations": 0}}),
    "the table evolved as weights": (6, {"refine": {"table_encoding": "weights"}}),
    "no stages for the filter": (6, {"refine": {"filter_generations": 0}}),
    "no lowest tap": (6, {"refine": {"lowest_tap": -1000}}),
    "no hard worlds": (16, {"refine": {"searched_worlds": 0}}),
    "the search alone": (60, SEARCH_ALONE),
    **{
        f"the search alone, {name}": (runs, SEARCH_ALONE | {"search": search})
        for name, runs, search in [
            ("filter not symmetric", 60, {"filter_encoding": "normalised"}),
            ("filter not normalised either", 20, {"filter_encoding": "plain", "filter_mutation_scale": 0.25}),
            ("parents from all", 60, {"parents": 0}),
            ("one gene mutates", 60, {"mutate": "one"}),
            ("no restarts", 60, {"patience": 0}),
            ("population 100", 60, {"population": 100, "elites": 10, "parents": 20}),
        ]
    },
}


def row(name, runs):
    solved = [run for run in runs if run.summary["solved"]]
    figures = ["-"] * 3
    if solved:
        worlds = WORLDS if runs[0].config.refine.rounds else WORLDS[:2000]
        played = [completion(run.game.ages(run.champion, worlds, Compute.of())) for run in solved]
        figures = [
            f"{np.mean([run.evaluations_to(40) for run in solved]):,.0f}",
            f"{100 * np.mean([each['completion'] for each in played]):.3f}",
            f"{np.median([each['mean_age'] for each in played]):.1f}",
        ]
    return [name, f"{len(solved)} of {len(runs)}", *figures]


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/river-ablation")
    rows = [row(*variant) for variant in trained_variants("river", VARIANTS, folder, *sys.argv[2:])]
    header = ["variant", "succeed", "evaluations to 40: mean", "robustness (%): mean", "age: median"]
    print(Table("Of the runs that succeed. The search alone stops after 500 generations", header, rows).markdown())
