"""Commands that belong to no one task."""

import json
from pathlib import Path
from typing import Annotated

import typer

from pyulerl.cli import options

app = typer.Typer()


@app.command()
def train(
    file: Annotated[
        Path, typer.Argument(metavar="FILE.toml", help='Settings with a task, such as "race" or MODULE:NAME.')
    ],
    recipe: Annotated[str | None, typer.Option(metavar="NAME", help="A named set of settings.")] = None,
    generations: options.Generations = None,
    seed: options.Seed = None,
    out: options.Out = None,
    assignments: options.Set = None,
    runs: options.Runs = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Train any task from a file, also one of your own."""
    from pyulerl.base.hardware import Compute
    from pyulerl.cli import training

    flags = {"recipe": recipe, "generations": generations, "seed": seed}
    training.train(None, file, assignments, out, runs, Compute.of(threads, device, scheduler), as_json, **flags)


@app.command()
def resume(
    run: options.RunFolder = None,
    generations: options.Generations = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    scheduler: options.Scheduler = None,
    trust: options.Trust = False,
    as_json: options.Json = False,
) -> None:
    """Continue a run, a set or a sweep that was stopped, or carry a finished one further."""
    from pyulerl.base.hardware import Compute
    from pyulerl.cli import training
    from pyulerl.runs.finding import load

    training.finish(load(run, trust=trust), generations, Compute.of(threads, device, scheduler), as_json)


@app.command("eval")
def evaluate(
    run: options.RunFolder = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    trust: options.Trust = False,
    as_json: options.Json = False,
) -> None:
    """Test the champion of any task. A built-in task's own eval has more options."""
    from pyulerl.base.hardware import Compute
    from pyulerl.base.tables import as_text
    from pyulerl.runs.finding import load_all
    from pyulerl.runs.stored import plain_values

    for each in load_all(run, trust=trust):
        for result in plain_values(each.task.evaluate(each, Compute.of(threads, device))):
            text = ", ".join(f"{key} {as_text(value)}" for key, value in result.items())
            print(json.dumps({"run": str(each.path)} | result) if as_json else f"{each.path}: {text}")


@app.command()
def info(as_json: options.Json = False) -> None:
    """Show the version, and what this machine offers."""
    import pyulerl
    from pyulerl import torcs
    from pyulerl.base import cuda, hardware

    problems = {"cuda": cuda.readiness(), "torcs": torcs.readiness()}
    facts = {"version": pyulerl.__version__, "isa": hardware.ISA, "threads": hardware.Compute.of().threads}
    if as_json:
        print(json.dumps(facts | {name: problem is None for name, problem in problems.items()}))
        return
    for name, fact in (facts | {name: problem or "ready" for name, problem in problems.items()}).items():
        print(f"{name:9}{fact}")
