"""Commands that show results."""

import importlib
import json
import re
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from pyulerl.cli import options
from pyulerl.errors import InputError

app = typer.Typer()

RunFolders = Annotated[list[Path] | None, Argument(metavar="[RUN]...", help="By default the newest under runs/.")]


@app.command()
def view(
    runs: RunFolders = None,
    track: Annotated[str | None, Option(metavar="T", help="Race on this track and not the run's own.")] = None,
    sim: options.Sim = None,
    seconds: Annotated[float | None, Option(metavar="S", help="The length of a race; by default 25.")] = None,
    world: options.WorldFile = None,
    record: Annotated[Path | None, Option(metavar="FILE.mp4|.gif|.png", help="Write this, and open no window.")] = None,
    size: Annotated[str | None, Option(metavar="WxH", help="In pixels, such as 1280x720.")] = None,
    speed: Annotated[float, Option(metavar="X", help="Of the playback.")] = 1,
) -> None:
    """Watch champions, in a window or as a recording."""
    from pyulerl import viewer

    sides = re.fullmatch(r"([0-9]{1,6})[xX×]([0-9]{1,6})", size or "")
    if size is not None and sides is None:
        raise InputError(f"--size is WIDTHxHEIGHT, such as 1280x720, not {size!r}")
    pixels = (int(sides[1]), int(sides[2])) if sides else None
    viewer.view(runs or (), track=track, sim=sim, seconds=seconds, world=world, record=record, size=pixels, speed=speed)
    if record:
        print(f"wrote {record}")


@app.command()
def report(
    runs: RunFolders = None,
    out: Annotated[Path, Option(metavar="FILE.html", help="The page to write.")] = Path("report.html"),
) -> None:
    """Write one HTML page with the figures, tables and settings of some runs."""
    import pyulerl

    print(f"wrote {pyulerl.report(runs or (), out)}")


@app.command()
def reproduce(
    task: Annotated[str, Argument(metavar="race|river")],
    runs: Annotated[int | None, Option(metavar="N", help="Runs of each kind; fewer make a quick version.")] = None,
    sim: options.Sim = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default runs/reproduce-TASK. What is there is kept.")
    ] = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    as_json: options.Json = False,
) -> None:
    """Run a paper's whole experiment, and put every published figure beside ours."""
    import pyulerl
    from pyulerl import checks
    from pyulerl.hardware import Compute

    task = checks.choice("the task", task, ("race", "river"))
    folder = out or Path("runs", f"reproduce-{task}")
    try:
        tables = importlib.import_module(f"pyulerl.{task}.reproduction").reproduce(
            folder, runs, sim, Compute.of(threads, device), True
        )
    except (KeyboardInterrupt, OSError) as error:
        error.add_note(f"continue with: {shlex.join(['pyulerl', *sys.argv[1:]])}")
        raise
    for table in tables:
        lines = (json.dumps({"table": table.caption, "header": table.header, "row": row}) for row in table.rows)
        print("\n".join(lines) if as_json else table.markdown())
    print(f"wrote {pyulerl.report(folder, folder / 'report.html', tables=tables)}", file=sys.stderr)
