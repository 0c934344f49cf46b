"""What `train` and `resume` do for every task."""

import json
import sys
from pathlib import Path
from typing import Any

from pyulerl import tasks
from pyulerl.cli.stopping import continuable
from pyulerl.hardware import Compute
from pyulerl.runs.sets import RunSet


def train(
    name: str,
    config: Path | None,
    out: Path | None,
    runs: int | None,
    compute: Compute,
    as_json: bool,
    /,
    **settings: Any,
) -> None:
    task = tasks.named(name)
    finish(task.create(task.configure(config, **settings), out, runs, compute), None, compute, as_json)


def finish(target: Any, generations: int | None, compute: Compute, as_json: bool) -> None:
    task = tasks.task_of(target.path)
    flags = [] if generations is None else ["--generations", str(generations)]
    flags += ["--scheduler", compute.scheduler] if compute.scheduler else []
    with continuable("resume", str(target.path), *flags):
        done = task.finish(target, generations, compute, progress=True)
    summaries = [run.summary for run in (done if isinstance(done, RunSet) else [done])]
    for summary in summaries:
        effort = "seed {seed}, {generations:,} generations, {evaluations:,} evaluations, {seconds:.1f} s".format(
            **summary
        )
        print(json.dumps(summary) if as_json else f"{summary['run']}: {task.describe(summary)} ({effort})")
    if isinstance(done, RunSet):
        print("\n" + task.tabulate(summaries).markdown(), end="", file=sys.stderr if as_json else sys.stdout)
