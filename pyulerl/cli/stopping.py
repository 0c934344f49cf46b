"""What a long command says when it is stopped."""

import contextlib
import shlex
from collections.abc import Iterator

from pyulerl.base.errors import PartError


@contextlib.contextmanager
def continuable(*arguments: str) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, OSError, MemoryError, PartError) as error:
        error.add_note(f"continue with: {shlex.join(['pyulerl', *arguments])}")
        raise
