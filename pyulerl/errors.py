"""The one error that stands for a user's mistake."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message is one line that names the cause; the command line prints it and exits with 2."""


def nearest(word: str, known: Iterable[str]) -> str:
    """The known word that `word` most resembles."""
    return difflib.get_close_matches(word, list(known), n=1, cutoff=0)[0]
