"""Commands that belong to no one task."""

import json

import typer

from pyulerl.cli import options

app = typer.Typer()


@app.command()
def resume(
    run: options.RunFolder = None,
    generations: options.Generations = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Continue a run that was stopped, or carry a finished one further."""
    from pyulerl import tasks
    from pyulerl.cli import training
    from pyulerl.hardware import Compute

    training.finish(tasks.load(run), generations, Compute.of(threads, device, scheduler), as_json)


@app.command()
def info(as_json: options.Json = False) -> None:
    """Show the version, and what this machine offers."""
    import pyulerl
    from pyulerl import hardware, torcs
    from pyulerl.cuda import runtime

    problems = {"cuda": runtime.readiness(), "torcs": torcs.readiness()}
    facts = {"version": pyulerl.__version__, "isa": hardware.ISA, "threads": hardware.Compute.of().threads}
    if as_json:
        print(json.dumps(facts | {name: problem is None for name, problem in problems.items()}))
        return
    for name, fact in (facts | {name: problem or "ready" for name, problem in problems.items()}).items():
        print(f"{name:9}{fact}")
