"""Tries the filter's two scales, which the paper leaves open: `python -m bench.river_scales`."""

import tempfile

from pyulerl import river
from pyulerl.base.tables import Table
from pyulerl.river.statistics import TABLE_ROW

SCALES = (0.5, 1), (0.5, 0.25), (1, 1), (1, 0.25), (1.5, 0.25)

if __name__ == "__main__":
    rows = []
    for initial, mutation in SCALES:
        rows.append([str(initial), str(mutation)])
        for strategy in "e-sm", "fn":
            search = {"filter_initial_scale": initial, "filter_mutation_scale": mutation}
            with tempfile.TemporaryDirectory() as out:
                runs = river.train(
                    "author", strategy=strategy, search=search, seed=5000, runs=20, generations=1500, out=out
                )
                summaries = [run.summary for run in runs]
            rows[-1] += [TABLE_ROW[name](summaries) for name in ("success (%)", "generations: mean")]
    header = ["initial scale", "mutation scale", "e-sm success (%)", "generations", "fn success (%)", "generations"]
    print(Table("20 runs of up to 1,500 generations under `author`", header, rows).markdown())
