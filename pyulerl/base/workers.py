"""Worker processes, each of which holds one object and runs that object's methods on request.

These are plain subprocesses: multiprocessing's would import the user's script again, get the terminal's Ctrl-C, and
outlive a killed parent.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterable, Sequence
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from typing import Any, Self

from pyulerl.base.errors import InputError, PartError, one_line, users_frames

_CLOSE_SECONDS = 2.0


class RemoteTraceback(Exception):
    """What a user's code raised in another process, as text."""


def users_traceback(error: BaseException) -> str:
    """Of what a user's code raised to cause this error, without our own frames above it."""
    cause = error.__cause__
    if cause is None or isinstance(cause, RemoteTraceback):
        return str(cause or "").lstrip("\n")
    lines = *traceback.format_list(users_frames(cause)), *traceback.format_exception_only(cause)
    return "Traceback (most recent call last):\n" + "".join(lines)


def portable(error: Exception) -> tuple[Exception, str]:
    """An error and its cause in a form that another process can `raise_again`."""
    if isinstance(error, InputError | OSError) and type(error).__module__.startswith(("pyulerl", "builtins")):
        return error, users_traceback(error) if isinstance(error, PartError | ChildProcessError) else ""
    if isinstance(error, MemoryError):
        return MemoryError(str(error)), ""
    return RuntimeError(f"a worker failed: {one_line(error)}"), "".join(traceback.format_exception(error))


def raise_again(error: Exception, trace: str) -> None:
    raise error from (RemoteTraceback(f"\n{trace}") if trace else None)


class _Child:
    def __init__(self, name: str) -> None:
        self.name = name
        self.connection, far_end = Pipe()
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()", str(far_end.fileno())],
                stdin=subprocess.PIPE,
                stdout=2,  # whatever a library prints must not end up in the output of --json
                pass_fds=[far_end.fileno()],
                start_new_session=True,
                # It finds modules where this process does, pyulerl among them.
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"} | _search_path(),
            )

    def send(self, message: object) -> None:
        with contextlib.suppress(ConnectionError):  # its death shows in its replies
            self.connection.send(message)

    def receive(self) -> tuple[str, Any]:
        try:
            kind, reply = self.connection.recv()
        except (EOFError, ConnectionError):
            status = self._process.wait()
            cause = f"status {status}" if status >= 0 else signal.strsignal(-status)
            raise ChildProcessError(f"{self.name} died ({cause})") from None
        if kind == "error":
            raise_again(*reply)
        return kind, reply

    def close(self, grace_seconds: float) -> None:
        """Kills it, and whatever it started, unless it ends by itself in time."""
        with self._process:
            try:
                self._process.wait(grace_seconds)
            except subprocess.TimeoutExpired:
                os.killpg(self._process.pid, signal.SIGKILL)


def _search_path() -> dict[str, str]:
    return {"PYTHONPATH": os.pathsep.join(os.path.abspath(folder) for folder in sys.path)}  # noqa: PTH100


class Workers:
    """A process for each of the `makers`, started when there is work for it.

    A maker gives the process's object, which has a `close`. A method that is a generator passes on what it yields.
    `name` is what messages call such a process.
    """

    def __init__(self, name: str, makers: Sequence[Callable[[], Any]]) -> None:
        self._name, self._makers = name, makers
        self._children: list[_Child] = []
        self._busy: dict[Any, tuple[_Child, int]] = {}

    def __len__(self) -> int:
        return len(self._makers)

    def map(self, method: str, calls: Iterable[tuple[Any, ...]]) -> list[Any]:
        replies = {index: reply for index, is_result, reply in self.stream(method, calls) if is_result}
        return [replies[index] for index in range(len(replies))]

    def stream(self, method: str, calls: Iterable[tuple[Any, ...]]) -> Generator[tuple[int, bool, Any], None, None]:
        """As they come: which call it is about, whether it is that call's result, and what was returned or yielded."""
        waiting, free = enumerate(calls), self._children[::-1]
        while True:
            while (free or len(self._children) < len(self._makers)) and (call := next(waiting, None)):
                child = free.pop() if free else self._start()
                self._busy[child.connection] = child, call[0]
                child.send((method, call[1]))
            if not self._busy:
                return
            for connection in wait(self._busy):
                child, index = self._busy[connection]
                kind, reply = child.receive()
                if kind == "result":
                    free.append(self._busy.pop(connection)[0])
                yield index, kind == "result", reply

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for child in self._children:
            child.connection.close()
        # An object gets time to close itself, unless it is in the middle of a call.
        for child in self._children:
            child.close(0 if child.connection in self._busy else _CLOSE_SECONDS)

    def _start(self) -> _Child:
        self._children.append(child := _Child(self._name))
        child.send(self._makers[len(self._children) - 1])
        return child


def _end_with_parent() -> None:
    """The input closes when the parent ends, however it ends."""
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


def serve() -> None:
    """A worker's whole life. It ends quietly when the parent hangs up."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    parent = Connection(int(sys.argv[1]))
    os.set_inheritable(parent.fileno(), False)
    try:
        with contextlib.closing(parent.recv()()) as host:
            while True:
                method, arguments = parent.recv()
                result = getattr(host, method)(*arguments)
                if isinstance(result, Generator):
                    for progress in result:
                        parent.send(("progress", progress))
                    result = None
                parent.send(("result", result))
    except Exception as error:
        with contextlib.suppress(OSError):
            parent.send(("error", portable(error)))
