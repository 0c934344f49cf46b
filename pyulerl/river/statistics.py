"""The paper's statistics of a set of runs."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import Any

# The paper's age statistics count only champions that solve this share of the test worlds.
ROBUST = 0.98


def table_row(summaries: Sequence[Mapping[str, Any]]) -> dict[str, float | None]:
    """All figures but `success` are over the runs that succeeded; shares are in percent."""
    solved = [summary for summary in summaries if summary["solved"]]
    generations = [summary["generations"] for summary in solved]
    completions = [100 * summary["completion"] for summary in solved]
    ages = [summary["mean_age"] for summary in solved if summary["completion"] >= ROBUST]

    def of(values: list[float], statistic: Callable[[list[float]], float], fewest: int = 1) -> float | None:
        return statistic(values) if len(values) >= fewest else None

    return {
        "success": 100 * len(solved) / len(summaries),
        "best": of(generations, min),
        "worst": of(generations, max),
        "mean": of(generations, statistics.fmean),
        "median": of(generations, statistics.median),
        "sd": of(generations, statistics.stdev, 2),
        "mean_robustness": of(completions, statistics.fmean),
        "median_robustness": of(completions, statistics.median),
        "median_age": of(ages, statistics.median),
    }
