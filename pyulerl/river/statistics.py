"""The paper's statistics of a set of runs."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

Summaries = Sequence[Mapping[str, Any]]
Statistic = Callable[[Summaries], float | None]

MEASURES = ("completion", "age")
# The paper's age statistics count only champions that solve this share of the test worlds.
_ROBUST = 0.98


def samples(summaries: Summaries, measure: str) -> list[float]:
    """Over the runs that succeeded: "completion" in percent, "age", or any key of a summary."""
    solved = [summary for summary in summaries if summary["solved"]]
    if measure == "age":
        return [summary["mean_age"] for summary in solved if summary["completion"] >= _ROBUST]
    return [summary[measure] * (100 if measure == "completion" else 1) for summary in solved]


def of(measure: str, statistic: Callable[[list[float]], Any], fewest: int = 1) -> Statistic:
    return lambda summaries: float(statistic(values)) if len(values := samples(summaries, measure)) >= fewest else None


TABLE_ROW: dict[str, Statistic] = {
    "success (%)": lambda summaries: 100 * len(samples(summaries, "solved")) / len(summaries),
    "generations: best": of("generations", min),
    "generations: worst": of("generations", max),
    "generations: mean": of("generations", np.mean),
    "generations: median": of("generations", np.median),
    "generations: standard deviation": of("generations", lambda values: np.std(values, ddof=1), 2),
    "robustness (%): mean": of("completion", np.mean),
    "robustness (%): median": of("completion", np.median),
    "age (steps): median": of("age", np.median),
}


def t_tests(groups: Mapping[str, Summaries]) -> dict[tuple[str, str, str], tuple[float, float]]:
    """Welch's t and its two-sided p, for each pair of groups and each measure that has enough runs and some spread."""
    from scipy import stats

    found = {}
    for (a, b), measure in itertools.product(itertools.combinations(groups, 2), MEASURES):
        x, y = (np.array(samples(groups[name], measure)) for name in (a, b))
        if min(len(x), len(y)) >= 2 and np.ptp(x) + np.ptp(y) > 0:
            test = stats.ttest_ind_from_stats(
                x.mean(), x.std(ddof=1), len(x), y.mean(), y.std(ddof=1), len(y), equal_var=False
            )
            found[a, b, measure] = float(test.statistic), float(test.pvalue)
    return found
