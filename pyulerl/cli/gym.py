"""`pyulerl gym ...`"""

import json
import statistics
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from pyulerl.cli import options

app = typer.Typer(help="Evolve an agent for a Gymnasium environment of your choice.")


@app.command()
def train(
    env: Annotated[str, Argument(metavar="ENV_ID", help="Such as CartPole-v1, ALE/Pong-v5 or my_module:Mine-v0.")],
    recipe: Annotated[str | None, Option(metavar="best|paper", help="A named set of settings.")] = None,
    agent: Annotated[
        str | None, Option(metavar="NAME", help="cnn-rnn for pictures, else vector-rnn; or MODULE:NAME.")
    ] = None,
    start_from: Annotated[Path | None, Option(metavar="RUN", help="Begin with that run's champion.")] = None,
    plane: Annotated[str | None, Option(metavar="grey|saturation", help="What a colour frame is reduced to.")] = None,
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
    """Evolve an agent for an environment."""
    from pyulerl.base.hardware import Compute
    from pyulerl.cli import training

    settings = {
        "env": env,
        "agent": agent,
        "start_from": start_from,
        "recipe": recipe,
        "plane": plane,
        "generations": generations,
    }
    training.train(
        "gym", config, assignments, out, runs, Compute.of(threads, device, scheduler), as_json, seed=seed, **settings
    )


@app.command("eval")
def evaluate(
    run: options.RunFolder = None,
    episodes: Annotated[int, Option(metavar="N", help="How many, on seeds that training never uses.")] = 10,
    seed: Annotated[int, Option(metavar="N", help="Of the first episode.")] = 0,
    steps: Annotated[int, Option(metavar="N", help="The most that an episode may take.")] = 100_000,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    trust: options.Trust = False,
    as_json: options.Json = False,
) -> None:
    """Let a run's champion play whole episodes."""
    from pyulerl.base.hardware import Compute
    from pyulerl.runs.finding import load_all

    for each in load_all(run, task="gym", trust=trust):
        each.task.check_ready(each.config, Compute.of(threads, device))
        results = each.episodes(episodes, seed=seed, steps=steps, threads=threads)
        if as_json:
            print(*(json.dumps({"run": str(each.path)} | result) for result in results), sep="\n")
            continue
        rewards, length = (
            [result["reward"] for result in results],
            statistics.fmean(result["steps"] for result in results),
        )
        print(
            f"{each.path} in {each.config.env}: mean reward {statistics.fmean(rewards):.5g} "
            f"({min(rewards):.5g} to {max(rewards):.5g}) in {len(results)} episodes of {length:,.0f} steps on average"
        )
