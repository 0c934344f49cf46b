"""`pyulerl race ...`"""

import json
import statistics
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from pyulerl.base.errors import InputError
from pyulerl.cli import options

app = typer.Typer(help="A car driven from its camera, or its sensors.")

Tracks = Annotated[
    list[str] | None,
    Option(metavar="T", help="training (the default), test-1, test-2, test-3, a file or a layout. May be repeated."),
]


@app.command()
def train(
    recipe: Annotated[str | None, Option(metavar="best|paper", help="A named set of settings.")] = None,
    agent: Annotated[str | None, Option(metavar="cnn-rnn|sensor-rnn|MODULE:NAME", help="What drives.")] = None,
    track: Tracks = None,
    sim: options.Sim = None,
    start_from: Annotated[Path | None, Option(metavar="RUN", help="Begin with that run's champion.")] = None,
    generations: options.Generations = None,
    seed: options.Seed = None,
    out: options.Out = None,
    config: options.ConfigFile = None,
    assignments: options.Set = None,
    runs: options.Runs = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Evolve a driver."""
    from pyulerl.base.hardware import Compute
    from pyulerl.cli import training

    settings = {"recipe": recipe, "track": track or None, "sim": sim, "generations": generations, "seed": seed}
    training.train(
        "race",
        config,
        assignments,
        out,
        runs,
        Compute.of(threads, device, scheduler),
        as_json,
        start_from=start_from,
        agent=agent,
        **settings,
    )


@app.command("eval")
def evaluate(
    run: options.RunFolder = None,
    track: Tracks = None,
    sim: options.Sim = None,
    server: Annotated[str | None, Option(metavar="HOST:PORT", help="Drive in a TORCS that you started.")] = None,
    seconds: Annotated[float, Option(metavar="S", help="The length of a trial.")] = 25,
    trials: Annotated[int | None, Option(metavar="N", help="Run N trials per track, from jittered starts.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Of the jitter.")] = 0,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    trust: options.Trust = False,
    as_json: options.Json = False,
) -> None:
    """Let a run's champion drive full trials."""
    from pyulerl.race.evaluation import load_track
    from pyulerl.runs.finding import load_all

    if server and len(track or ()) > 1:
        raise InputError("a server has one track, so --server takes one --track, which says which it is")
    settings = {"seconds": seconds, "trials": trials, "seed": seed, "sim": sim, "server": server}
    for each in load_all(run, task="race", trust=trust):
        where = "builtin" if server else sim or each.config.sim
        for loaded in [load_track(name, where) for name in track or ["training"]]:
            results = each.trials(loaded, threads=threads, device=device, **settings)
            if as_json:
                print(*(json.dumps({"run": str(each.path)} | result) for result in results), sep="\n")
            else:
                simulator = "TORCS" if results[0]["sim"] == "torcs" else "the built-in simulator"
                print(f"{each.path} on {results[0]['track']} in {simulator}: {_describe(results)}")


def _describe(results: list[dict[str, Any]]) -> str:
    from pyulerl.base.tables import number

    figures = ("fitness", "distance_m", "laps", "top_speed_kmh", "damage", "off_road")
    means = {key: statistics.fmean(result[key] for result in results) for key in figures}
    laps, damage, off_road = map(number, (means["laps"], means["damage"], 100 * means["off_road"]))
    line = (
        f"fitness {means['fitness']:.1f}, {means['distance_m']:.1f} m ({laps} laps), "
        f"top speed {means['top_speed_kmh']:.0f} km/h, damage {damage}, off the road {off_road}%"
    )
    if missed := sum(result.get("missed_ticks", 0) for result in results):
        line += f"; the server ran {missed:,} ticks without waiting for an action"
    if len(results) == 1:
        return line
    distances = [result["distance_m"] for result in results]
    lapped = sum(result["laps"] >= 1 for result in results)
    extremes = f"{min(distances):.0f} to {max(distances):.0f} m"
    return f"{line} (mean of {len(results)} trials: {extremes}, {lapped} finished a lap)"
