"""Worker processes, and the messages to and from them.

These are plain subprocesses: multiprocessing's would import the user's script again, get the terminal's Ctrl-C, and
outlive a killed parent.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from pyulerl.errors import InputError


class Child:
    """Runs `python -m module`, which answers through `parent()`. `name` is what messages call it."""

    def __init__(self, module: str, name: str) -> None:
        self.name = name
        self.connection, far_end = Pipe()
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(far_end.fileno())],
                stdin=subprocess.PIPE,
                stdout=2,  # whatever a library prints must not end up in the output of --json
                pass_fds=[far_end.fileno()],
                start_new_session=True,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            )
        self.send(sys.path)

    def send(self, message: object) -> None:
        with contextlib.suppress(ConnectionError):  # its death shows in its replies
            self.connection.send(message)

    def receive(self) -> Any:
        """The next reply. An error that the child has passed on is raised here."""
        try:
            reply = self.connection.recv()
        except (EOFError, ConnectionError):
            status = self._process.wait()
            cause = f"status {status}" if status >= 0 else signal.strsignal(-status)
            raise ChildProcessError(f"{self.name} died ({cause})") from None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def close(self, grace_seconds: float = 0) -> None:
        """Kills it, and whatever it started, unless it ends by itself in time."""
        self.connection.close()
        with self._process:
            try:
                self._process.wait(grace_seconds)
            except subprocess.TimeoutExpired:
                os.killpg(self._process.pid, signal.SIGKILL)


def _end_with_parent() -> None:
    """The input closes when the parent ends, however it ends."""
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


@contextlib.contextmanager
def parent() -> Iterator[Connection]:
    """For a child's whole life. It ends quietly when the parent hangs up, and passes on what a user should hear."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    connection = Connection(int(sys.argv[1]))
    os.set_inheritable(connection.fileno(), False)
    with contextlib.suppress(EOFError, ConnectionError):
        # A user's own modules are found where the parent would find them, or else in the working folder.
        sys.path[:] = [*connection.recv(), str(Path.cwd())]
        try:
            yield connection
        except (InputError, OSError) as error:
            connection.send(error)
