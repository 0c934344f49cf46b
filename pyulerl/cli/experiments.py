"""Commands that train many sets of runs and end in tables."""

import importlib
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import pyulerl
from pyulerl.base.tables import Table
from pyulerl.cli import options
from pyulerl.cli.stopping import continuable

app = typer.Typer()

Out = Annotated[Path | None, Option(metavar="DIR", help="By default a folder under runs/. What is there is kept.")]


def _show(tables: Sequence[Table], as_json: bool) -> None:
    import msgspec

    for table in tables:
        lines = (
            json.dumps({"table": table.caption, "header": table.header, "row": row}, default=msgspec.to_builtins)
            for row in table.rows
        )
        print("\n".join(lines) if as_json else table.markdown())


@app.command()
def reproduce(
    task: Annotated[str, Argument(metavar="race|river")],
    runs: Annotated[int | None, Option(metavar="N", help="Runs of each kind; fewer make a quick version.")] = None,
    sim: options.Sim = None,
    out: Out = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Run a paper's whole experiment, and put every published figure beside ours."""
    from pyulerl.base import checks
    from pyulerl.base.hardware import Compute

    task = checks.choice("the task", task, ("race", "river"))
    folder, experiment = (
        out or Path("runs", f"reproduce-{task}"),
        importlib.import_module(f"pyulerl.{task}.reproduction"),
    )
    with continuable(*sys.argv[1:]):
        tables = experiment.reproduce(folder, runs, sim, Compute.of(threads, device, scheduler), progress=True)
    _show(tables, as_json)
    print(f"wrote {pyulerl.report(folder, folder / 'report.html', tables=tables)}", file=sys.stderr)


@app.command()
def sweep(
    file: Annotated[Path, Argument(metavar="FILE.toml")],
    out: Out = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Train a grid of settings times seeds, and end in one table and one report."""
    folder = out or Path("runs", f"sweep-{file.stem}")
    with continuable(*sys.argv[1:]):
        _show(
            [pyulerl.sweep(file, folder, threads=threads, device=device, scheduler=scheduler, progress=True)], as_json
        )
    print(f"wrote {folder / 'report.html'}", file=sys.stderr)
