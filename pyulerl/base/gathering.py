"""Threads that wait for each other with their requests, so that those can be served together."""

import contextlib
import contextvars
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any


class Gathering:
    """Of this many threads. Once each that is still `attending` waits in `join`, `serve` gets all their requests."""

    def __init__(self, count: int, serve: Callable[[Sequence[Any]], None]) -> None:
        self._count, self._serve, self._lock = count, serve, threading.Lock()
        self._requests: list[Any] = []
        self._served: Future[None] = Future()

    @contextlib.contextmanager
    def attending(self) -> Iterator[None]:
        """Around all of a thread's work. Within it, this is the `CURRENT` one."""
        token = CURRENT.set(self)
        try:
            yield
        finally:
            CURRENT.reset(token)
            with self._lock:
                self._count -= 1
                self._serve_if_complete()

    def join(self, request: Any) -> None:
        """Returns when it has been served. What `serve` raises is raised in every thread."""
        with self._lock:
            served = self._served
            self._requests.append(request)
            self._serve_if_complete()
        served.result()

    def _serve_if_complete(self) -> None:
        if not 0 < self._count == len(self._requests):
            return
        requests, served, self._requests, self._served = self._requests, self._served, [], Future()
        try:
            self._serve(requests)
        except Exception as error:
            served.set_exception(error)
        else:
            served.set_result(None)


CURRENT = contextvars.ContextVar[Gathering | None]("gathering", default=None)
