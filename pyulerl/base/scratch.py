"""Temporary folders that go when this process does, however and whenever it ends."""

import os
import secrets
import subprocess
import tempfile
import weakref
from pathlib import Path

# The folder is made and removed by a process of its own, so there is no moment at which a kill would leave it.
# That process waits until everyone who holds its input has ended.
_KEEPER = 'trap "" HUP INT TERM PIPE; mkdir -m 700 -- "$1" || exit; echo; read _; rm -rf -- "$1"'


def _release(keeper: "subprocess.Popen[bytes]", users: list["subprocess.Popen[bytes]"], owner: int) -> None:
    if os.getpid() != owner:  # a forked child must leave them to its parent
        return
    for process in users:
        process.kill()
        with process:  # closes its pipes and reaps it
            pass
    keeper.communicate(b"\n")


class Scratch:
    """`path` and the processes that `start` began go at `close`, or else when Python ends."""

    def __init__(self, purpose: str) -> None:
        self.path = Path(tempfile.gettempdir(), f"pyulerl-{purpose}-{secrets.token_hex(6)}").absolute()
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self._keeper = subprocess.Popen(["/bin/sh", "-c", _KEEPER, "sh", self.path], start_new_session=True, **pipes)  # type: ignore[call-overload]
        self._users: list[subprocess.Popen[bytes]] = []
        self.close = weakref.finalize(self, _release, self._keeper, self._users, os.getpid())
        if not self._keeper.stdout.readline():
            raise OSError(self._keeper.stderr.read().decode(errors="replace").strip())

    def start(self, command: list[str | Path], **options: object) -> "subprocess.Popen[bytes]":
        """The process must end when its input closes. The folder outlasts it."""
        held = [self._keeper.stdin.fileno()]
        process: subprocess.Popen[bytes] = subprocess.Popen(  # type: ignore[call-overload]
            command, cwd=self.path, stdin=subprocess.PIPE, pass_fds=held, start_new_session=True, **options
        )
        self._users.append(process)
        return process
