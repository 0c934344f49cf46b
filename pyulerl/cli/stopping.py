"""What a long command says when it is stopped."""

import contextlib
import shlex
from collections.abc import Iterator


@contextlib.contextmanager
def continuable(*arguments: str) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, OSError) as error:
        error.add_note(f"continue with: {shlex.join(['pyulerl', *arguments])}")
        raise
