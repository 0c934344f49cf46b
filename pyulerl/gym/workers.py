"""Copies of an environment, each in a process of its own."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from multiprocessing.connection import wait
from typing import Any, TypeVar

from pyulerl.errors import InputError
from pyulerl.gym.config import GymConfig, Spaces
from pyulerl.runs.children import Child

Factory = Callable[..., Any]
Reply = TypeVar("Reply")

_CLOSE_SECONDS = 2.0


def name_of(factory: Factory) -> str:
    inner = factory.func if isinstance(factory, functools.partial) else factory
    return str(getattr(inner, "__name__", type(inner).__name__))


class Workers(contextlib.AbstractContextManager["Workers"]):
    """At most `count` of them, started when there is work for them."""

    def __init__(self, config: GymConfig, factory: Factory | None, count: int) -> None:
        self._config, self._factory, self._count = config, factory, count
        self._children: list[Child] = []
        self._busy: dict[Any, tuple[Child, int]] = {}

    def spaces(self) -> Spaces:
        """Those of a new copy."""
        return self._start(1)[0]

    def map(self, method: Callable[..., Reply], calls: Sequence[tuple[Any, ...]]) -> list[Reply]:
        """A method of `episodes.Player`, called with each of these arguments by whichever worker is free."""
        for found in self._start(min(self._count, len(calls)) - len(self._children)):
            if found != self._config.spaces:
                raise InputError(f"the spaces of {self._config.env} are no longer those that the run was trained with")
        waiting, replies, busy = enumerate(calls), {}, self._busy

        def employ(child: Child) -> None:
            if following := next(waiting, None):
                child.send((method, following[1]))
                busy[child.connection] = child, following[0]

        for child in self._children:
            employ(child)
        while busy:
            for connection in wait(busy):
                child, index = busy.pop(connection)
                replies[index] = child.receive()
                employ(child)
        return [replies[index] for index in range(len(calls))]

    def __exit__(self, *_: object) -> None:
        for child in self._children:
            child.connection.close()
        # An environment gets time to close itself, unless it is in the middle of an episode.
        working = [child for child, _ in self._busy.values()]
        for child in self._children:
            child.close(_CLOSE_SECONDS * (child not in working))

    def _start(self, count: int) -> list[Spaces]:
        known = len(self._children)
        for _ in range(count):
            greeting = self._config, self._packed_factory
            self._children.append(Child("pyulerl.gym.worker", f"the process of {self._config.env}"))
            self._children[-1].send(greeting)
        return [child.receive() for child in self._children[known:]]

    @functools.cached_property
    def _packed_factory(self) -> bytes:
        if self._factory is None:
            if self._config.from_factory:
                raise InputError(
                    f"this run's environment came from the Python function {self._config.env}, which a run does not "
                    "store; pass it as env= to pyulerl.gym.resume or run.episodes"
                )
            return b""
        import cloudpickle

        try:
            packed: bytes = cloudpickle.dumps(self._factory)
        except Exception as error:
            raise InputError(f"the factory cannot be sent to a worker process: {error}") from None
        return packed
