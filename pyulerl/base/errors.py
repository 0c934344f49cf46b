"""The errors that stand for a user's mistake."""

import difflib
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import TracebackType


class InputError(ValueError):
    """Bad input. The message is one line that names the cause; the command line prints it and exits with 2."""


class PartError(InputError):
    """A mistake in a user's own agent, optimiser, objective or task. What that code raised is its `__cause__`."""


class Unsuited(InputError):
    """A setting does not suit what a task has found out. Unless the user chose it, `instead` takes its place."""

    def __init__(self, message: str, instead: dict[str, object] | None = None) -> None:
        super().__init__(message)
        self.instead = instead or {}


class Blame:
    """In a `with` block around a user's code and the checks of what it returns, puts the part's name to an error."""

    def __init__(self, part: str, kind: type[Exception] = PartError) -> None:
        self._part, self._kind = part, kind

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if not isinstance(error, Exception) or isinstance(error, PartError | MemoryError | ChildProcessError):
            return
        frames = users_frames(error)
        if isinstance(error, InputError) and not frames:
            raise self._kind(f"{self._part}: {error}") from None
        place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
        raise self._kind(f"{self._part} raised {type(error).__name__}: {one_line(error)}{place}") from error


def users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """Its traceback from where that first leaves our own code."""
    frames, ours = traceback.extract_tb(error.__traceback__), Path(__file__).parents[1]
    outside = [not (Path(each.filename).is_relative_to(ours) or each.filename[:7] == "<frozen") for each in frames]
    return frames[outside.index(True) :] if any(outside) else []


def one_line(error: object) -> str:
    return " ".join(str(error).split())[:500]


def nearest(word: str, known: Iterable[str]) -> str:
    """The known word that `word` most resembles."""
    return difflib.get_close_matches(word, list(known), n=1, cutoff=0)[0]
