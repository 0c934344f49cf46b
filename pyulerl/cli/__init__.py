"""The `pyulerl` command. Commands import what they need when they run, which keeps `--help` quick."""

import os
import sys

import typer

from pyulerl.cli import experiments, general, gym, race, river, showing
from pyulerl.errors import InputError

app = typer.Typer(help="Evolve tiny neural agents from pixels and grids.", add_completion=False, rich_markup_mode=None)
app.add_typer(race.app, name="race")
app.add_typer(river.app, name="river")
app.add_typer(gym.app, name="gym")
app.add_typer(general.app)
app.add_typer(showing.app)
app.add_typer(experiments.app)


def run(arguments: list[str]) -> int:
    """Runs a command line and gives its exit status."""
    if arguments in ([], *([group.name] for group in app.registered_groups)):
        arguments = [*arguments, "--help"]
    command = typer.main.get_command(app)
    try:
        with command.make_context("pyulerl", arguments) as context:
            command.invoke(context)
        sys.stdout.flush()
    except typer.Exit as stop:
        return stop.exit_code
    except KeyboardInterrupt as stop:
        return _fail("stopped", stop, 130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except InputError as error:
        return _fail(str(error), error, 2)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), error, 2)
    except Exception as error:
        # Typer does not export the base class of its usage errors.
        if not hasattr(error, "format_message"):
            raise
        return _fail(error.format_message(), error, 2)
    return 0


def _fail(message: str, error: BaseException, status: int) -> int:
    print(" ".join("; ".join([f"pyulerl: {message}", *getattr(error, "__notes__", ())]).splitlines()), file=sys.stderr)
    return status


def main() -> None:
    # Nothing here gains from BLAS's threads, and they spin for a while on the cores that the kernels need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.exit(run(sys.argv[1:]))
