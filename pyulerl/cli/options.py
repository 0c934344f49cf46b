"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

RunFolder = Annotated[Path | None, Argument(metavar="RUN", help="A run folder; by default the newest under runs/.")]
Seed = Annotated[int | None, Option(metavar="N", help="By default one is drawn, and recorded.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="A new or empty folder; by default one under runs/.")]
ConfigFile = Annotated[Path | None, Option("--config", metavar="FILE.toml", help="Settings; flags beat them.")]
Runs = Annotated[int | None, Option(metavar="N", help="Train N runs, with seeds counting up from --seed.")]
Generations = Annotated[int | None, Option(metavar="N", help="Generations of the last stage, in total.")]
Threads = Annotated[int | None, Option(metavar="N", help="By default, all cores that this process may use.")]
Device = Annotated[str, Option(metavar="cpu|cuda", help="Where to compute.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object per line, and nothing else.")]
WorldFile = Annotated[Path | None, Option(metavar="FILE", help="A river map of your own.")]
Sim = Annotated[str | None, Option(metavar="builtin|torcs", help="The race's simulator.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Train the runs on this Dask cluster.")]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Any setting, such as driver.hidden=8. May be repeated."),
]
Trust = Annotated[bool, Option("--trust", help="Let the run import the modules that it names.")]
