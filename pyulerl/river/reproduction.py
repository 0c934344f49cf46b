"""The experiment of Jolley and Channon (2018)."""

from pathlib import Path

import numpy as np

from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.base.tables import Table
from pyulerl.experiments.comparison import Claim, Estimate, compare, trained_set
from pyulerl.river.config import RECIPES, STRATEGIES
from pyulerl.river.run import RiverRun
from pyulerl.river.statistics import TABLE_ROW, Summaries, of, t_tests
from pyulerl.river.world import PAPER_SIZE, PAPER_STONES, PAPER_TRAPS
from pyulerl.runs.sets import RunSet

_PUBLISHED_RUNS = 100
# `best` is about the full network, so its other strategies get fewer runs.
_FEWER_RUNS = 20
# In the order of TABLE_ROW.
_PUBLISHED = {
    "s-sm": (100, 1, 138, 43.58, None, 30.73, 99.96, None, 45.2),
    "e-sm": (100, 43, 4146, 845.59, None, 845.11, 98.97, None, 43.43),
    "fn": (44, 178, 6137, 673.61, None, 1268.4, 96.72, None, 42.5),
}
_SAME = {("e-sm", "fn", "age")}
_FAITHFUL = ("paper", "author")
# Size and width.
_OTHER_WORLDS, _WORLDS_ELSEWHERE = ((20, 4), (20, 6), (20, 8), (28, 3), (28, 6), (40, 3)), 500


def _differences(results: dict[str, dict[str, Summaries]]) -> Table:
    tests = {recipe: t_tests({strategy: results[strategy][recipe] for strategy in STRATEGIES}) for recipe in _FAITHFUL}
    rows = []
    for key in [
        (a, b, measure)
        for measure in ("completion", "age")
        for a, b in (("s-sm", "e-sm"), ("s-sm", "fn"), ("e-sm", "fn"))
    ]:
        cells = [
            Estimate(found[key][1], matches=(found[key][1] >= 0.05) == (key in _SAME))
            if key in found
            else "too few runs"
            for found in tests.values()
        ]
        rows.append(["{2}, {0} against {1}".format(*key), "no difference" if key in _SAME else "differs", *cells])
    return Table("The p of two-sample t-tests, judged at the 5% level", ["figure", "published", *tests], rows)


def _elsewhere(runs: RunSet[RiverRun], compute: Compute) -> Table:
    rows = []
    for size, width in _OTHER_WORLDS:
        # The paper's 100 steps and its density of stones and traps, in proportion to the world and the river.
        scale = size / PAPER_SIZE
        rules = {
            "stones": round(PAPER_STONES * scale**2),
            "traps": round(PAPER_TRAPS * scale**2),
            "step_limit": round(100 * scale * width / 3),
        }
        found = [
            run.robustness(
                _WORLDS_ELSEWHERE, size=size, width=width, **rules, threads=compute.threads, device=compute.device
            )
            for run in runs
        ]
        shares = [100 * each["completion"] for each in found]
        ages = [each["mean_age"] for each in found if each["mean_age"] is not None]
        figures = np.mean(shares), np.median(shares), min(shares), np.median(ages) if ages else None
        rows.append([size, width, *rules.values(), *(each and float(each) for each in figures)])
    header = ["size", "width", "stones", "traps", "step limit", "completed (%): mean", "median", "worst", "age: median"]
    return Table(f"The `best` fn champions in {_WORLDS_ELSEWHERE} worlds of kinds that they never saw", header, rows)


def reproduce(folder: Path, runs: int | None, sim: str | None, compute: Compute, progress: bool) -> list[Table]:
    if sim is not None:
        raise InputError("--sim applies only to the race")
    results: dict[str, dict[str, Summaries]] = {strategy: {} for strategy in STRATEGIES}
    sets = {}
    for recipe in sorted(RECIPES, key=lambda name: name not in _FAITHFUL):
        for strategy in STRATEGIES:
            usual = _PUBLISHED_RUNS if recipe in _FAITHFUL or strategy == "fn" else _FEWER_RUNS
            count = usual if runs is None else runs
            trained = trained_set(
                "river", folder / f"{recipe}-{strategy}", count, compute, progress, recipe=recipe, strategy=strategy
            )
            sets[recipe, strategy] = trained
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
    return [*tables, _differences(results), _elsewhere(sets["best", "fn"], compute)]
