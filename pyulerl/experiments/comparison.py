"""Published figures beside ours, and whether they match."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from pyulerl.base.hardware import Compute
from pyulerl.base.tables import Table, number
from pyulerl.runs import launching
from pyulerl.runs.configuring import Request
from pyulerl.runs.sets import RunSet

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


class Estimate(msgspec.Struct):
    """Our figure, its range if it has one, and whether the published one lies within that."""

    value: float | None
    low: float | None = None
    high: float | None = None
    matches: bool | None = None

    def __str__(self) -> str:
        span = "" if self.low is None or self.high is None else f" ({number(self.low)} to {number(self.high)})"
        verdict = {None: "", True: " matches", False: " DOES NOT MATCH"}[self.matches]
        return ("none" if self.value is None else number(self.value)) + span + verdict


def trained_set(task: str, folder: Path, runs: int, compute: Compute, progress: bool, **settings: Any) -> RunSet[Any]:
    """Trains whatever is still missing of the first `runs` seeds."""
    request = Request(task, None)
    config = request.configure({"seed": FIRST_SEED} | settings)
    request.task.check_ready(config, compute)
    found: RunSet[Any] = launching.finish(
        RunSet.create_or_open(request.task, config, folder, runs), None, compute, progress
    )
    return found


def _cell(claim: Claim, results: Results, published_runs: int, judged: bool) -> Estimate:
    """Ours, and the range in which 95% of experiments of the paper's size would fall if its runs were like ours."""
    value = claim.statistic(results)
    if value is None:
        return Estimate(None, matches=False if judged and claim.published is not None else None)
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
    found = Estimate(value, float(low), float(high)) if len(results) > 1 else Estimate(value)
    if judged and claim.published is not None:
        found.matches = bool(low - claim.tolerance <= claim.published <= high + claim.tolerance)
    return found


def compare(caption: str, claims: Sequence[Claim], published_runs: int, recipes: Mapping[str, Results]) -> Table:
    """`best` is not meant to match the paper, so it gets no verdict."""
    header = [
        "figure",
        f"published, {published_runs} runs",
        *(f"{name}, {len(results)} {'runs' if len(results) > 1 else 'run'}" for name, results in recipes.items()),
    ]
    rows = [
        [
            claim.name,
            claim.published,
            *(_cell(claim, results, published_runs, name != "best") for name, results in recipes.items()),
        ]
        for claim in claims
    ]
    return Table(caption, header, rows)
