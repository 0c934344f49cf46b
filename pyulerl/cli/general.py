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
    as_json: options.Json = False,
) -> None:
    """Continue a run that was stopped, or carry a finished one further."""
    from pyulerl import tasks
    from pyulerl.cli import training
    from pyulerl.hardware import Compute

    training.finish(tasks.load(run), generations, Compute.of(threads, device), as_json)


@app.command()
def info(as_json: options.Json = False) -> None:
    """Show the version, and what this machine offers."""
    import pyulerl
    from pyulerl import hardware

    facts = {
        "version": pyulerl.__version__,
        "isa": hardware.ISA,
        "threads": hardware.Compute.of().threads,
        "cuda": False,
        "torcs": False,
    }
    words = {name: "not part of this version" if fact is False else fact for name, fact in facts.items()}
    print(json.dumps(facts) if as_json else "\n".join(f"{name:9}{word}" for name, word in words.items()))
