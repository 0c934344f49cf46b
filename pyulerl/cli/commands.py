"""All the commands, as one program."""

from typing import Annotated

import typer

import pyulerl
from pyulerl.cli import experiments, general, gym, race, river, showing

app = typer.Typer(help="Evolve tiny neural agents from pixels and grids.", add_completion=False, rich_markup_mode=None)
app.add_typer(race.app, name="race")
app.add_typer(river.app, name="river")
app.add_typer(gym.app, name="gym")
app.add_typer(general.app)
app.add_typer(showing.app)
app.add_typer(experiments.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"pyulerl {pyulerl.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show it and exit.")
    ] = False,
) -> None:
    pass


def invoke(arguments: list[str]) -> int:
    if arguments in ([], *([group.name] for group in app.registered_groups)):
        arguments = [*arguments, "--help"]
    command = typer.main.get_command(app)
    try:
        with command.make_context("pyulerl", arguments) as context:
            command.invoke(context)
    except typer.Exit as stop:
        return stop.exit_code
    return 0
