"""Published figures beside ours, and whether they match."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pyulerl.hardware import Compute
from pyulerl.reports.page import Table, number
from pyulerl.runs.sets import RunSet
from pyulerl.runs.task import Task

Results = Sequence[Mapping[str, Any]]

# Settings were tuned on other seeds than these.
FIRST_SEED = 101
_RESAMPLES = 1000


class Claim(NamedTuple):
    """A statistic of the runs, the paper's value of it if there is one, and how precisely the paper gives that."""

    name: str
    statistic: Callable[[Results], float | None]
    published: float | None = None
    tolerance: float = 0.005


def trained_set(
    task: Task[Any, Any], folder: Path, runs: int, compute: Compute, progress: bool, **settings: Any
) -> RunSet[Any]:
    """Trains whatever is still missing of the first `runs` seeds."""
    config = task.configure(seed=FIRST_SEED, **settings)
    task.check_ready(config, compute)
    found = RunSet.create_or_open(task, config, folder, runs)
    task.finish(found, None, compute, progress)
    return found


def _cell(claim: Claim, results: Results, published_runs: int, judged: bool) -> str:
    """Ours, and the range in which 95% of experiments of the paper's size would fall if its runs were like ours."""
    value = claim.statistic(results)
    if value is None:
        return "none" + " DOES NOT MATCH" * (judged and claim.published is not None)
    rng = np.random.default_rng(0)

    def resampled(count: int) -> float | None:
        return claim.statistic([results[index] for index in rng.integers(len(results), size=count)])

    # The second term allows for the noise in our own figure.
    theirs = published_runs if judged and claim.published is not None else len(results)
    draws = [(resampled(theirs), resampled(len(results)) if judged else value) for _ in range(_RESAMPLES)]
    low, high = np.percentile(
        [a + value - b for a, b in draws if a is not None and b is not None] or [value], (2.5, 97.5)
    )
    low, high = max(low, min(value, 0)), min(high, 100 if "%" in claim.name else np.inf)
    text = number(value) + (f" ({number(low)} to {number(high)})" if len(results) > 1 else "")
    if not judged or claim.published is None:
        return text
    return f"{text} {verdict(low - claim.tolerance <= claim.published <= high + claim.tolerance)}"


def verdict(matches: bool) -> str:
    return "matches" if matches else "DOES NOT MATCH"


def compare(caption: str, claims: Sequence[Claim], published_runs: int, recipes: Mapping[str, Results]) -> Table:
    """`best` is not meant to match the paper, so it gets no verdict."""
    header = [
        "figure",
        f"published, {published_runs} runs",
        *(f"{name}, {len(results)} run{'s' * (len(results) > 1)}" for name, results in recipes.items()),
    ]
    rows = [
        [
            claim.name,
            number(claim.published),
            *(_cell(claim, results, published_runs, name != "best") for name, results in recipes.items()),
        ]
        for claim in claims
    ]
    return Table(caption, header, rows)
