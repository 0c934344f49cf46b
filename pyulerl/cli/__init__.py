"""The `pyulerl` command. Commands import what they need when they run, which keeps `--help` quick."""

import os
import signal
import sys
from typing import Any

from pyulerl.base.errors import InputError, PartError, one_line

_stopped_by: list[int] = []


class _Stopped(KeyboardInterrupt):
    """After a plain one has passed through any `exec`, Python ends by the signal and not with our status."""


def run(arguments: list[str]) -> int:
    """Runs a command line and gives its exit status."""
    try:
        from pyulerl.cli import commands

        status = commands.invoke(arguments)
        sys.stdout.flush()
        return status
    except BaseException as error:
        # A library may turn Ctrl-C into an error of its own, most of all while it is being imported.
        if _stopped_by or isinstance(error, KeyboardInterrupt):
            return _fail("stopped", error, 128 + (_stopped_by or [signal.SIGINT])[0])
        if isinstance(error, BrokenPipeError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        if isinstance(error, PartError):
            from pyulerl.base.workers import users_traceback

            print(users_traceback(error), end="", file=sys.stderr)
        if (message := _explanation(error)) is None:
            raise
        return _fail(message, error, 2)


def _explanation(error: BaseException) -> str | None:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, InputError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return f"there is not enough memory for this; use a smaller population, network or batch ({one_line(error)})"
    # Typer does not export the base class of its usage errors.
    return error.format_message() if hasattr(error, "format_message") else None


def _fail(message: str, error: BaseException, status: int) -> int:
    print(" ".join("; ".join([f"pyulerl: {message}", *getattr(error, "__notes__", ())]).splitlines()), file=sys.stderr)
    return status


def _stop(number: int, _: object) -> None:
    """A second signal ends it at once. What it leaves is then cleaned up by the processes that it started."""
    if _stopped_by:
        os._exit(128 + number)
    _stopped_by.append(number)
    raise _Stopped


def _unraisable(report: Any) -> None:
    """Python drops an error that comes while it finalises an object, so a stop must come again."""
    if not isinstance(report.exc_value, KeyboardInterrupt):
        sys.__unraisablehook__(report)
        return
    number = _stopped_by.pop()
    signal.signal(signal.SIGALRM, lambda *_: _stop(number, None))
    signal.setitimer(signal.ITIMER_REAL, 0.01)


def _reopen_closed_streams() -> None:
    """Or else the next file to be opened would take a stream's number, and get what is printed."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
            os.set_inheritable(number, True)
            setattr(sys, name, os.fdopen(number, "w" if number else "r"))


def main() -> None:
    stops = [number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) != signal.SIG_IGN]
    status = 130
    try:
        for number in stops:
            signal.signal(number, _stop)
        sys.unraisablehook = _unraisable
        _reopen_closed_streams()
        # Nothing here gains from BLAS's threads, and they spin for a while on the cores that the kernels need.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        status = run(sys.argv[1:])
        for number in stops:
            signal.signal(number, signal.SIG_DFL)
    except (KeyboardInterrupt, BrokenPipeError):
        pass
    sys.exit(status)
