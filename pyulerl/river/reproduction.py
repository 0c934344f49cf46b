"""The experiment of Jolley and Channon (2018)."""

from pathlib import Path

import numpy as np

from pyulerl.errors import InputError
from pyulerl.hardware import Compute
from pyulerl.reports.comparison import Claim, compare, trained_set, verdict
from pyulerl.reports.page import Table
from pyulerl.river.config import RECIPES, STRATEGIES
from pyulerl.river.statistics import TABLE_ROW, Summaries, of, t_tests
from pyulerl.river.task import TASK

_PUBLISHED_RUNS = 100
# In the order of TABLE_ROW.
_PUBLISHED = {
    "s-sm": (100, 1, 138, 43.58, None, 30.73, 99.96, None, 45.2),
    "e-sm": (100, 43, 4146, 845.59, None, 845.11, 98.97, None, 43.43),
    "fn": (44, 178, 6137, 673.61, None, 1268.4, 96.72, None, 42.5),
}
_SAME = {("e-sm", "fn", "age")}
_FAITHFUL = ("paper", "author")


def _differences(results: dict[str, dict[str, Summaries]]) -> Table:
    tests = {recipe: t_tests({strategy: results[strategy][recipe] for strategy in STRATEGIES}) for recipe in _FAITHFUL}
    rows = []
    for key in [
        (a, b, measure)
        for measure in ("completion", "age")
        for a, b in (("s-sm", "e-sm"), ("s-sm", "fn"), ("e-sm", "fn"))
    ]:
        cells = [
            f"p = {found[key][1]:.2g} {verdict((found[key][1] >= 0.05) == (key in _SAME))}"
            if key in found
            else "too few runs"
            for found in tests.values()
        ]
        rows.append(["{2}, {0} against {1}".format(*key), "no difference" if key in _SAME else "differs", *cells])
    return Table("Two-sample t-tests, at the 5% level", ["figure", "published", *tests], rows)


def reproduce(folder: Path, runs: int | None, sim: str | None, compute: Compute, progress: bool) -> list[Table]:
    if sim is not None:
        raise InputError("--sim applies only to the race")
    results: dict[str, dict[str, Summaries]] = {strategy: {} for strategy in STRATEGIES}
    for recipe in sorted(RECIPES, key=lambda name: name not in _FAITHFUL):
        for strategy in STRATEGIES:
            count = _PUBLISHED_RUNS if runs is None else runs
            trained = trained_set(
                TASK, folder / f"{recipe}-{strategy}", count, compute, progress, recipe=recipe, strategy=strategy
            )
            results[strategy][recipe] = [
                run.summary | {"evaluations_to_top_score": run.evaluations_to(run.game.top_score)} for run in trained
            ]
    tables = []
    for strategy, published in _PUBLISHED.items():
        claims = [
            Claim(name, statistic, value) for (name, statistic), value in zip(TABLE_ROW.items(), published, strict=True)
        ]
        claims.append(Claim("evaluations to the first 40: mean", of("evaluations_to_top_score", np.mean)))
        tables.append(compare(f"River, {strategy}", claims, _PUBLISHED_RUNS, results[strategy]))
    return [*tables, _differences(results)]
