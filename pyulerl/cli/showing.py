"""Commands that show results."""

import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from pyulerl.base.errors import InputError
from pyulerl.cli import options

app = typer.Typer()

RunFolders = Annotated[list[Path] | None, Argument(metavar="RUN", help="By default the newest under runs/.")]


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
    trust: options.Trust = False,
) -> None:
    """Watch champions, in a window or as a recording."""
    import pyulerl

    sides = re.fullmatch(r"([0-9]{1,6})[xX×]([0-9]{1,6})", size or "")
    if size is not None and sides is None:
        raise InputError(f"--size is WIDTHxHEIGHT, such as 1280x720, not {size!r}")
    pixels = (int(sides[1]), int(sides[2])) if sides else None
    pyulerl.view(
        runs or (),
        track=track,
        sim=sim,
        seconds=seconds,
        world=world,
        record=record,
        size=pixels,
        speed=speed,
        trust=trust,
    )
    if record:
        print(f"wrote {record}")


@app.command()
def report(
    runs: RunFolders = None,
    out: Annotated[Path, Option(metavar="FILE.html", help="The page to write.")] = Path("report.html"),
    trust: options.Trust = False,
) -> None:
    """Write one HTML page with the figures, tables and settings of some runs."""
    import pyulerl

    print(f"wrote {pyulerl.report(runs or (), out, trust=trust)}")
