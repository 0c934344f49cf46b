"""What `train` and `resume` do for every task."""

import contextlib
import json
import sys
import tomllib
from pathlib import Path
from typing import Any

from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.base.settings import Values, leaves, merged, nested, plain_key, users_parts
from pyulerl.cli.stopping import continuable
from pyulerl.runs import launching
from pyulerl.runs.configuring import Request
from pyulerl.runs.run import Run


def _assigned(assignments: list[str], flags: Values) -> Values:
    """A value is read as TOML, and is text where it is not that."""
    settings = {key: value for key, value in flags.items() if value is not None}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise InputError(f"--set takes KEY=VALUE, such as driver.hidden=8, not {assignment!r}")
        value: Any = {"true": True, "false": False}.get(text.lower(), text)
        with contextlib.suppress(tomllib.TOMLDecodeError):
            value = tomllib.loads(f"value = {text}")["value"]
        table, dot, rest = key.partition(".")
        key = plain_key(table) + dot + (rest if plain_key(table) == "options" else plain_key(rest))
        if key in dict(leaves(settings)):
            raise InputError(f"{key} is given twice")
        settings = merged(settings, nested(key, value))
    return settings


def train(
    task: str | None,
    config: Path | None,
    assignments: list[str] | None,
    out: Path | None,
    runs: int | None,
    compute: Compute,
    as_json: bool,
    /,
    **flags: Any,
) -> None:
    settings = _assigned(assignments or [], flags)
    request = Request(settings.pop("task", task), config)
    finish(launching.create(request.task, request.configure(settings), out, runs, compute), None, compute, as_json)


def finish(target: Any, generations: int | None, compute: Compute, as_json: bool) -> None:
    flags = [] if generations is None else ["--generations", str(generations)]
    flags += ["--scheduler", compute.scheduler] if compute.scheduler else []
    flags += ["--device", compute.device] if compute.on_gpu else []
    flags += ["--trust"] if any(users_parts(unit.config) for unit in getattr(target, "units", [target])) else []
    with continuable("resume", str(target.path), *flags):
        done = launching.finish(target, generations, compute, progress=True)
    for unit in getattr(done, "units", [done]):
        summaries = [run.summary for run in ([unit] if isinstance(unit, Run) else unit)]
        for summary in summaries:
            effort = "seed {seed}, {generations:,} generations, {evaluations:,} evaluations, {seconds:.1f} s".format(
                **summary
            )
            print(json.dumps(summary) if as_json else f"{summary['run']}: {unit.task.describe(summary)} ({effort})")
        if not isinstance(unit, Run):
            print("\n" + unit.task.tabulate(summaries).markdown(), end="", file=sys.stderr if as_json else sys.stdout)
