"""`pyulerl river ...`"""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from pyulerl.base.errors import InputError
from pyulerl.cli import options

app = typer.Typer(help="An animat that plans its way over a river.")


@app.command()
def train(
    recipe: Annotated[str | None, Option(metavar="best|paper|author", help="A named set of settings.")] = None,
    strategy: Annotated[
        str | None, Option(metavar="s-sm|e-sm|fn", help="Evolve the network, the filter, or both (the default).")
    ] = None,
    network: Annotated[Path | None, Option(metavar="RUN", help="For e-sm: the s-sm run whose network to use.")] = None,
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
    """Evolve an animat."""
    from pyulerl.base.hardware import Compute
    from pyulerl.cli import training

    settings = {"recipe": recipe, "strategy": strategy, "network": network, "generations": generations, "seed": seed}
    training.train("river", config, assignments, out, runs, Compute.of(threads, device, scheduler), as_json, **settings)


@app.command("eval")
def evaluate(
    run: options.RunFolder = None,
    worlds: Annotated[int | None, Option(metavar="N", help="How many test worlds; by default 10,000.")] = None,
    width: Annotated[int | None, Option(metavar="W", help="Of the river; by default the run's own, 3.")] = None,
    size: Annotated[
        int | None, Option(metavar="N", help="The side of the world; by default the run's own, 20.")
    ] = None,
    step_limit: Annotated[int | None, Option(metavar="N", help="By default the run's own.")] = None,
    world: options.WorldFile = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    trust: options.Trust = False,
    as_json: options.Json = False,
) -> None:
    """Give a run's champion the robustness test, or a map of your own."""
    import numpy as np

    from pyulerl import river
    from pyulerl.river.game import TEST_WORLDS, completion
    from pyulerl.river.run import game_of
    from pyulerl.river.task import describe_completion
    from pyulerl.runs.finding import load_all

    if world is not None and (worlds, width) != (None, None):
        raise InputError("--world plays one map, so it does not go with --worlds or --width")
    for each in load_all(run, task="river", trust=trust):
        rules = {"width": width, "size": size, "step_limit": step_limit}
        if world is None:
            result = each.robustness(TEST_WORLDS if worlds is None else worlds, threads=threads, device=device, **rules)
            text = describe_completion(result)
        else:
            episode = game_of(each.config, step_limit=step_limit).play(river.World.load(world, size), each.champion)
            result = completion(np.array([episode.solved * episode.age])) | {"fate": episode.fate.name.lower()}
            text = f"{result['fate'].replace('_', ' ')} at age {episode.age} in {world}"
        print(json.dumps({"run": str(each.path)} | result) if as_json else f"{each.path}: {text}")
